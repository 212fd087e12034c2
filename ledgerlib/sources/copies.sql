-- name: written
select *, $time as instant, cast(part as bigint) * 1099511627776 + "row" as place
from $rows join $writes using (part)

-- name: equal
-- The rows whose content is in another write too. Hashes find them, and the text decides.
-- The third such row in one write matches the third in another.
with shared as (
    select hash($content) as digest from $written group by 1 having min(write) < max(write)
)
select write, part, "row", instant, min(place) over (partition by $content) as content,
    max(place) over (partition by write, $content) as last_place,
    row_number() over (partition by write, $content order by place) as occurrence
from $written where hash($content) in (select digest from shared)

-- name: matches
-- Pairing each write only with the last to have one of its rows keeps the pairs few.
with pairs as (
    select distinct lag(write) over (partition by content, occurrence order by write) as earlier,
        write as later
    from $equal
)
select earlier, later, copy.part, copy."row", copy.instant, copy.last_place as later_place,
    first.last_place as earlier_place
from pairs join $equal as copy on copy.write = later
join $equal as first
    on first.write = earlier and first.content = copy.content and first.occurrence = copy.occurrence

-- name: pairs
with spans as (
    select write, min(instant) as began, max(instant) as ended from $written group by write
), each_side as (
    select earlier, later, earlier as write, later as other, instant, earlier_place as place from $matches
    union all
    select earlier, later, later, earlier, instant, later_place from $matches
), first_equal as (
    select *, count(*) over (partition by earlier, later, write) as equal from each_side
    qualify row_number() over (partition by earlier, later, write order by instant, place) = 1
), counted as (
    select earlier, later, equal,
        count(case when own.instant between began and ended then 1 end) as alongside,
        count(case when own.instant > first_equal.instant
            or (own.instant = first_equal.instant and own.place >= first_equal.place) then 1 end)
            as to_the_end
    from first_equal join spans on spans.write = other
    join $written as own on own.write = first_equal.write
    group by earlier, later, equal, first_equal.write
)
select earlier, later, equal, min(alongside), min(to_the_end) from counted
group by earlier, later, equal order by later, earlier

-- name: alike
with whole as (
    select write, content, concat_ws(chr(31), $columns) as others
    from $equal join ($others) as others using (part, "row")
), counted as (
    select write, content, others, count(*) as times from whole group by write, content, others
)
select one.write, other.write, sum(least(one.times, other.times))
from counted as one join counted as other using (content, others)
where one.write < other.write group by one.write, other.write

-- name: copies
select distinct part, "row" from $matches semi join $chosen using (earlier, later)
