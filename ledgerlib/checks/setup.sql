-- name: noise_limits
-- Rounding is at most a cent, and a millionth of the asset's largest amount.
select asset, least(cast($cent as double), cast(max(abs(delta)) as double) / 1e6) as noise
from recorded_legs group by asset

-- name: failing
select count(*), count(case when abs(cast(found - expected as double)) > $cent then 1 end) from $rows

-- name: over_noise
select count(*) from $rows as offending join ($limits) as limits using (asset)
where cast(abs(found - expected) as double) > noise

-- name: largest
select *, $failing as times from $rows
order by abs(found - expected) desc, seq, account, asset limit $most

-- name: world_leg
select 1 from movements where class <> 'holder' limit 1

-- name: breaks
-- How many are at a holding's first row, and how many each mistake would explain. A screen leaves
-- in the row before a break.
with steps as (
    select excess - coalesce(previous_excess, opening) as gap, previous_seq, delta,
        lag(delta) over (partition by account, asset order by seq, leg) as previous_delta
    from $replayed where balance is not null
)
select count(case when previous_seq is null then 1 end),
    count(case when gap = previous_delta - delta then 1 end),
    count(case when gap = -previous_delta - delta then 1 end)
from steps where gap <> 0
