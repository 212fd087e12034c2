-- name: class
case when account = $unseen then 'unseen' when $escrow then 'escrow' when $holder then 'holder'
    when $world then 'world' else 'holder' end

-- name: movements
select * replace (
        cast(delta as $amount) as delta, cast(held as $amount) as held,
        cast(balance as $amount) as balance
    ),
    $account_class as class
from (select $defaults from legs) as filled

-- name: statements
select account, asset, cast(balance as $amount) as balance, cast(held as $amount) as held, origin,
    $account_class as class
from stated_balances

-- name: extent
select case when $from_zero then -9223372036854775807 else (select min(seq) from legs) end
    as first_expected_seq

-- name: largest_total
select max(abs(total)) from (select sum(delta) as total from movements group by account, asset) as t

-- name: opened
-- What each holding had before its first row: by its first stated balance, or else by the table
-- of balances.
with totals as (
    select account, asset, min(class) as class, sum(delta) as total, sum(held) as set_aside,
        min(case when balance is not null then seq end) as first_stated
    from movements where not implied group by account, asset
), earliest as (
    -- Two joins, since one on the holding alone would give a task all of a world account.
    select m.account, m.asset, balance, delta from movements as m join totals as t
        on t.account = m.account and t.asset = m.asset and m.seq = first_stated
    where not implied
    union all
    select m.account, m.asset, balance, delta from movements as m join totals as t
        on t.account = m.account and t.asset = m.asset and m.seq < first_stated
    where not implied and balance is null
), chained as (
    select account, asset, max(balance) - sum(delta) as amount from earliest group by account, asset
), closing as (
    select account, asset, min(class) as class, min(balance) as balance, min(held) as held
    from statements group by account, asset
)
select account, asset, coalesce(totals.class, closing.class) as class,
    coalesce(amount, balance - coalesce(total, 0), 0) as amount,
    coalesce(held - coalesce(set_aside, 0), 0) as held
from totals full join closing using (account, asset) left join chained using (account, asset)

-- name: opening_legs
with opened as ($opened), sides as (
    select account as opened, 0 as leg, account, asset, class, amount as delta, held from opened
    where amount <> 0 or held <> 0
    union all
    select account, 1, $unseen, asset, 'unseen', -amount, 0 from opened where amount <> 0
)
select (select min(seq) - 1 from legs) as seq, leg, $kind || ':' || opened as entry,
    $kind || ':' || opened as ref, $kind as kind, cast(null as timestamp) as time, account, asset,
    cast(delta as $amount) as delta, cast(held as $amount) as held,
    cast(null as $amount) as balance, cast(null as varchar) as related_ref,
    cast(null as bigint) as epoch, cast(null as varchar) as actor, cast(null as varchar) as memo,
    cast(null as varchar) as label, true as implied, false as paired, false as reversal,
    cast(null as timestamp) as recorded, class, 'stated balances' as origin
from sides
