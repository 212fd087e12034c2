-- name: no_parcels
select seq, leg, account, asset, '' as parcel from movements where false

-- name: gifts
-- What each player gave each other for nothing, less what came back. A deal is an entry, or all the
-- entries of one parcel, which looks through mail and auctions.
with parcelled as (
    select entry, min(account || ' ' || parcel) as parcel
    from movements join (select seq, leg, account, asset, parcel from ($parcel_legs) as paired) as known
        using (seq, leg, account, asset)
    where class = 'escrow' group by entry
), dealt as (
    select hash(coalesce(parcel, entry)) as deal, account, asset, delta
    from (select entry, account, asset, delta from movements where class = 'holder') as own
    left join parcelled using (entry)
), sides as (
    select deal, account, sum(case when asset = $asset then delta end) as net,
        bool_or(asset <> $asset and delta > 0) as got_other,
        bool_or(asset <> $asset and delta < 0) as gave_other
    from dealt
    where deal in (
        select deal from dealt where asset = $asset group by deal having min(account) < max(account)
    )
    group by deal, account
), unpaid as (
    select deal, account, net from sides
    window whole as (partition by deal)
    qualify not bool_or((net < 0 and got_other) or (net > 0 and gave_other)) over whole
        -- With several on each side, nothing says who paid whom.
        and least(count(case when net < 0 then 1 end) over whole, count(case when net > 0 then 1 end) over whole) = 1
), pairs as (
    select giver.account as giver, taker.account as taker, count(*) as gifts,
        sum(least(-giver.net, taker.net)) as amount
    from (select * from unpaid where net < 0) as giver
    join (select * from unpaid where net > 0) as taker on taker.deal = giver.deal
    group by 1, 2
)
select sent.giver, sent.taker, sent.gifts, sent.amount - coalesce(back.amount, 0) as amount
from pairs as sent left join pairs as back on back.giver = sent.taker and back.taker = sent.giver
where sent.amount > coalesce(back.amount, 0)

-- name: incomes
select account, sum(greatest(delta, 0)) as income
from postings where asset = $asset and class = 'holder' group by account

-- name: links
-- The gifts of players who give most of their income to a few. A market stall or a guild bank is
-- also paid by many who do not, so such gifts must be most of what the taker was given.
with large as (
    select giver, taker, gifts, amount, income, sum(amount) over (partition by taker) as received
    from $gifts as gifts join $incomes as incomes on account = giver
    qualify amount >= $least_share * cast(income as double)
), devoted as (
    -- Far more than the income came from before the journal, and may be a small part of a fortune.
    select * from large
    window own as (partition by giver)
    qualify 2 * sum(amount) over own > income and sum(amount) over own <= 2 * income
)
select giver, taker, gifts, amount, devoted.income as giver_income, incomes.income as taker_income
from devoted join $incomes as incomes on account = taker
qualify 2 * sum(amount) over (partition by taker) > received
order by amount desc, giver, taker
