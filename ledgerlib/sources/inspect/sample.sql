-- name: new
list_sort(list(distinct trim($text)) filter (trim($text) not in ($seen)))[:200]

-- name: keys
select key from (select unnest(try(json_keys($text))) as key from $rows where starts_with($text, '{'))
group by key order by count(*) desc, key limit 20

-- name: keywords
select keyword_name from duckdb_keywords() where keyword_category in ('reserved', 'type_function')

-- name: number
-- Stands in for the exact `number` of a config.
create or replace macro number(text) as coalesce($point, $comma)
