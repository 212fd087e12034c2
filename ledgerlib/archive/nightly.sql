-- name: days
select cast(time as date) as day, asset, count(*),
    sum(case when class in ('holder', 'escrow') then delta else 0 end)
from $rows where time < $before group by day, asset order by day, asset

-- name: last_row
select max(seq), arg_max(time, seq) from $rows where time is not null
