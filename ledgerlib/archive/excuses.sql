-- name: open_at_the_end
-- The entry of the last row, and any as recent that has only one side of an asset so far, unless
-- it has as many legs as any entry of its kind.
with recent as (
    select *, count(*) over (partition by entry) as legs, max(seq) over () as last_seq,
        max(recorded) over () as last_recorded
    from recorded_legs where seq >= $like and kind is not null
), alike as (
    select kind, max(legs) as most, count(distinct entry) as entries from recent group by kind
)
select entry, asset from recent join alike using (kind) where seq >= $first group by entry, asset
having case when min(delta) >= 0 or max(delta) <= 0
    then max(seq) = max(last_seq) or epoch(max(last_recorded) - max(recorded)) <= $seconds
    else max(seq) = max(last_seq) and bool_or(legs < most or entries = 1) end

-- name: first_sums
-- Late rows may be much older, so the minutes count from the first row that none of them follows.
with began as (
    select min(recorded) as time from $rows
    where seq > (select coalesce(max(seq), 0) from recorded_legs anti join $rows using (seq))
)
select account, asset, sum(delta) over $so_far, sum(held) over $so_far
from $rows as legs semi join $holdings using (account, asset)
where coalesce(epoch(recorded) - epoch((select time from began)) <= $seconds, true)
