-- name: malformed
select file, "row", kind, amount from pithy_ledger_transactions
where kind not in ($kinds) or amount < 0 order by part, "row" limit 1

-- name: stated_balances
select user_id as account, currency as asset, balance, held, updated_at as time,
    file || ', row ' || cast("row" as varchar) as origin
from pithy_ledger_accounts

-- name: rows
-- `base` is the ref that the caller gave. A caller's own ref may end in `:out` or `:resolve`,
-- so the kind, and never the suffix, says that a ref was derived.
select id, ref, user_id, currency, kind as verb, amount, nullif(related_ref, '') as related_ref,
    nullif(memo, '') as memo, created_at, own_id, file || ', id ' || cast(own_id as varchar) as origin,
    case when kind = 'transfer_out' and ref like '%:out' then substring(ref, 1, length(ref) - 4)
        when kind = 'transfer_in' and ref like '%:in' then substring(ref, 1, length(ref) - 3)
        when kind in ('capture', 'release') and ref like '%:resolve'
            then substring(ref, 1, length(ref) - 8)
        when kind in ('credit', 'debit', 'hold') and coalesce(related_ref, '') = '' then ref
        else coalesce(related_ref, ref) end as base
from ($numbered) as numbered

-- name: holds
-- Each hold with what became of it. A settlement under a hand-made ref is found by `related_ref`.
with placed as (
    select ref, min(id) as id, min(user_id) as user_id, min(currency) as currency,
        min(amount) as amount, min(created_at) as created_at, min(origin) as origin
    from pithy_rows where verb = 'hold' group by ref
), settled as (
    select base, count(*) as settlements, min(id) as first_id, max(id) as last_id,
        min_by(verb, id) as verb, min(user_id) as settler, min(currency) as settled_in,
        max(case when verb = 'capture' then amount end) as captured,
        max(case when verb = 'release' then amount end) as released
    from pithy_rows where verb in ('capture', 'release') group by base
)
select placed.*, coalesce(settlements, 0) as settlements, first_id, last_id, settler, settled_in,
    captured, released,
    case verb when 'capture' then 'captured' when 'release' then 'released' else 'open' end as status
from placed left join settled on settled.base = placed.ref

-- name: odd_transfers
-- The halves of transfers that are not one out and one in. The nth out pairs with the nth in.
with odd as (
    select base from pithy_rows where verb in ('transfer_out', 'transfer_in') group by base
    having count(*) <> 2 or min(verb) = max(verb)
), numbered as (
    select id, base, row_number() over (partition by base, verb order by id) as nth
    from pithy_rows semi join odd using (base) where verb in ('transfer_out', 'transfer_in')
)
select id, nth, count(*) over (partition by base, nth) = 1 as lone from numbered

-- name: partial_settlements
-- A capture frees the whole hold, whatever part of it is taken.
select r.id, coalesce(hold.amount, 0) as freed, hold.ref is null as unheld
from pithy_rows as r left join pithy_holds as hold on hold.ref = r.base
where r.verb in ('capture', 'release') and r.amount is distinct from hold.amount

-- name: own_legs
-- Pithy's wagering tables begin a ref with their session's id, which is no kind.
-- The grouping shows that the last join adds no rows, so a query without `held` can skip it.
select r.id as seq,
    case when r.verb like 'transfer%'
        then r.base || '@transfer-' || cast(coalesce(odd.nth, 1) as varchar)
        else r.ref || '@' || cast(r.own_id as varchar) end as entry,
    r.ref,
    case when strpos(r.base, ':') > 32 and regexp_matches(r.base, '^[0-9a-f-]+:[a-z]')
            then case when r.base like '%:win' then 'win' else split_part(r.base, ':', 2) end
        when strpos(r.base, ':') > 1 then substring(r.base, 1, strpos(r.base, ':') - 1)
        when r.verb like 'transfer%' then 'transfer'
        when r.verb in ('capture', 'release') then 'hold'
        when r.related_ref is null then r.verb
        when r.verb = 'credit' then 'debit' else 'credit' end as kind,
    r.created_at as time, r.user_id as account, r.currency as asset,
    case when r.verb in ('credit', 'transfer_in') then r.amount
        when r.verb in ('hold', 'release') then 0 else -r.amount end as delta,
    case when r.verb = 'hold' then r.amount
        when r.verb in ('capture', 'release') then -coalesce(freed, r.amount) else 0 end as held,
    r.related_ref, r.memo, r.verb as label, coalesce(odd.lone, false) as lone,
    r.verb in ('credit', 'debit') and r.related_ref is not null as reversal, r.origin
from pithy_rows as r
left join pithy_odd_transfers as odd on odd.id = r.id
left join (select id, min(freed) as freed from pithy_partial_settlements group by id) as settled
    on settled.id = r.id

-- name: legs
select seq, 0 as leg, entry, ref, kind, time, account, asset, delta, held, related_ref, memo,
    label, false as implied, label like 'transfer%' and not lone as paired, reversal, origin
