-- name: first
select account, asset, case when chained is null then amount end as amount, held,
    case when chained is null then cast($last as bigint) end as cut, false as tested,
    cast($last as bigint) as counted, (select min(time) from exported) as began
from ($opened) as opened where class = 'holder' and asset in (select asset from statements)

-- name: late
-- Rows that the first table counted, though they have come since. Those from before the archive's
-- first always were. A `seq` that is not the export's own moves, so then only times can tell.
with archived as (
    select max(began) as time, case when (select min(seq) from $new) = (select min(seq) from exported)
        then (select min(seq) from exported anti join $new using (seq)) end as seq,
        (select max(time) from exported anti join $new using (seq) where not $numbered) as ended
    from $openings
)
select account, asset, sum(delta) as delta, sum(legs.held) as held
from $new as legs join $openings using (account, asset), archived
where case when $numbered then legs.seq <= counted or legs.seq < archived.seq
    else legs.time < archived.time or (legs.seq <= cut and legs.time <= ended) end
group by account, asset

-- name: shifted
select openings.* replace (
    amount - coalesce(delta, 0) as amount, openings.held - coalesce(late.held, 0) as held
)
from $openings as openings left join $late as late using (account, asset)

-- name: tested
-- A table exported a little early lacks a holding's last rows, and one exported late has its next.
-- `offsets` lists what each such moment adds to an opening. The first table's is mended if that,
-- with or without one for tonight's, explains why the two tables give different openings. While a
-- night is missing nothing is mended, since its rows may be the cause.
with differing as (
    select account, asset, cut, opened.amount - openings.amount as gap,
        opened.held - openings.held as held_gap
    from $openings as openings join ($opened) as opened using (account, asset)
    where cut is not null and (abs(gap) > $tolerance or abs(held_gap) > $tolerance)
), cuts as (
    select cut, (select max(recorded) from exported where seq <= cut) as ended,
        (select min(recorded) from exported where seq > cut) as resumed
    from (select cut from differing union select $last)
), summed as (
    select account, asset, cuts.cut, seq, delta, held,
        sum(delta) over so_far - sum(case when seq <= cuts.cut then delta else 0 end) over whole as moved,
        sum(held) over so_far - sum(case when seq <= cuts.cut then held else 0 end) over whole as set_aside
    from exported semi join differing using (account, asset), cuts
    where coalesce(epoch(ended) - epoch(recorded) <= 86400, true)
        and coalesce(epoch(recorded) - epoch(resumed) <= $seconds, true)
    window so_far as $so_far, whole as (partition by account, asset, cuts.cut)
), offsets as (
    select account, asset, cut, moved, set_aside from summed
    union select account, asset, cut, moved - delta, set_aside - held from summed
    union select account, asset, cuts.cut, 0, 0 from differing, cuts
), explained as (
    select differing.account, differing.asset, first.moved, first.set_aside
    from differing join offsets as first using (account, asset, cut)
    join offsets as tonight on tonight.account = differing.account and tonight.asset = differing.asset
    where $is_whole and tonight.cut = $last and abs(tonight.moved - first.moved - gap) <= $tolerance
        and abs(tonight.set_aside - first.set_aside - held_gap) <= $tolerance
    qualify row_number() over (
        partition by differing.account, differing.asset
        order by tonight.moved <> 0 or tonight.set_aside <> 0, abs(first.moved), abs(first.set_aside)
    ) = 1
)
select account, asset, amount - coalesce(moved, 0) as amount, held - coalesce(set_aside, 0) as held,
    case when (moved = 0 and set_aside = 0) or (differs and not $is_whole) then cut end as cut,
    true as tested, case when moved is not null or differs is null then counted end as counted, began
from $openings left join explained using (account, asset)
left join (select account, asset, true as differs from differing) using (account, asset)

-- name: new_holdings
-- What neither the first table nor its journal had opens at zero.
select account, asset, 0 as amount, 0 as held, cast(null as bigint) as cut, true as tested,
    cast(null as bigint) as counted, cast(null as timestamp) as began
from (
    select account, asset, class from statements union select account, asset, class from $new
) as holdings anti join $openings using (account, asset)
where class = 'holder' and asset in (select asset from statements union select asset from $openings)

-- name: confirmed
select account, asset, amount, held from $openings where tested and amount is not null

-- name: digest
select bool_and(tested), sum(hash(account, asset, amount, held)) filter (amount <> 0 or held <> 0)
from $openings
