-- name: exchanges
-- The entries in which one player gives the world something and gets something else. A `shape` is
-- the kind with what goes in and what comes out, and a `rate` adds their proportions.
with own as (
    select hash(entry) as deal, seq, time, kind, account, class, asset, delta from movements
    where class <> 'world' and delta <> 0 and not reversal and $period
), netted as (
    select deal, asset, min(seq) as seq, min(time) as time, min(kind) as kind,
        min(account) as account, sum(delta) as delta
    from own
    where deal in (
        select deal from own group by deal
        having min(delta) < 0 and max(delta) > 0 and min(hash(account)) = max(hash(account))
            and bool_and(class = 'holder')
    )
    group by deal, asset having sum(delta) <> 0
), sized as (
    select *, min(abs(delta)) over (partition by deal) as size from netted
)
select deal, min(seq) as seq, min(time) as time, min(kind) as kind, min(account) as account,
    min(size) as size, hash(min(kind), bit_xor(hash(asset, delta > 0))) as shape,
    -- Rounded, since equal ratios of decimals can differ in a float's last digit.
    hash(min(kind), bit_xor(hash(asset, delta > 0, round(ln(abs(delta) / size), 11)))) as rate
from sized group by deal having min(delta) < 0 and max(delta) > 0

-- name: rates
-- Each use is compared with the player's last of that shape, or else with anyone's. A rate is fixed
-- if, once it has opened, they nearly always agree. It lasts to its last use if another then takes
-- its place, and otherwise to the end.
with compared as (
    select *, min(seq) over (partition by rate) as opened,
        coalesce(lag(rate) over own, lag(rate) over anyones) as rate_before,
        coalesce(lag(seq) over own, lag(seq) over anyones) as seq_before
    from $exchanges as exchanges
    window own as (partition by shape, account order by seq), anyones as (partition by shape order by seq)
), counted as (
    select rate, min(kind) as kind, opened, min(time) as first_time, min_by(deal, seq) as deal,
        case when max(seq) < max(max(seq)) over (partition by shape) then max(seq) end as closed,
        count(case when rate_before = rate then 1 end) as kept,
        count(case when rate_before <> rate and seq_before > opened then 1 end) as changed
    from compared group by shape, rate, opened
), fixed as (
    select * from counted where kept >= greatest($fewest_repeats, 3 * changed)
)
select rate, kind, opened, closed, first_time, asset, sum(delta) as delta
from (select hash(entry) as deal, asset, delta from movements where class = 'holder') as own
join fixed using (deal)
group by rate, kind, opened, closed, first_time, asset having sum(delta) <> 0
order by opened, rate, asset

-- name: uses
select account, rate, sum(size) from $exchanges as exchanges where rate in ($rates) group by account, rate
