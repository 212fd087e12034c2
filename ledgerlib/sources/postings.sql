-- name: class
case when account = $unseen then 'unseen' when $escrow then 'escrow' when $holder then 'holder'
    when $world then 'world' else 'holder' end

-- name: exported
select * replace (
        cast(delta as $amount) as delta, cast(held as $amount) as held,
        cast(balance as $amount) as balance
    ),
    $account_class as class
from (select $defaults from legs) as filled

-- name: statements
select account, asset, cast(balance as $amount) as balance, cast(held as $amount) as held, origin,
    $written as written, $account_class as class
from stated_balances

-- name: extent
select case when $from_zero then -9223372036854775807 else (select min(seq) from legs) end
    as first_expected_seq

-- name: largest_total
select max(abs(total)) from (select sum(delta) as total from exported group by account, asset) as t

-- name: opened
-- What each holding had before its first row: as an archive has confirmed it, or by its first
-- stated balance, or else by the table of balances.
with totals as (
    select account, asset, min(class) as class, sum(delta) as total, sum(held) as set_aside,
        min(case when balance is not null then seq end) as first_stated
    from exported where not implied group by account, asset
), earliest as (
    -- Two joins, since one on the holding alone would give a task all of a world account.
    select m.account, m.asset, balance, delta from exported as m join totals as t
        on t.account = m.account and t.asset = m.asset and m.seq = first_stated
    where not implied
    union all
    select m.account, m.asset, balance, delta from exported as m join totals as t
        on t.account = m.account and t.asset = m.asset and m.seq < first_stated
    where not implied and balance is null
), chained as (
    select account, asset, max(balance) - sum(delta) as chained from earliest group by account, asset
), closing as (
    select account, asset, min(class) as class, min(balance) as balance, min(held) as held
    from statements group by account, asset
)
select account, asset, coalesce(totals.class, closing.class, 'holder') as class,
    coalesce(known.amount, chained, balance - coalesce(total, 0), 0) as amount,
    coalesce(known.held, closing.held - coalesce(set_aside, 0), 0) as held, chained
from totals full join closing using (account, asset) left join chained using (account, asset)
full join ($confirmed) as known using (account, asset)

-- name: opening_legs
with opened as ($opened), sides as (
    select account as opened, 0 as leg, account, asset, class, amount as delta, held from opened
    where amount <> 0 or held <> 0
    union all
    select account, 1, $unseen, asset, 'unseen', -amount, 0 from opened where amount <> 0
)
select (select min(seq) - 1 from legs) as seq, leg, $kind || ':' || opened as entry,
    $kind || ':' || opened as ref, $kind as kind, account, asset, delta, held, true as implied, class,
    'stated balances' as origin
from sides

-- name: none_confirmed
select '' as account, '' as asset, 0 as amount, 0 as held where false

-- name: stating_legs
-- A row that moves nothing and states a balance gives every check that holding's opening.
select $first - 1 as seq, 0 as leg, 'opening' as entry, 'the opening' as ref, account, asset,
    0 as delta, held, amount as balance, false as implied, 'holder' as class,
    'the archive''s first table of balances' as origin
from ($confirmed) as confirmed

-- name: none_purged
(select 0 as seq, '' as entry, '' as ref, '' as account, 0 as last_seq where false)

-- name: purged_legs
-- `legs` tells a holder's purges apart.
with purges as ($purges), numbered as (
    select seq, leg, entry, ref, time, account, asset, delta, held, balance,
        row_number() over (partition by account order by seq, leg) as nth
    from exported where account in (select account from purges)
), erased as (
    select numbered.*, legs from numbered join purges using (account) where nth <= legs
    qualify row_number() over (partition by account, nth order by legs) = 1
)
select *, max(seq) over (partition by account, legs) as last_seq from erased

-- name: closed
-- What each holding had when it was purged, by the replay. A chain may have its own opening.
with rows as (
    select account, asset, legs, seq, leg, time, delta, held, balance from $legs
    union all
    select account, asset, min(legs), (select min(seq) - 1 from exported), 0, null, 0, held, amount
    from ($confirmed) as confirmed join ($purges) as purges using (account)
    group by account, asset, held, amount
), summed as (
    select *, balance - sum(delta) over (
        partition by account, asset, legs order by seq, leg rows unbounded preceding
    ) as opening
    from rows
)
select account, asset, legs, max(seq) as seq, max(leg) + 1 as leg, max(time) as time,
    coalesce(max_by(opening, case when opening is not null then seq end), 0) + sum(delta) as amount,
    sum(held) as held
from summed group by account, asset, legs

-- name: closing_legs
-- A purged holding goes to nothing right after its last row, so one who returns starts from zero.
select seq, leg + side as leg, $kind || ':' || account || ':' || cast(legs as varchar) as entry,
    $kind || ':' || account || ':' || cast(legs as varchar) as ref, $kind as kind, time,
    time as recorded, case when side = 0 then account else $unseen end as account, asset,
    (2 * side - 1) * amount as delta, (side - 1) * held as held, side = 1 as implied,
    case when side = 0 then 'holder' else 'unseen' end as class, 'a purge' as origin
from $closed cross join (select 0 as side union all select 1) as sides where amount <> 0 or held <> 0
