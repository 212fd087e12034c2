-- name: wallets
-- A gift between a holder's own characters must not count twice between its legs.
with legs as (
    select *, max(seq) over (partition by holder, entry) as done from $moves
    where asset = $asset and holder is not null
)
select holder, account_id, day, seq, kind,
    sum(delta) over (partition by holder order by done) as balance $kept
from legs

-- name: progress
with stages as (
    select also, arg_max(balance, seq) as balance from $wallets
    where $during and kind <> 'opening' group by also, holder
), held as (
    select also, count(*) as players, quantile_disc(balance, [0.25, 0.5, 0.75]) as quartiles
    from stages group by also
), flowed as (
    select also, sum(faucet) as faucet, sum(sink) as sink from $shares
    where $during and holder is not null group by also
)
select also, players, quartiles[1] as p25, quartiles[2] as median, quartiles[3] as p75,
    cast(coalesce(faucet, 0) as double) / players as faucet,
    cast(coalesce(sink, 0) as double) / players as sink
from held left join flowed using (also)

-- name: time_to_afford
-- A holder with an opening balance or an undated posting began before their first known day.
with reached as (
    select holder, min(day) as day from $wallets where balance >= $price group by holder
), players as (
    select date_diff('day', first_day, least(reached.day, cast($last as date))) as age,
        coalesce(reached.day <= cast($last as date), false) as afforded,
        date_diff('day', first_day, cast($last as date)) as seen_for
    from $firsts as firsts left join reached using (holder)
    where first_day between cast($first as date) and cast($last as date)
        and holder not in (
            select holder from $moves where (day is null or kind = 'opening') and holder is not null
        )
), ages as (
    select unnest(range(max(seen_for) + 1)) as age from players
), counted as (
    select age, coalesce(afforded, 0) as afforded,
        sum(ended) over (order by age desc) as still_short
    from ages left join (
        select age, count(*) as ended, count(*) filter (afforded) as afforded from players group by age
    ) as events using (age)
)
select age, 1 - product(1 - coalesce(afforded / still_short, 0)) over (order by age) as share
from counted order by age

-- name: experiment
with members as (
    select holder, also from $members where also <> $none
), nets as (
    select holder, $activity as activity, cast(sum(faucet - sink) as double) as net
    from $shares semi join members using (holder) where $during group by all
)
select activity, also, count(*), avg(coalesce(net, 0)), var_samp(coalesce(net, 0))
from members cross join (select distinct activity from nets) as activities
left join nets using (holder, activity) group by all
