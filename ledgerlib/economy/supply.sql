-- name: daily
-- What each day added to each line. The first day of a step has a row even if nothing happened.
with sides as (
    select day, kind = 'opening' as is_opening, class, class in ('holder', 'escrow') as in_supply,
        credits + debits as delta, debits, held
    from $days where asset = $asset
), summed as (
    select day, case when in_supply then delta else 0 end as moved,
        case when in_supply and is_opening then delta else 0 end as opened,
        case when class = 'unseen' and not is_opening then -delta else 0 end as unseen,
        case class when 'escrow' then delta when 'holder' then held else 0 end as escrow,
        case when class = 'holder' and not is_opening then -debits else 0 end as spent,
        0 as faucet, 0 as sink, 0 as dormant
    from sides
    union all
    select day, 0, 0, 0, 0, 0, faucet, sink, 0 from $flows where asset = $asset
    union all
    select day, 0, 0, 0, 0, 0, 0, 0, dormant from $dormant where asset = $asset
    union all
    select cast(day as date), 0, 0, 0, 0, 0, 0, 0, 0 from (values $starts) as starts(day)
)
select day, sum(moved) as moved, sum(opened) as opened, sum(unseen) as unseen,
    sum(escrow) as escrow, sum(spent) as spent, sum(faucet) as faucet, sum(sink) as sink,
    sum(dormant) as dormant
from summed group by day

-- name: bridge
-- Opening balances dated later than the start are value from outside the export, so `unseen`.
-- `supply_days` adds up each day's closing supply, so velocity is how often the average is spent.
with levels as (
    select *, row_number() over (order by day nulls first) as place,
        sum(moved) over so_far as closing, sum(dormant) over so_far as closing_dormant,
        sum(escrow) over so_far as closing_escrow,
        case when day is null or day = cast($opening_day as date) then opened else 0 end as carried,
        coalesce(
            date_diff('day', day, lead(day) over (order by day nulls first)),
            date_diff('day', day, cast($last as date)) + 1
        ) as days_unchanged
    from ($daily) as daily where day is null or day <= cast($last as date)
    window so_far as (order by day nulls first rows unbounded preceding)
), steps as (
    select $period as period, min(place) as place,
        min_by(closing - moved, place) + sum(carried) as opening, sum(faucet) as faucet,
        sum(sink) as sink, sum(unseen + opened - carried) as unseen,
        max_by(closing, place) as closing, max_by(closing_dormant, place) as dormant,
        max_by(closing_escrow, place) as escrow, cast(sum(spent) as double) as spent,
        case when count(day) = count(*) then sum(cast(closing as double) * days_unchanged) end
            as supply_days
    from levels where day >= cast($first as date) or (day is null and $undated) group by 1
), active as (
    select $period as period, holders from ($active) as counted
)
select period, opening, faucet, sink, unseen,
    closing - opening - (faucet - sink) - unseen as unexplained, closing,
    closing - dormant - escrow as circulating, dormant, escrow,
    coalesce(holders, 0) as active_holders,
    case when faucet > 0 then cast(sink as double) / cast(faucet as double) end as sink_ratio,
    case when supply_days > 0 then $velocity_days * spent / supply_days end as velocity,
    cast(faucet - sink as double) / holders as net_per_holder
from steps left join active using (period) order by place

-- name: segment_bridge
-- What is no faucet or sink came from another segment: in a transfer, or with a holder who moved.
with held as (
    select place, sum(balance) as closing,
        sum(balance - held) filter (holder is not null and idle_days >= $days) as dormant,
        sum(if(holder is null, balance, held)) as escrow
    from $standings group by place
), flowed as (
    select $period as period, sum(faucet) as faucet, sum(sink) as sink from $flows
    where $where group by 1
), active as (
    select $period as period, count(distinct holder) as holders from $moves
    where $where and kind <> 'opening' group by 1
), lines as (
    select place, period, coalesce(columns('^(closing|dormant|escrow|faucet|sink|holders)$'), 0)
    from $steps as steps left join held using (place) left join flowed using (period)
    left join active using (period)
)
select period, lag(closing) over (order by place) as opening, faucet, sink,
    closing - opening - (faucet - sink) as transferred, closing,
    closing - dormant - escrow as circulating, dormant, escrow, holders as active_holders,
    case when faucet > 0 then cast(sink as double) / cast(faucet as double) end as sink_ratio,
    cast(null as double) as velocity,
    cast(faucet - sink as double) / nullif(holders, 0) as net_per_holder
from lines qualify place > 0 order by place

-- name: dormant
-- A gap of $days cannot lie inside a block of as many days, so each block's ends are enough.
-- Nothing moves while a holder is away: what falls asleep is what wakes up. Undated postings
-- could fill any gap, so a holder who has some is never dormant.
with blocks as (
    select holder, min(day) as first_day, max(day) as last_day
    from $moves where holder is not null and day is not null and holder not in (
        select holder from $moves where day is null and kind <> 'opening' and holder is not null
    )
    group by holder, floor(date_diff('day', cast('1970-01-01' as date), day) / $days)
), gaps as (
    select holder, last_day, cast(last_day + interval ($days) day as date) as asleep,
        lead(first_day) over (partition by holder order by first_day) as back
    from blocks
), away as (
    select asset, asleep, back, sum(delta - held) as amount
    from $moves as m join gaps on gaps.holder = m.holder
    where (back > asleep or (back is null and asleep <= cast($last_day as date)))
        and (day is null or day <= last_day)
    group by asset, asleep, back
)
select asset, asleep as day, amount as dormant from away
union all
select asset, back, -amount from away where back is not null

-- name: active
with visits as (
    select distinct $start as day, holder from $moves
    where $where and holder is not null and kind <> 'opening'
)
select day, count(*) as holders from visits group by day

-- name: stated
select sum(balance) as supply from statements
where asset = $asset and class in ('holder', 'escrow')

-- name: exports
select time, supply from ($rows) as supplies where asset = $asset order by time

-- name: closings
select * from (
    select day, sum(sum(credits + debits)) over (order by day nulls first) as supply from $days
    where asset = $asset and class in ('holder', 'escrow') and $through group by day
) as running
where day is not null order by day

-- name: segment_closings
select day, sum(balance) as supply from $standings
where day is not null and balance is not null group by day order by day
