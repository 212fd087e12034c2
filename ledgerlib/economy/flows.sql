-- name: until
-- An undated entry counts once a later entry of the same account is known to have happened.
with reached as (
    select account, max(seq) as seq from postings where time <= $at and not implied group by account
), earlier as (
    select distinct entry from postings join reached on reached.account = postings.account
    where postings.time is null and postings.seq <= reached.seq
)
select * from postings where time <= $at
union all
select * from postings
where time is null and (kind = 'opening' or entry in (select entry from earlier))

-- name: balances
select account, asset, sum(delta) as balance, sum(held) as held
from $rows as counted group by account, asset order by account, asset

-- name: entry_flows
-- What an entry takes from the world, net. A reversal takes back from its kind's own side.
with netted as (
    select $shown min(time) as time, asset, kind, reversal, sum(delta) as net
    from $rows as legs where class = 'world' and kind <> 'opening'
    group by $entry, asset, kind, reversal
)
select $shown time, asset, kind,
    case when (net < 0) <> reversal then -net else 0 end as faucet,
    case when (net > 0) <> reversal then net else 0 end as sink
from netted where net <> 0

-- name: days
select cast(time as date) as day, asset, kind, class, reversal, count(*) as postings,
    sum(case when delta > 0 then delta else 0 end) as credits,
    sum(case when delta < 0 then delta else 0 end) as debits, sum(held) as held,
    count(memo) as memo, count(label) as label
from $rows group by 1, asset, kind, class, reversal

-- name: two_way_kinds
select distinct kind from $days where class = 'world'
group by asset, kind, reversal having max(credits) > 0 and min(debits) < 0

-- name: one_way_rows
(select day, cast(day as timestamp) as time, asset, kind, class, reversal,
    credits + debits as delta
from $days where not $two_way)

-- name: daily
select cast(time as date) as day, asset, kind, sum(faucet) as faucet, sum(sink) as sink
from (
    select * from ($one_way) as by_day union all select * from ($two_way) as by_entry
) as netted
group by 1, asset, kind

-- name: flows
select period, asset, kind, sum(faucet) as faucet, sum(sink) as sink
from (select *, $period as period from ($daily) as days) as labelled
group by period, asset, kind order by period, asset, kind
