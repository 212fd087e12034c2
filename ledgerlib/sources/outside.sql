-- name: numbered
select *, $source as "source number" from $rows

-- name: merged
select $columns from (
    select distinct $columns, row_number() over (partition by "source number", $columns) from $rows
)

-- name: number
create or replace macro number(given) as case
    when regexp_matches(cast(given as varchar), '\.\d{9}\d*[1-9]')
        then error('number() keeps 9 decimal places. Cast ' || given || ' to a longer decimal.')
    else cast(nullif(trim(cast(given as varchar)), '') as decimal(38, 9))
end
