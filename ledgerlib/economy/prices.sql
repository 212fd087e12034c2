-- name: trades
-- A price comes from an entry that moves nothing but one item and the currency. What is `spent`
-- comes from the buyer, or from escrow on their behalf. If most of it is passed on to another holder
-- or to escrow, it is no sink, so the sale is between players wherever the item seems to come from.
with swaps as (
    select entry from $moves where asset <> $currency and delta <> 0
    intersect
    select entry from $moves where asset = $currency and delta <> 0 and not reversal
), parties as (
    select entry, account_id, min(day) as day, bool_or(holder is null) as is_escrow,
        min(asset) filter (asset <> $currency) as item,
        max(asset) filter (asset <> $currency) as rival,
        coalesce(sum(delta) filter (asset <> $currency), 0) as got,
        coalesce(sum(delta) filter (asset = $currency), 0) as cash,
        bool_or(regexp_matches(kind, $exchange, 'i')) as says_exchange,
        coalesce(min(seq) filter (asset = $currency), min(seq)) as seq
    from $moves semi join swaps using (entry) where delta <> 0 group by entry, account_id
), roles as (
    select *, got > 0 and not is_escrow as is_buyer, got < 0 and not is_escrow as is_seller,
        case when is_escrow then 3 when got > 0 then 0 when cash < 0 then 1 else 2 end as precedence
    from parties
), entries as (
    select entry, min(day) as day, min(item) as item, bool_or(says_exchange) as says_exchange,
        count(*) filter (got > 0) as takers, count(*) filter (got < 0) as givers,
        max(got) as taken, -min(got) as given,
        bool_or(is_buyer) as has_buyer, bool_or(is_seller) as has_seller,
        arg_min(account_id, precedence) as account_id, arg_min(seq, precedence) as seq,
        min(cash) filter (is_buyer) as buyer_cash, min(cash) filter (is_seller) as seller_cash,
        count(*) filter (cash < 0 and not is_escrow and not is_seller) as paying_holders,
        -sum(cash) filter (cash < 0 and not is_escrow and not is_seller) as from_holders,
        -sum(cash) filter (cash < 0 and is_escrow) as from_escrow,
        coalesce(sum(cash) filter (cash > 0 and not is_buyer), 0) as passed_on
    from roles group by entry
    having min(item) = max(rival) and takers <= 1 and givers <= 1
        and (takers + givers = 1 or taken = given)
), paid as (
    select *, case when paying_holders = 1 and (not has_buyer or buyer_cash < 0) then from_holders
        when paying_holders = 0 then from_escrow - coalesce(buyer_cash, 0) end as spent
    from entries
), priced as (
    select *, case
        when spent > 0 and (2 * passed_on > spent or (has_seller and buyer_cash < 0))
            then 'players'
        when says_exchange or takers + givers <> 1 then null
        when buyer_cash < 0 and spent > 0 then 'vendor sells'
        when seller_cash > 0 then 'vendor buys' end as market
    from paid where item not in ($currencies)
)
select entry, account_id, seq, day, item, market,
    greatest(taken, given) as quantity, if(market = 'vendor buys', seller_cash, spent) as value
from priced where market is not null

-- name: in_segment
-- A trade is in the segment of its buyer's payment, or of its seller's leg if no holder buys.
(from $trades as trades semi join $moves as legs
    on legs.entry = trades.entry and legs.account_id = trades.account_id and legs.seq = trades.seq)

-- name: prices
select $period as period, item, market, count(*) as trades, sum(quantity) as quantity,
    sum(value) as value, cast(sum(value) as double) / cast(sum(quantity) as double) as price
from $trades where $during group by all order by period, item, market
