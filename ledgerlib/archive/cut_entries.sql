-- name: open_at_the_end
-- The entry of the last row, and any as recent that has only one side of an asset so far.
with tail as (
    select *, max(seq) over () as last_seq, max(recorded) over () as last_recorded
    from recorded_legs where seq >= $first
)
select entry, asset from tail group by entry, asset
having max(seq) = max(last_seq)
    or (epoch(max(last_recorded) - max(recorded)) <= $seconds and (min(delta) >= 0 or max(delta) <= 0))
