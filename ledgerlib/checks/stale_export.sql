-- name: offending
-- A time in the future is a wrong clock, and must not make an export look fresh for ever.
with newest as (
    select max(recorded) as time from recorded_legs where recorded <= $now + interval 1 day
)
select case when time is null then 'The journal has no times, so its age cannot be told.'
        else 'The journal ends at {time}, which is {age_seconds} ago; the limit is {limit_seconds}.'
    end as message,
    time, epoch($now) - epoch(time) as age_seconds, $seconds as limit_seconds, 0 as size
from newest where time is null or epoch($now) - epoch(time) > $seconds
