-- name: first_rows
select min(seq), max(seq) from (select seq from exported where not implied order by seq limit $most) as firsts

-- name: open_at_start
with summed as (
    select account, asset, seq, abs(balance - sum(delta) over $so_far) > $tolerance as was_open
    from exported where seq <= $last and not implied
)
select min_by(was_open, seq) from summed where was_open is not null
group by account, asset order by min(seq), account

-- name: against_closing
with stated as (
    select account, asset, balance from statements where class = 'holder'
    order by account, asset limit $most
), totals as (
    select account, asset, sum(delta) as total
    from exported semi join stated using (account, asset) group by account, asset
)
select count(*), count(case when abs(balance - coalesce(total, 0)) > $tolerance then 1 end)
from stated left join totals using (account, asset)

-- name: below_zero
with summed as (
    select account, asset, sum(delta) over $so_far as level
    from exported where seq <= $last and class = 'holder'
), lowest as (
    select min(level) as level from summed group by account, asset
)
select count(*), count(case when level < 0 then 1 end) from lowest
