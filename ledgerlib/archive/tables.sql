-- name: stored
select * from read_parquet([$files], hive_partitioning = false)

-- name: labelled
-- Most nights' files have the same names, so a stored row says which run brought it.
select * replace ($run || file as file) from $rows

-- name: unseen
select * from ($rows) as sent anti join $near as near on $same
