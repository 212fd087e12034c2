-- name: stored
select * from read_parquet([$files], hive_partitioning = false)

-- name: labelled
-- Most nights' files have the same names, so a stored row says which run brought it.
select * replace ($run || file as file) from $rows

-- name: unseen
select * from ($rows) as sent anti join $near as near on $same

-- name: ends
select case when one < other then 'before' when one = other then 'with' when one > other then 'after' end
from (select $clock as one from $rows), (select $clock as other from $other)

-- name: adopted
select versions.* from $versions as versions join $listed on adopted = $name where part < next_part
qualify row_number() over (partition by $key order by part desc, "row" desc) = 1

-- name: unadopted
select * from $rows anti join $taken using ($key)

-- name: still_later
select versions.* from $versions as versions left join $listed on adopted = $name
where part >= coalesce(next_part, 0)
