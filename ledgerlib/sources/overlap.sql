-- name: first_occurrences
-- The third copy of a row in one file is the third copy in another.
with counted as (
    select *, row_number() over (partition by part, $content order by "row") as occurrence
    from $rows
), ranked as (
    select *, row_number() over (partition by occurrence, $content order by part) as sighting
    from counted
)
select * exclude (occurrence, sighting) from ranked where sighting = 1

-- name: versions
-- Each different content that a repeated key has, numbered from the first seen.
with repeated as (
    select $key from $rows group by $key having count(*) > 1
), copies as (
    select *, row_number() over (partition by $content order by part, "row") as sighting
    from $rows semi join repeated using ($key)
)
select * exclude (sighting), row_number() over (partition by $key order by part, "row") as version
from copies where sighting = 1

-- name: clash_in_one_file
select min(file), min("row"), max("row") from $versions
group by part, $key having count(*) > 1 order by 1, 2 limit 1

-- name: first_versions
select * from $rows anti join $versions using ($key)
union all
select * exclude (version) from $versions where version = 1

-- name: later_versions
select * exclude (version) from $versions where version > 1

-- name: two_states
select min(file), max(file) from $rows
group by $key having count(distinct ($content)) > 1 and min(part) < max(part) limit 1
