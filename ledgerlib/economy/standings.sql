-- name: steps
(select place, period, cast(day as date) as day from (values $rows) as steps(place, period, day))

-- name: standings
-- An undated posting could be from any day, so its holder is never idle.
with labelled as (
    select *, case when (kind = 'opening' and day is null) or not coalesce($during, false) then ''
        else $period end as period
    from $moves where $counted
), changes as (
    select account_id, holder, coalesce(place, 0) as place,
        sum(delta) filter (asset = $asset) as delta, sum(held) filter (asset = $asset) as held,
        max(if(labelled.day is null, date '9999-12-31', labelled.day))
            filter (kind <> 'opening') as seen
        $latest
    from labelled left join $steps as steps using (period) group by 1, 2, 3
), grid as (
    select account_id, holder, place, day
    from (select account_id, holder, min(place) as began from changes group by all) as accounts
    join $steps as steps on place >= began
), carried as (
    select account_id, grid.holder, place, day, sum(delta) over so_far as balance,
        sum(held) over so_far as held, max(seen) over so_far as seen $carried
    from grid left join changes using (account_id, place)
    window so_far as (partition by account_id order by place rows unbounded preceding)
)
select carried.*, date_diff('day', holder_seen, day) as idle_days
from carried
left join (select holder, place, max(seen) as holder_seen from carried group by all) as holders
    using (holder, place)
