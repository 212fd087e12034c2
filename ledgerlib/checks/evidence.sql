-- name: stated_supply
select asset, sum(balance) from statements
where asset in ($assets) and class in ('holder', 'escrow') and balance > 0 group by asset

-- name: moves
select asset, class, credits + debits as delta from $totals as totals

-- name: with_openings
select asset, class, credits + debits as delta from $totals as totals
union all select asset, class, delta from openings

-- name: replayed_supply
select asset, sum(delta) from ($moves) as moves
where asset in ($assets) and class in ('holder', 'escrow') group by asset having sum(delta) > 0

-- name: named
-- Whole entries, so that a transfer's other half shows beside the faulty one. Rows are found by
-- their keys first, so that the other columns are read for those alone.
with named as (
    select $entry_key from movements where ($among) and (($hint and ref in ($refs)) or origin in ($origins))
    qualify row_number() over (partition by ref order by origin in ($origins) desc, seq) <= $most
)
select * from movements
where ($among) and seq in (select seq from movements semi join named using ($entry_key) where $among)
qualify row_number() over (partition by entry order by origin in ($origins) desc, seq, leg) <= $most

-- name: last
select * from movements where account in ($accounts) and asset in ($assets)
qualify row_number() over (partition by account, asset order by seq desc, leg desc) <= $most

-- name: shown
select entry, ref, time, kind, account, asset, delta, held, balance, implied, origin
from ($rows) as chosen order by seq, leg, account