from pithy_legs
union all
select seq, 1, entry, ref, kind, time,
    case when lone then 'world/unseen' else 'world/' || kind end, asset, -delta, 0, related_ref,
    memo, label, true, false, reversal, origin
from pithy_legs where lone or (label in ('credit', 'debit', 'capture') and delta <> 0)

-- name: lone_halves
select seq, entry, ref, time, account, asset, delta, origin from pithy_legs
where seq in (select id from pithy_odd_transfers where lone except select id from pithy_from_nobody)

-- name: from_nobody
-- The halves of a transfer get ids side by side, and a purge leaves a gap. So if another row has
-- the id before a lone receiving half, nobody ever sent it.
with halves as (
    select id, own_id from pithy_rows
    where verb = 'transfer_in' and id in (select id from pithy_odd_transfers where lone)
)
select halves.id from halves join pithy_rows as before
    on before.id = halves.id - 1 and before.own_id = halves.own_id - 1

-- name: halves_from_nobody
select '{account} received {found} {asset} under {ref}, which nobody sent: the row before it is '
        || 'another, so no purge took the other half.' as message,
    ref, entry, account, asset, 0 as expected, delta as found, seq, time, [origin] as "rows",
    [account] as accounts
from pithy_legs where seq in (select id from pithy_from_nobody)

-- name: no_purges
select '' as account, 0 as legs where false

-- name: several
select min(export) < max(export) from $sent

-- name: no_holders
select '' as account, cast(null as timestamp) as time where false

-- name: purges
-- A purge leaves no marker: the user is only absent from all of a later export, or has come back
-- to accounts newer than their first row. If over a fifth go at once, it is the table that lost rows.
-- An earlier purge was none if the user's old accounts are there again.
with latest as (
    select user_id, min(created_at) as first_sent from $sent
    where export = (select max(export) from pithy_ledger_accounts) group by user_id
), stated as (
    select user_id, min(created_at) as created from pithy_ledger_accounts group by user_id
), seen as (
    select distinct user_id, id, created_at from ($versions) as versions
    union all select account, null, time from ($dormant) as dormant
), users as (
    select user_id, min(created_at) as first_seen, min(created) as created,
        count(case when created is null or created_at < created - interval 1 second then id end) as legs
    from seen left join stated using (user_id) group by user_id
), known as (
    select account, known.legs from ($known) as known left join users on user_id = account
    where known.legs <= coalesce(users.legs, 0)
), gone as (
    select user_id as account, legs from users left join latest using (user_id)
    where ($is_archived or exists (select 1 from latest)) and case
        when user_id in (select user_id from stated) then created > first_seen + interval 1 hour
            and coalesce(first_sent > first_seen, true)
        else first_sent is null and user_id not in (select user_id from $with_holds) end
    except select * from known
)
select * from known
union all
select * from gone where (select count(*) from gone) <= greatest(1, (select count(*) from users) / 5)

-- name: reissued
-- Ids have no AUTOINCREMENT, so a purge of the newest rows frees theirs.
with counted as (
    select *, dense_rank() over (partition by user_id order by created_at, id) as nth
    from ($versions) as versions
), followed as (
    select id, part, "row", created_at, lag(created_at) over by_arrival as created_before,
        lag(nth <= erased) over by_arrival as follows_purged
    from counted left join (select account, max(legs) as erased from $purges group by account) as most
        on account = user_id
    window by_arrival as (partition by id order by part)
)
select id, part, "row", created_at from followed where follows_purged and created_at > created_before

-- name: as_numbered
select *, id as own_id from pithy_ledger_transactions

-- name: renumbered
-- The purged rows go before those that took their ids.
with whole as (
    select * from pithy_ledger_transactions
    union all select * from ($versions) as versions semi join $reissued using (part, "row")
), placed as (
    select *, least(id, (
        select min(id) from $reissued as later where later.created_at > whole.created_at + interval 1 second
    )) as place
    from whole
)
select * replace (min(id) over () - 1 + row_number() over (order by place, created_at, id) as id),
    id as own_id
from placed

-- name: accounts_before_journal
select count(*) from pithy_ledger_accounts
where created_at < (select min(created_at) - interval 1 hour from pithy_ledger_transactions)

-- name: bad_settlements
with bad as (
    select * from pithy_holds
    where settlements > 1 or captured > amount or released <> amount
        or settler <> user_id or settled_in <> currency or first_id < id
)
select case when settlements > 1
            then 'The hold {ref} on {amount} {asset} of {account} was settled {found} times.'
        when captured > bad.amount
            then '{found} {asset} was captured from {account} under {ref}, a hold of only {amount}.'
        when released <> bad.amount
            then '{found} {asset} was released to {account} under {ref}, a hold of {amount}.'
        when first_id < bad.id then 'The hold {ref} of {account} was settled before it was placed.'
        else 'The hold {ref} of {account} was settled against another user or currency.'
    end as message,
    bad.ref, bad.user_id as account, bad.currency as asset, bad.amount,
    case when settlements > 1 then 1 else bad.amount end as expected,
    case when settlements > 1 then settlements else coalesce(captured, released) end as found,
    last_id as seq, max(r.created_at) as time, array_agg(r.origin) as "rows",
    array_agg(r.ref) as refs
