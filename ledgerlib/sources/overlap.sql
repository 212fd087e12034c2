-- name: without_copies
select * from $rows anti join $copies using (part, "row")

-- name: place
cast(part as bigint) * 1099511627776 + "row"

-- name: repeated
select $key, min($place) as first_place, count(*) - 1 as copies,
    min(hash($content)) <> max(hash($content)) as differs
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

-- name: counts
select count(*), sum(copies), count(case when differs then 1 end) from $repeated

-- name: renumbered
-- A few changed rows among many that agree are rewritten history.
select min(file), count(*), count(case when differs then 1 end) as differing
from $rows join $repeated using ($key) where part >= $first and $place <> first_place
group by part having differing > 1 and 2 * differing > count(*) order by part limit 1

-- name: first_versions
select * exclude (first_place, copies, differs) from $rows left join $repeated using ($key)
where first_place is null or first_place = $place

-- name: later_versions
select * exclude (version) from $versions where version > 1

-- name: two_states
select min(file), max(file) from ($rows) as stated
group by $key having count(distinct ($content)) > 1 and min(part) < max(part) limit 1
