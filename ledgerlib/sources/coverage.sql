-- name: files
select part, min(file) as file, min($number) as low, max($number) as high, count(*) as size,
    min($time) as began, max($time) as ended
from $rows as own where $time is not null group by part

-- name: holes
-- Logs have small gaps of their own, so a hole must be far wider than any inside the two files
-- beside it, which need ten rows to show that. Numbers that mostly skip, and no numbers at all,
-- leave only the times to go by, and then it must be over a day.
with following as (
    select *, max(high) over earlier as reached, max(ended) over earlier as time,
        max_by(part, ended) over earlier as part_before, max_by(file, ended) over earlier as file_before,
        coalesce(2 * size > high - low, false) as dense
    from $files as files
    window earlier as (order by began, low rows between unbounded preceding and 1 preceding)
), apart as (
    select *, low - reached - 1 as lacking, epoch(began) - epoch(time) as pause_seconds from following
    where case when dense then low - reached > 10 else epoch(began) - epoch(time) > 86400 end
), steps as (
    select part, number - lag(number) over (partition by part order by number) as step,
        instant - lag(instant) over (partition by part order by instant) as pause
    from (select part, $number as number, epoch($time) as instant from $rows where $time is not null) as dated
    where part in (select part from apart union select part_before from apart)
), widest as (
    select part, max(step) as step, max(pause) as pause from steps group by part having count(*) >= 10
)
select 'No export covers the {pause_seconds} from {time} to {began}'
        || case when dense then ', in which {lacking} numbers were used.' else '.' end as message,
    $log || cast(time as varchar) as variant, time, began, pause_seconds, lacking, 0 as size,
    [file_before, file] as "rows"
from apart join widest as later on later.part = apart.part
join widest as earlier on earlier.part = part_before
where case when dense then lacking > 3 * greatest(later.step, earlier.step)
    else pause_seconds > greatest(later.pause, earlier.pause) end
