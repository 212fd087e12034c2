-- name: flows
select period, activity, kind, sum(faucet) as faucet, sum(sink) as sink,
    sum(faucet - sink) as net
from (select *, $period as period, $activity as activity from $flows where $where) as labelled
group by period, activity, kind order by period, activity, kind

-- name: ranking
select activity, sum(faucet) as faucet, sum(sink) as sink, sum(faucet - sink) as net
from (select *, $activity as activity from $flows where $where) as labelled
group by activity order by net desc, activity

-- name: names
select distinct kind, $activity from $days where asset = $asset and kind <> 'opening'

-- name: split_rows
-- The part stands in for the kind. Its prefix keeps a memo from reading as the kind `opening`.
(select * replace (':' || coalesce($by, '(none)') as kind)
from movements where asset = $asset and kind in ($kinds))

-- name: daily_parts
select cast(time as date) as day, substring(kind, 2) as part, sum(faucet) as faucet,
    sum(sink) as sink
from ($entry_flows) as entries group by 1, 2

-- name: splits
select count(distinct kind) > 1, sum(memo) > 0, sum(label) > 0 from $days
where $where and kind in ($kinds) and class = 'world'

-- name: split
with parts as (
    select part, sum(faucet) as faucet, sum(sink) as sink from $parts where $during group by part
), ranked as (
    select *, row_number() over (order by abs(faucet) + abs(sink) desc, part) as place from parts
)
select case when place <= $most then part else 'other' end as $by, sum(faucet) as faucet,
    sum(sink) as sink, sum(faucet - sink) as net
from ranked group by 1 order by net desc, 1

-- name: visits
-- A holder counts once for each day on which they took part.
select day, activity, count(*) from (
    select distinct $activity as activity, holder, day from $moves
    where $where and holder is not null
) as visits
group by day, activity

-- name: repeats
select count(*) > 1.2 * count(distinct account_id) as repeats from $moves
where asset = $asset and kind in ($kinds) and holder is not null

-- name: daily_net
select day, $activity as activity, faucet - sink as net from $flows where $where

-- name: by_size
select activity from (select *, $activity as activity from $flows) as labelled group by activity
order by sum(case when asset = $main then abs(faucet) + abs(sink) else 0 end) desc,
    count(*) desc, activity
