-- name: changeable
with totals as (
    select kind, bool_or(class = 'world') as meets_world,
        coalesce(sum(credits) filter (class = 'holder'), 0) as received,
        coalesce(-sum(debits) filter (class in ('world', 'unseen')), 0) as created
    from $days where asset = $asset and kind <> 'opening' group by kind
    order by sum(credits) desc, kind
)
select kind, meets_world, received > 0, received - created > created from totals

-- name: outside
select $entry as entry, time, cast(time as date) as day, asset, kind, class, reversal, delta
from movements where asset = $asset and class in ('world', 'unseen')

-- name: parties
-- The change in an entry's faucet or sink falls on the holders who got or paid it, in proportion;
-- failing those, on its other holders; failing those, on escrow. Shares are cut from a running
-- total, so that they add up.
with netted as (
    select entry, -sum($units) as net, bool_or(reversal) as reversal from $outside
    where class = 'world' and kind = $kind and $where group by 1 having net <> 0
), parties as (
    select m.rowid as leg, entry, abs($units) as weight, net, (net > 0) <> netted.reversal as in_faucet,
        case when holder is null then 2 when (delta > 0) = (net > 0) then 0 else 1 end as remoteness
    from $moves as m join netted using (entry) where asset = $asset and delta <> 0
    qualify remoteness = min(remoteness) over (partition by entry)
)
select leg, weight, net, in_faucet, sum(weight) over (partition by entry) as total,
    sum(weight) over (partition by entry order by leg rows unbounded preceding) as running
from parties

-- name: scaled
select leg, $kind as kind, in_faucet, case when weight = total then change
    else change * running // total - change * (running - weight) // total end as units
from (select *, net * $numerator // $denominator - net as change from $parties)

-- name: taxed
select rowid as leg, kind, false, -($units * $numerator // $denominator) as units from $moves
where kind = $kind and $where and holder is not null and delta > 0

-- name: nothing
select cast(null as bigint) as leg, '' as kind, false as in_faucet, 0 as units where false

-- name: changes
select leg, kind, in_faucet, units, $amount as change from ($changes) as changes where units <> 0

-- name: by_leg
select leg, sum(units) from $changes group by leg

-- name: refused
select entry, holding, $needed as needed, $had as had from $rows

-- name: totals
-- History's faucet and sink, without the refused entries, and with the changes to the others.
with sides as (
    select day, faucet, sink from $flows where asset = $asset
    union all
    select cast(time as date), -faucet, -sink from ($refused_flows) as undone
    union all
    select day, if(in_faucet, change, 0), if(in_faucet, 0, -change)
    from $changes as c join $moves as m on m.rowid = c.leg anti join $refused using (entry)
)
select coalesce(sum(faucet), 0), coalesce(sum(sink), 0) from sides where $during

-- name: differences
with changed as (
    select m.* replace (c.kind as kind, change as delta)
    from $changes as c join $moves as m on m.rowid = c.leg
)
select holder, asset, day, kind, delta, true as direct
from changed anti join $refused using (entry)
union all
select holder, asset, day, kind, -delta, false from $moves semi join $refused using (entry)

-- name: moves
(select holder, asset, day, delta from $moves
union all select holder, asset, day, delta from $differences)

-- name: compared
with sides as (
    select holder, asset, day, delta as actual, 0 as difference from $moves
    union all
    select holder, asset, day, 0, delta from $differences
)
select $key, sum(actual) as actual, sum(actual + difference) as what_if,
    sum(difference) as difference
from sides where $where group by all

-- name: kinds
-- These are read from the world's legs, as flows are: a holder's leg may have another kind.
with sides as (
    select kind, -(credits + debits) as actual, 0 as difference from $days
    where asset = $asset and class in ('world', 'unseen')
    union all
    select kind, 0, delta from $differences where direct
    union all
    select kind, 0, delta from $outside semi join $refused using (entry)
)
select kind, sum(actual) as actual, sum(actual + difference) as what_if,
    sum(difference) as difference
from sides where kind <> 'opening' group by kind order by abs(sum(difference)) desc, kind

-- name: supply
select period, sum(actual) over earlier as actual, sum(what_if) over earlier as what_if,
    sum(difference) over earlier as difference
from ($compared) as compared window earlier as (order by period <> 'undated', period)
order by period <> 'undated', period

-- name: refusals
-- A holder who is short could not afford the entry. Any other refusal follows from an earlier one.
with legs as (
    select *, holder is not null and holding = hash(account_id, asset) as short
    from $moves join $refused using (entry)
)
select min(seq) as seq, min(time) as time, coalesce(min(kind) filter (short), min(kind)) as kind,
    coalesce(min(holder) filter (short), min(holder)) as holder, min(asset) filter (short) as asset,
    min(needed) filter (short) as needed, min(had) filter (short) as had,
    string_agg(distinct asset, ', ' order by asset) filter (asset <> $asset) as item
from legs group by entry

-- name: unaffordable
select kind, asset as short_of, count(*) as entries, count(distinct holder) as holders,
    sum(needed) as needed, min(time) as first
from $refusals group by all order by entries desc, kind, asset

-- name: holders
select name as holder, actual, what_if, difference, coalesce(refused, 0) as refused
from ($compared) as compared join ($names) as names using (holder)
left join (select holder, count(*) as refused from $refusals group by holder) using (holder)
order by refused desc, abs(difference) desc, name

-- name: first_refusals
with firsts as (
    select * from $refusals order by seq limit $most
), refs as (
    select seq, min(ref) as ref from movements
    where seq between $low and $high and seq in (select seq from firsts) group by seq
)
select time, name as holder, kind, ref, asset as short_of, needed, had, item
from firsts left join refs using (seq) left join ($names) as names using (holder) order by seq
