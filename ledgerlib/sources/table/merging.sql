-- name: log
select $carried, kind, account, "from", "to", against, balance, epoch, actor, lone, signed, file,
    "row", $log as log, $shape as shape
from $rows

-- name: timed
-- A row that is stamped earlier than one before it in its log still comes after that one. A stamp
-- that is over a day ahead of rows on both sides of it is a wrong clock's, and holds nothing back.
-- One late row does not show that, so near a log's end it must be a month ahead.
with stamped as (
    select log, seq, epoch_us(time) as stamp, epoch_us(time) - $day as day_before from ($rows) as logs
), believed as (
    select log, seq, case
        when day_before > coalesce(
            greatest(lead(stamp, $near) over in_log, lead(stamp, $near + 1) over in_log),
            min(stamp) over (in_log rows between 1 following and $near following) + 30 * $day
        )
        and day_before > coalesce(min(stamp) over (in_log rows between $near preceding and 1 preceding), 0)
        then null else stamp end as stamp
    from stamped window in_log as (partition by log order by seq)
)
select log, seq, coalesce(
    max(stamp) over (partition by log order by seq rows unbounded preceding),
    case when log in ($last) then 9223372036854775807 else 0 end
) as reached
from believed

-- name: placed
select log, seq, row_number() over (order by reached, log, seq) as place from $rows

-- name: in_place
select place as seq, $stored from ($rows) as logs join $places as places using (log, seq)

-- name: merged
-- Both `delta` and `amount` come from `signed`, so that all the logs' amounts get one type.
select *, signed as delta, case when "to" is null then -signed else signed end as amount
from (select $nulls * from $rows) as filled
