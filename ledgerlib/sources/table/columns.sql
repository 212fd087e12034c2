-- name: nulls
select file, "row", found from (select part, file, "row", case $tests end as found from $rows) as tested
where found is not null order by part, "row" limit 1

-- name: total_row
-- The last row of a file, called a total, that equals the rest.
with ends as (
    select part, max("row") as "row", sum($amount) as doubled from $rows group by part
)
select file, "row" from $rows join ends using (part, "row")
where case when doubled - $amount = $amount
    then regexp_matches(concat_ws('|', $ids), '(?i)(^|\|)(grand )?(totals?|sum):?(\||$)') end

-- name: near_twins
select min(id), max(id)
from (select distinct unnest([$ids]) as id from (select * from $rows limit 100000)) as ids
group by rtrim(lower(trim(nfc_normalize(id))), '.') having count(*) > 1 order by 1 limit 3

-- name: all_numbers
select bool_and(regexp_full_match($text, '-?(0|[1-9]\d{0,17})(\.\d{1,20})?')) from $rows
