-- name: hashed
-- Rows are grouped by hashes of their text, which is several times quicker.
with hashed as (
    select seq, hash($key) as ref, time, hash(asset) as asset, signed, lone $log from $rows as own
)
$chosen

-- name: entangled
-- The rows of each ref that has two times, or may have an asset twice. In most logs they are few.
select * from $rows where ref in (
    select ref from $rows group by ref having min(hash(time)) < max(hash(time))
        or bit_count(bit_or(cast(1 as bigint) << cast(asset & 31 as integer))) < count(*)
)

-- name: doubtful
-- Each row whose ref has two times, or the same amount twice.
select * from $rows where ref in (
    select ref from $rows group by ref having min(time) < max(time)
    union all
    select min(ref) from $rows group by hash(ref, asset, signed) having count(*) > 1
)

-- name: in_full
select seq, ref, time, account, "from", "to", asset, signed from $rows semi join $chosen using (seq)

-- name: joined
-- A ref's rows moments apart are one entry if they complete each other. Each later row must be
-- of another asset, or offset what came before it: by its sign, or because the whole sums to zero.
with moments as (
    select ref, time, asset, sum(signed) as net from $rows where time is not null
    group by ref, time, asset
), paused as (
    select *, epoch(time) - epoch(lag(time) over (partition by ref order by time)) > $seconds as pause
    from moments
), bursts as (
    select *, count(case when pause then 1 end) over (partition by ref order by time) as burst
    from paused
), summed as (
    select *, sum(net) over (partition by ref, burst, asset) as total, sum(net) over (
        partition by ref, burst, asset order by time rows between unbounded preceding and 1 preceding
    ) as earlier
    from bursts
), judged as (
    select ref, burst, time,
        bool_and(earlier is null or (earlier <> 0 and (sign(net) = -sign(earlier) or total = 0)))
            as completes
    from summed group by ref, burst, time
), starts as (
    select ref, time, coalesce(
        max(case when not completes then time end) over (partition by ref, burst order by time),
        min(time) over (partition by ref, burst)
    ) as began
    from judged
)
select * from $rows left join starts using (ref, time)

-- name: copies_of_rows
select seq, time, began, row_number() over (
    partition by ref, began, account, "from", "to", asset, signed order by seq
) as nth_copy
from ($rows) as joined

-- name: copies_of_entries
-- An entry whose every leg comes n times is n entries. Of the n that fit, the largest is taken.
with legs as (
    select seq, time, began, ref || '@' || coalesce(cast(began as varchar), '') as together,
        row_number() over (partition by ref, began, account, asset, signed order by seq) as nth,
        count(*) over (partition by ref, began, account, asset, signed) as times
    from ($rows) as joined
), doubled as (
    select together from legs group by together having min(times) > 1
), candidates as (
    select distinct together, nth as copies from legs semi join doubled using (together)
), fitting as (
    select together, copies from candidates
    join (select distinct together, times from legs) as counts using (together)
    group by together, copies having max(times % copies) = 0
), largest as (
    select together, max(copies) as copies from fitting group by together
)
select seq, time, began, coalesce(cast(floor((nth - 1) * copies / times) as bigint), 0) + 1 as nth_copy
from legs left join largest using (together)

-- name: regrouped
select seq, began, nth_copy from ($copies) as numbered where began < time or nth_copy > 1

-- name: without_entry
(select *, cast(null as varchar) as entry from $rows)

-- name: as_timed
select *, time as began, 1 as nth_copy from $rows

-- name: as_regrouped
-- The grouping shows that the join adds no rows, so a query without entries can skip it.
select own.*, coalesce(began, time) as began, coalesce(nth_copy, 1) as nth_copy
from $rows as own left join (
    select seq, min(began) as began, min(nth_copy) as nth_copy from $regrouped group by seq
) as odd on odd.seq = own.seq

-- name: entries
-- `instant` and `nth_copy` tell a ref's entries apart as the text of `entry` does, at less cost.
select * replace (coalesce(
        entry,
        ref || '@' || coalesce(cast(began as varchar), '')
            || case when nth_copy > 1 then '#' || cast(nth_copy as varchar) else '' end
    ) as entry),
    coalesce(epoch_us(began), 0) as instant
from ($rows) as grouped

-- name: far_apart
-- How many refs are in two logs, and how many of those cannot be one op, even by two zones' clocks.
with shared as (
    select epoch(max(time)) - epoch(min(time)) as seconds,
        min(hash(coalesce(account, "from"))) = max(hash(coalesce(account, "from"))) as one_account
    from $rows group by hash(ref) having min(log) < max(log)
)
select count(*), count(case when seconds > case when one_account then 86400 else 3600 end then 1 end)
from shared

-- name: renamed
-- A ref's first entry in one log is one with its first in another, and so on, so that a repeat
-- stays a repeat. Most such entries have one name already.
with differing as (
    select hash(ref) as ref from ($compared) as compared group by hash(ref)
    having min(log) < max(log) and min(hash($key)) < max(hash($key))
), members as (
    select seq, log, entry, instant, nth_copy, ref from ($rows) as entries where entry in (
        select entry from ($rows) as entries where seq in (
            select seq from ($compared) as compared where hash(ref) in (select ref from differing)
        )
    )
), own as (
    select log, entry, min(ref) as ref, min(seq) as began, min(instant) as instant,
        min(nth_copy) as nth_copy
    from members group by log, entry
), counted as (
    select *, row_number() over (partition by log, ref order by began) as nth from own
), firsts as (
    select log, entry, first_value(entry) over alike as whole_entry,
        first_value(instant) over alike as whole_instant, first_value(nth_copy) over alike as whole_copy
    from counted window alike as (partition by ref, nth order by began)
)
select seq, whole_entry, whole_instant, whole_copy from members join firsts using (log, entry)
where whole_entry <> entry

-- name: with_whole_entries
select own.* replace (
    coalesce(whole_entry, entry) as entry, coalesce(whole_instant, instant) as instant,
    coalesce(whole_copy, nth_copy) as nth_copy
)
from ($rows) as own left join $renamed as renamed on renamed.seq = own.seq

-- name: netted
-- What each one-sided row takes from the world, where its entry has both signs of an asset. Equal
-- and opposite rows cancel. If the rest share a sign, each keeps its own amount; otherwise their
-- sum goes to the largest on that side.
with own as (
    select seq, hash($entry) as entry, asset, signed from ($rows) as entries where lone and signed <> 0
), mixed as (
    select entry, asset, sum(signed) as total from own group by entry, asset
    having min(signed) < 0 and max(signed) > 0
), numbered as (
    select *, row_number() over (partition by entry, asset, signed order by seq) as nth
    from own join mixed using (entry, asset) where total <> 0
), uncancelled as (
    select seq, entry, asset, total,
        case when count(*) over (partition by entry, asset, abs(signed), nth) = 1 then signed else 0 end
            as rest
    from numbered
)
select seq, cast(case
    when min(rest) over (partition by entry, asset) >= 0 or max(rest) over (partition by entry, asset) <= 0
        then rest
    when row_number() over (
        partition by entry, asset order by case when total > 0 then -rest else rest end, seq
    ) = 1 then total
    else 0 end as $amount) as net
from uncancelled
union all
select seq, cast(0 as $amount) from own join mixed using (entry, asset) where total = 0
