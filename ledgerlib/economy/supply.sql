-- name: daily
with sides as (
    select day, kind = 'opening' as is_opening, class, class in ('holder', 'escrow') as in_supply,
        credits + debits as delta, debits, held
    from economy_days where asset = $asset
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
)
select day, sum(moved), sum(opened), sum(unseen), sum(escrow), sum(spent), sum(faucet), sum(sink),
    sum(dormant)
from summed group by day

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
select $period, holders from (select day, count(*) as holders from visits group by day) as counted

-- name: stated
select sum(balance) as supply from statements
where asset = $asset and class in ('holder', 'escrow')

-- name: exports
select time, supply from export_supply where asset = $asset order by time
