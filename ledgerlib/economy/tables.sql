-- name: accounts
-- A holder is an owner with all their characters.
with seen as (
    select account, min(class) as class, min(time) as joined from postings
    where class in ('holder', 'escrow') group by account
), named as (
    select seen.account, class, joined, coalesce(name, seen.account) as name,
        coalesce(owner, seen.account) as owner
    from seen left join names on names.account = seen.account
)
select *, cast(row_number() over (order by owner, account) as integer) as account_id,
    case when class = 'holder' then cast(dense_rank() over (order by owner) as integer) end as holder
from named

-- name: names
select holder, min(owner) as owner, array_to_string(list_sort(array_agg(name)), ', ') as name
from $accounts where holder is not null group by holder

-- name: legs
select account, seq, time, asset, kind, delta, held, reversal $links $kept from $rows

-- name: links
, hash($entry) as entry, hash($ref) as ref,
    if(related_ref is null, null, hash(related_ref)) as related

-- name: moves
select account_id, holder, cast(time as date) as day, legs.* exclude (account)
from ($legs) as legs join $accounts as accounts using (account)

-- name: assets
-- The busiest asset is the one with the most postings.
with supplied as (
    select asset, sum(postings) as postings,
        sum(case when class in ('holder', 'escrow') then credits + debits else 0 end) as supply
    from $days group by asset
), flowed as (
    select asset, sum(faucet) as faucet, sum(sink) as sink from $flows group by asset
)
select asset, postings, coalesce(faucet, 0) as faucet, coalesce(sink, 0) as sink, supply
from supplied left join flowed using (asset) order by postings desc, asset

-- name: extent
select min(day), max(day) from $days where kind <> 'opening'

-- name: undated
select sum(case when day is null then postings else 0 end), sum(postings) from $days
where asset = $asset and kind <> 'opening' and class in ('holder', 'escrow')

-- name: by_holding
-- What can be spent and what is on hold are two holdings, and neither may run short.
select rowid as leg, entry, ref, coalesce(related, 0), seq, hash(account_id, asset) as holding,
    delta - held
from $moves
union all
select -1, entry, ref, coalesce(related, 0), seq, hash(account_id, asset, 'held'), held
from $moves where held <> 0
order by holding, seq
