-- name: keyed
-- The postings that meet a condition, with integer keys for each row, entry and subaccount.
-- A subaccount is a holding, or one parcel of it.
with chosen as (
    select hash($entry_key) as entry_id, $columns from $rows where $condition
    $openings
)
select chosen.*, parcel, hash(seq, leg, account, asset) as row_id,
    hash(account, asset, parcel) as subaccount
from $with_parcels

-- name: openings
union all select hash(entry) as entry_id, $columns from openings where $condition

-- name: with_parcels
chosen left join (select seq, leg, account, asset, parcel from $legs) as known
    using (seq, leg, account, asset)

-- name: without_parcels
(select *, cast(null as varchar) as parcel from chosen) as chosen

-- name: found
-- Finding the rows first spares reading every other column of the whole journal.
select * from movements where seq in (
    select distinct seq from (select *, hash($entry_key) as entry_id from movements)
    where $condition limit $most
)

-- name: count
select count(*) from (select *, hash($entry_key) as entry_id from $rows) where $condition

-- name: legs
select entry_id, row_id, seq, ref, kind, time, account, class, asset, delta, held, balance, parcel,
    actor, memo, origin
from ($keyed) order by seq, leg, account, asset, ref

-- name: statement
-- The balance runs on from the last one stated. An escrow's stated balance counts its parcels too.
with summed as (
    select *, sum(delta) over $so_far as running,
        if($parcels or class = 'holder', balance, null) as stated
    from ($legs) where $parcels or parcel is null
)
select * replace (
    running + coalesce(last_value(stated - running ignore nulls) over $so_far, 0) as balance
)
from summed qualify $during

-- name: parcel_rows
select distinct seq from $legs semi join $wanted using (account, parcel)

-- name: subaccounts
select distinct subaccount, account, asset, class from ($keyed)

-- name: index
select row_id, seq, cast(leg as integer) as leg, entry_id, hash(asset) as asset, subaccount,
    $class_number as class, delta, class = 'holder' and balance is not null as stated,
    coalesce(balance, 0) as balance
from ($keyed)

-- name: balances
-- Where the journal and the table of balances differ, both are given.
with journalled as (
    select account, asset, sum(delta) as balance, sum(held) as held from postings
    where asset in ($assets) and account in $accounts group by account, asset
), stated as (
    select account, asset, min(balance) as balance, max(held) as held from statements
    where asset in ($assets) and account in $accounts group by account, asset
)
select account, asset, coalesce(journalled.balance, 0), stated.balance,
    greatest(journalled.held, stated.held, 0)
from journalled full join stated using (account, asset)

-- name: latest
select min(seq) from (select seq from postings where $condition and delta > 0 order by seq desc limit $last)
