-- name: holdings
select account_id, holder, sum(delta) as balance from $legs as legs
where asset = $asset and holder is not null and $counted group by account_id, holder

-- name: until
(select account_id, holder, asset, delta from ($rows) as earlier join $accounts using (account))

-- name: top
with totals as (
    select holder, sum(balance) as balance from $holdings group by holder
), richest as (
    select * from totals order by balance desc, holder limit $most
)
select name as holder, owner, balance,
    balance / (select nullif(sum(greatest(balance, 0)), 0) from totals) as share
from richest join ($names) as names using (holder) order by balance desc, richest.holder

-- name: balances
select sum(balance) as balance from $holdings group by holder

-- name: in_segment
(select own.*, segment from $holdings as own join $standings as standings using (account_id)
where place = 1)

-- name: grouped
select segment, sum(balance) as balance from $holdings group by segment, holder

-- name: grouped_steps
select day, segment, sum(balance) as balance from $standings
where day is not null and holder is not null and balance is not null group by day, segment, holder

-- name: steps
-- Whatever came before the first step counts in it.
with steps as (
    select start, row_number() over (order by start) - 1 as step
    from unnest(cast([$starts] as date[])) as starts(start)
)
select holder, coalesce(step, 0) as step, sum(delta) as delta
from $moves left join steps on start = $start
where asset = $asset and holder is not null and $through
group by all

-- name: owner
-- A page names a holder by all their characters, after their rank or before a remark.
with printed as (
    select holder from ($names) as names
    where name in ($given, regexp_replace(trim($given), '^[0-9]+[.] | [(][^(]*[)]$', '', 'g'))
    qualify count(*) over () = 1
)
select coalesce(
    (select min(account) from $accounts where owner = $given or account = $given),
    (select min(account) from $accounts semi join printed using (holder)
        where $given not in (select name from $accounts))
)

-- name: player
with changes as (
    select day, kind, delta from $moves
    where asset = $asset and $through
        and holder = (select holder from $accounts where account = $account)
), summed as (
    select case when kind = 'opening' and day is null or not coalesce($during, false) then null
            else $period end as period,
        sum(greatest(delta, 0)) as received, -sum(least(delta, 0)) as spent
    from changes group by 1
)
select period, received, spent, sum(received - spent) over (
    order by period is not null, period <> 'undated', period
) as balance
from summed qualify period is not null order by period <> 'undated', period
