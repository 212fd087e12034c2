-- name: every_leg
-- A row's origin changes when it is archived.
select seq, hash(*columns(* exclude (origin))) as mark from movements

-- name: no_marks
select 0 as seq, 0 as mark where false

-- name: digest
select sum(hash(own)) from ($rows) as own

-- name: checksums
select cast(sum(mark) filter (not ($is_new)) as varchar), cast(sum(mark) as varchar) from ($marks)

-- name: changed_days
select $period as period, min(seq) as first_seq from $new group by 1

-- name: first_changed
select min(first_seq) from (
    select first_seq from $changed
    union all
    select first_seq from $extents as extents semi join $changed as changed
        on changed.period is not distinct from extents.period
)

-- name: of_changed_days
(
    select * from movements semi join $changed as changed on changed.period is not distinct from $period
    where seq >= $first
)

-- name: of_other_refs
select * from $kept where ref not in (select hash(ref) from $new)

-- name: of_other_days
select * from $kept as kept anti join $changed as changed on changed.period is not distinct from kept.period
