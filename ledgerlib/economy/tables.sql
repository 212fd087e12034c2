-- name: days
select cast(time as date) as day, asset, kind, class, reversal, count(*) as postings,
    sum(case when delta > 0 then delta else 0 end) as credits,
    sum(case when delta < 0 then delta else 0 end) as debits, sum(held) as held,
    count(memo) as memo, count(label) as label
from postings group by 1, asset, kind, class, reversal

-- name: two_way_kinds
select distinct kind from economy_days where class = 'world'
group by asset, kind, reversal having max(credits) > 0 and min(debits) < 0

-- name: one_way_rows
(select 0 as seq, day, cast(day as timestamp) as time, asset, kind, class, reversal,
    credits + debits as delta
from economy_days where not $two_way)

-- name: flows
select cast(time as date) as day, asset, kind, sum(faucet) as faucet, sum(sink) as sink
from (
    select * from ($one_way) as by_day union all select * from ($two_way) as by_entry
) as netted
group by 1, asset, kind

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

-- name: moves
select account_id, holder, seq, time, cast(time as date) as day, asset, kind, delta, held $links
from (select $columns from movements $openings) as legs
join $accounts as accounts using (account)

-- name: assets
with supplied as (
    select asset, sum(postings) as postings,
        sum(case when class in ('holder', 'escrow') then credits + debits else 0 end) as supply
    from economy_days group by asset
), flowed as (
    select asset, sum(faucet) as faucet, sum(sink) as sink from $flows group by asset
)
select asset, postings, coalesce(faucet, 0) as faucet, coalesce(sink, 0) as sink, supply
from supplied left join flowed using (asset) order by postings desc, asset

-- name: extent
select min(day), max(day) from economy_days where kind <> 'opening'

-- name: undated
select sum(case when day is null then postings else 0 end), sum(postings) from economy_days
where asset = $asset and kind <> 'opening' and class in ('holder', 'escrow')
