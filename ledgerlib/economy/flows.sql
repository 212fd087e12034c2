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
    select min(seq) as seq, min(time) as time, asset, kind, reversal, sum(delta) as net
    from $rows as legs where class = 'world' and kind <> 'opening'
    group by $entry, asset, kind, reversal
)
select seq, time, asset, kind,
    case when (net < 0) <> reversal then -net else 0 end as faucet,
    case when (net > 0) <> reversal then net else 0 end as sink
from netted where net <> 0

-- name: flows
with summed as (
    select $start as start, asset, kind, sum(faucet) as faucet, sum(sink) as sink
    from ($entry_flows) as entries group by 1, asset, kind
)
select case when $by = 'all' then 'all'
        else coalesce(cast(cast(start as date) as varchar), 'undated') end as period,
    asset, kind, faucet, sink
from summed order by period, asset, kind
