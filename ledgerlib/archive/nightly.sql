-- name: new_by_number
(select * from recorded_legs where seq >= $low and seq in (select $number from $rows))

-- name: new_by_origin
(select * from recorded_legs where not regexp_matches(origin, '^run \d+: '))

-- name: days
select cast(time as date) as day, asset, count(*),
    sum(case when class in ('holder', 'escrow') then delta else 0 end)
from $rows where time < $before group by day, asset order by day, asset

-- name: last_row
select max(seq), arg_max(time, seq) from $rows where time is not null

-- name: open_at_the_end
-- The entry of the last row, and any as recent that has only one side of an asset so far.
with tail as (
    select *, max(seq) over () as last_seq, max(recorded) over () as last_recorded
    from recorded_legs where seq >= $first
)
select entry, asset from tail group by entry, asset
having max(seq) = max(last_seq)
    or (epoch(max(last_recorded) - max(recorded)) <= $seconds and (min(delta) >= 0 or max(delta) <= 0))
