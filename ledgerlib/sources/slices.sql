-- name: placed
-- An entry goes whole, by its first time. One with no time goes by its place among those with one.
with entries as (
    select *, min(time) over (partition by entry) as began, min(seq) over (partition by entry) as place
    from movements where $of_asset
), bounds as (
    select min(case when time >= $start then seq end) as first_seq,
        max(case when time < $end then seq end) as last_seq
    from movements
)
select entries.*,
    case when $start is not null and coalesce(began < $start, place < first_seq, true) then 'before'
        when $end is not null and coalesce(began >= $end, place > last_seq, true) then 'after'
        else 'inside' end as side
from entries cross join bounds

-- name: edges
select account, asset, max(case when side = 'before' then seq end) as last_before,
    min(case when side = 'after' then seq end) as first_after
from $placed where side <> 'inside' group by account, asset

-- name: inside
-- Times may run against `seq`. A stated balance is left out where it would not add up for that.
select placed.* replace (
    case when seq < last_before or seq > first_after then null else balance end as balance
)
from $placed as placed left join $edges using (account, asset) where side = 'inside'

-- name: earlier
select account, asset, class, delta, held from $placed where side = 'before'

-- name: opened
select account, asset, class, delta, held from openings where $of_asset

-- name: carried
select account, asset, min(class) as class, sum(delta) as amount, sum(held) as held
from ($rows) as earlier where class <> 'unseen' group by account, asset
