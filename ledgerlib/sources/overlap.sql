-- name: copies
-- The third copy of a row in one file is the third copy in another. Its place is taken from the
-- longest file that has it, since a later and fuller export shows where late rows belong.
-- Archived rows, whose part is -1 here, cannot move.
with shared as (
    select hash($content) as digest from $rows group by 1 having min(part) < max(part)
), counted as (
    select *, row_number() over (partition by part, $content order by "row") as occurrence
    from $rows where hash($content) in (select digest from shared)
), lengths as (
    select part, count(*) as length from $rows group by part
), ranked as (
    select *, row_number() over (
        partition by occurrence, $content order by part >= 0, length desc, part
    ) as sighting
    from counted join lengths using (part)
)
select part, "row" from ranked where sighting > 1

-- name: first_occurrences
select * from $rows anti join $copies using (part, "row")

-- name: place
cast(part as bigint) * 1099511627776 + "row"

-- name: repeated
select $key, min($place) as first_place, min(hash($content)) <> max(hash($content)) as differs
from $rows group by $key having count(*) > 1

-- name: versions
-- Each different content that a key has, numbered from the first seen.
with copies as (
    select *, row_number() over (partition by $content order by part, "row") as sighting
    from $rows semi join (select * from $repeated where differs) as changed using ($key)
)
select * exclude (sighting), row_number() over (partition by $key order by part, "row") as version
from copies where sighting = 1

-- name: clash_in_one_file
select min(file), min("row"), max("row") from $versions
group by part, $key having count(*) > 1 order by 1, 2 limit 1

-- name: first_versions
select * exclude (first_place, differs) from $rows left join $repeated using ($key)
where first_place is null or first_place = $place

-- name: later_versions
select * exclude (version) from $versions where version > 1

-- name: two_states
select min(file), max(file) from $rows
group by $key having count(distinct ($content)) > 1 and min(part) < max(part) limit 1
