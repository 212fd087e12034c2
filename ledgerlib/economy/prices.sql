-- name: trades
-- A price is what one holder paid for an item, or got for it from a vendor, in an entry that moves
-- nothing but that item and the currency.
with swaps as (
    select entry from $moves where asset <> $currency and delta <> 0
    intersect
    select entry from $moves where asset = $currency and delta <> 0
), parties as (
    select entry, account_id, min(day) as day, bool_or(holder is null) as is_escrow,
        min(asset) filter (asset <> $currency) as item,
        max(asset) filter (asset <> $currency) as rival,
        coalesce(sum(delta) filter (asset <> $currency), 0) as got,
        coalesce(sum(delta) filter (asset = $currency), 0) as paid
    from $moves semi join swaps using (entry) where delta <> 0 group by entry, account_id
), entries as (
    select min(day) as day, min(item) as item, count(*) filter (got > 0) as takers,
        count(*) filter (got < 0) as givers, max(got) as taken, -min(got) as given,
        -min(paid) filter (got > 0) as spent, max(paid) filter (got < 0) as earned,
        count(*) filter (paid < 0) as payers
    from parties group by entry
    having min(item) = max(rival) and not bool_or(is_escrow and got <> 0)
), priced as (
    select day, item,
        case when takers = 1 and givers = 1 and taken = given and payers = 1 then 'players'
            when takers = 1 and givers = 0 and payers = 1 then 'vendor sells'
            when takers = 0 and givers = 1 then 'vendor buys' end as market,
        if(takers = 1, taken, given) as quantity, if(takers = 1, spent, earned) as value
    from entries
)
select day, item, market, count(*) as trades, sum(quantity) as quantity, sum(value) as value
from priced where market is not null and value > 0 group by all

-- name: prices
select $period as period, item, market, sum(trades) as trades, sum(quantity) as quantity,
    sum(value) as value, cast(sum(value) as double) / cast(sum(quantity) as double) as price
from $trades where $during group by all order by period, item, market