from bad join pithy_rows as r on r.base = bad.ref and r.verb in ('hold', 'capture', 'release')
group by bad.ref, bad.id, bad.user_id, bad.currency, bad.amount, settlements, captured, released,
    first_id, last_id

-- name: settlements_of_no_hold
select '{ref} settles {settled_ref} for {account}, but that is a {settled_verb}, not a hold.'
        as message,
    settling.ref, settled.ref as settled_ref, settled.verb as settled_verb,
    settling.user_id as account, settling.currency as asset, 0 as expected, settling.amount as found,
    settling.id as seq, settling.created_at as time, [settled.origin, settling.origin] as "rows"
from pithy_partial_settlements as odd join pithy_rows as settling on settling.id = odd.id
join pithy_rows as settled on settled.ref = settling.related_ref and settled.verb <> 'hold'
where unheld

-- name: bad_statuses
-- Rows that the accounts table had not seen yet, and purged users, are no disagreement. A holds
-- table that lacks only what came after the last thing it shows was exported early.
with stated as (
    select distinct ref, user_id, currency, amount, status,
        file || ', row ' || cast("row" as varchar) as origin
    from pithy_ledger_holds
), shown as (
    select max(case when stated.status = 'open' then id else coalesce(last_id, id) end) as last_shown
    from pithy_holds join stated using (ref)
)
select case when stated.ref is null and hold.id > last_shown then 'warning'
        when stated.status = 'open' and hold.last_id > last_shown then 'warning' end as severity,
    case when hold.ref is null then 'The holds table lists {ref}, which no entry placed.'
        when stated.ref is null then 'The hold {ref} of {account} is missing from the holds table.'
        when stated.status <> hold.status then 'The holds table says that {ref} of {account} is '
            || '{stated_status}, but its entries say {status}.'
        else 'The holds table has {found} {asset} of {account} under {ref}, but the entry has '
            || '{expected} of {entry_account}.'
    end as message,
    'status' as variant, coalesce(hold.ref, stated.ref) as ref,
    coalesce(stated.user_id, hold.user_id) as account, hold.user_id as entry_account,
    coalesce(stated.currency, hold.currency) as asset,
    hold.amount as expected, stated.amount as found, hold.status, stated.status as stated_status,
    hold.id as seq, hold.created_at as time, [hold.origin, stated.origin] as "rows",
    true as needs_state
from pithy_holds as hold full join stated on stated.ref = hold.ref cross join shown
where (hold.ref is null or stated.ref is null or stated.status <> hold.status
        or stated.amount <> hold.amount or stated.user_id <> hold.user_id
        or stated.currency <> hold.currency)
    and coalesce(hold.settlements, 0) < 2
    and coalesce(hold.last_id, hold.id, 0) not in (select seq from $lagging)
    and coalesce(hold.id, 0) not in (select seq from $purged)
    and (hold.ref is not null or (select first_expected_seq from extent) <= 0)

-- name: stuck
select '{account} has had {found} {asset} on hold under {ref} for {open_seconds}.' as message,
    ref, user_id as account, currency as asset, 0 as expected, amount as found, id as seq,
    created_at as time, [origin] as "rows", epoch(last_time) - epoch(created_at) as open_seconds
from pithy_holds
cross join (select max(created_at) as last_time from pithy_ledger_transactions)
where status = 'open' and epoch(last_time) - epoch(created_at) > $seconds
    and id not in (select seq from $purged)

-- name: bad_reversals
with undos as (
    select *, min_by(ref, id) over (partition by related_ref) as first_ref from pithy_rows
    where verb in ('credit', 'debit') and related_ref is not null
)
select case when undo.ref <> first_ref
        then '{ref} reverses {undone_ref} for {account}, which {first_ref} had already reversed.'
        else '{ref} gives back {found} {asset} for {account}, which is not what {undone_ref} moved.'
    end as message,
    'reversal' as variant, undo.ref, first_ref, undo.user_id as account, undo.currency as asset,
    case when undo.ref <> first_ref then 0 else done.amount end as expected, undo.amount as found,
    done.ref as undone_ref, undo.id as seq, undo.created_at as time,
    [done.origin, undo.origin] as "rows"
from undos as undo join pithy_rows as done on done.ref = undo.related_ref
where undo.ref <> first_ref or done.amount <> undo.amount or done.user_id <> undo.user_id
    or done.currency <> undo.currency or done.verb = undo.verb or done.verb not in ('credit', 'debit')
