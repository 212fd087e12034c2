-- name: objects
-- A bad line gives null. Left to raise its error, DuckDB now and then loses it between threads.
(select file_index as member, cast(json as varchar) as json
from read_json_objects($files, maximum_object_size = $largest, compression = $compression,
    hive_partitioning = false, ignore_errors = true))

-- name: first_bad_row
select min(n) from (select json, row_number() over () as n from $rows) where json is null

-- name: shapes
select member, json_keys(json) as keys, count(*), bool_or(regexp_matches(json, $doubtful))
from $rows group by member, keys

-- name: exact
-- DuckDB reads a bare fraction as a float, so one that may be too long for that is put in quotes
-- first. The number added at the end keeps each match starting where the last one ended, and so
-- never inside a string.
case when regexp_matches($json, $doubtful) and regexp_matches($json, '"\s*:\s*' || $long)
    then left(regexp_replace(
        $json || ' 0.00000000', '((?:"(?:[^"\\]|\\.)*"|[^"])*?)(' || $long || ')', '\1"\2"', 'g'
    ), -13)
    else $json
end

-- name: unwrapped
-- `header` tells the results of one of wrangler's statements from those of another.
select member, unnest(case
    when json_type(json) = 'ARRAY' then cast(json_extract($exact, '$[*]') as varchar[])
    when json_type(json, '/results') = 'ARRAY'
        then cast(json_extract($exact, '$.results[*]') as varchar[])
    else [json]
end) as json, header
from (
    -- Beside the unnest, this would parse the whole object again for each of its rows.
    select *, coalesce(case when json_exists(json, '/success')
        then array_to_string(json_keys(json, '/results/0'), ',')
    end, '') as header
    from $rows
)

-- name: headers
select coalesce(list(header order by first), [])
from (select header, min(rowid) as first from $rows where header <> '' group by header)

-- name: under_header
(select * from $rows where header = $header)

-- name: cells
(select $place as place, json, json_extract_string($exact, [$pointers]) as cells
from $rows where place is not null)
