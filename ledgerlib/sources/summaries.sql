-- name: day
cast(floor(epoch(recorded) / 86400) as bigint)

-- name: extents
select $period as period, count(*) as legs, min(recorded) as earliest, max(recorded) as latest,
    min(seq) as first_seq, max(seq) as last_seq
from $legs as journal group by 1

-- name: totals
select $period as period, cast(time as date) as day, asset, kind, class, reversal,
    sum(case when delta > 0 then delta else 0 end) as credits,
    sum(case when delta < 0 then delta else 0 end) as debits
from $legs as journal group by 1, 2, asset, kind, class, reversal
