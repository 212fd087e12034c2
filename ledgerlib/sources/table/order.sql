-- name: numbered
select part, "row", row_number() over (order by $order) as $name from $rows

-- name: files
with steps as (
    select part, "row", epoch_us(time) as moment,
        lag(epoch_us(time) ignore nulls) over (partition by part order by "row") as above
    from $rows
)
select coalesce(max(moment), 0), coalesce(min(moment), 0), part,
    count(case when moment > above then 1 end), count(case when moment < above then 1 end),
    min("row"), max("row") - min("row") + 1 - count(*), count(*) - count(moment)
from steps group by part

-- name: own_time
coalesce(epoch_us(time), 0)

-- name: carried_time
-- A row with no time stays after the row before it.
coalesce(last_value(epoch_us(time) ignore nulls) over (
    partition by part order by direction * "row" rows unbounded preceding
), began)

-- name: keyed
select own.*, $moment as moment, rank, direction * "row" as step
from $rows as own join $files using (part)

-- name: moves
select account, asset, delta, balance, moment, rank, step from $rows

-- name: transfer_moves
select "from" as account, asset, case when "from" = "to" then 0 else -amount end as delta, balance,
    moment, rank, step
from $rows
union all
select "to", asset, amount, null, moment, rank, step from $rows where "to" is distinct from "from"

-- name: sample
select * from ($moves) as moves where account in (
    select distinct account from ($moves) as stated where balance is not null order by account limit $most
)

-- name: breaks
with summed as (
    select account, asset, row_number() over (partition by account, asset order by $order) as place,
        balance - sum(delta) over (
            partition by account, asset order by $order rows unbounded preceding
        ) as excess
    from $moves as moves
), compared as (
    select excess <> lag(excess) over (partition by account, asset order by place) as broken
    from summed where excess is not null
)
select count(*) from compared where broken
