-- name: journal
create macro draw(n, salt) as (hash(n, salt, $seed) % 1000003) / 1000003.0;
create macro guid(n, salt) as md5(n::text || salt || $seed)::uuid::text;
create table player as
select range as id, guid(range, 'a') as account, guid(range, 'c') as character from range($players);

create table intent as
select range as n, range as id,
    case when range < $players then range when draw(range, 6) < $hot_share then 0
        else floor(pow(draw(range, 1), 2) * $players)::bigint end as actor,
    floor(draw(range, 2) * $players)::bigint as other,
    case when range < $players then 'signup' when draw(range, 3) < 0.40 then 'loot'
        when draw(range, 3) < 0.55 then 'quest' when draw(range, 3) < 0.68 then 'repair'
        when draw(range, 3) < 0.78 then 'tip' else 'vendor-buy' end as kind,
    'items/' || floor(pow(draw(range, 4), 4) * $items)::int as item,
    1 + floor(pow(draw(range, 5), 3) * 900)::bigint as amount,
    timestamptz '2026-06-01 00:00:00+00'
        + to_microseconds((range::double / $intents * 90 * 86400e6)::bigint) as recorded
from range($intents);

-- A few early quests land a second time, at the end.
insert into intent
select * replace (
    $intents + row_number() over (order by n) as n,
    (select max(recorded) from intent) + interval 1 millisecond as recorded
)
from intent where kind = 'quest' order by id limit $planted;

create view leg as
with named as (
    select i.*, a.account as op_account, a.character as op_character,
        a.account || '/' || a.character as me, b.account || '/' || b.character as them
    from intent i join player a on a.id = i.actor join player b on b.id = i.other
), moved as (
    select *, 0 as part,
        case kind when 'signup' then 'world/grant' when 'loot' then 'world/loot'
            when 'quest' then 'world/quest' else me end as payer,
        case kind when 'repair' then 'world/sink' when 'vendor-buy' then 'world/vendor'
            when 'tip' then them else me end as payee,
        if(kind = 'loot' and id % 3 = 0, item, 'currency/gold') as asset,
        if(kind = 'signup', if($hot_share > 0, 5000000000, 50000000), amount) as quantity
    from named
    union all
    select *, 1, 'world/vendor', me, item, 1 from named where kind = 'vendor-buy'
)
select (n // $together * 4 + part * 2 + side) * $together + n % $together + 1 as sequence,
    op_account, op_character, kind as op_kind, kind || '-' || id as op_id,
    if(side = 0, payer, payee) as account, asset,
    (if(side = 0, -quantity, quantity) * $unit)::$type as delta, recorded
from moved, range(2) sides(side);

create table live_ledger as
select * exclude (recorded),
    sum(delta) over (partition by account, asset order by sequence)::$type as balance,
    recorded - interval 40 millisecond as "at", recorded, '' as detail
from leg order by sequence;

create table live_balance as
select account, asset, sum(delta)::$type as quantity from live_ledger group by all;

-- name: again
-- The planted repeats, which come last, are repeats only the last time.
select live_ledger.* replace (
    sequence + $nth * (select max(sequence) from live_ledger) as sequence,
    op_id || '-' || $nth
        || if(not $last and recorded = (select max(recorded) from live_ledger), '+', '') as op_id,
    balance + $nth * quantity as balance, "at" - to_days($days_back) as "at",
    recorded - to_days($days_back) as recorded
)
from live_ledger join live_balance using (account, asset)

-- name: edit_a_few
-- Each edit unbalances one intent, breaks one running balance and drifts one holding.
update live_ledger set delta = delta + 7 where sequence in (
    select max(sequence) from live_ledger where op_kind = 'quest' and delta > 0
    group by account order by hash(account) limit $planted
)

-- name: edit_a_tenth
update live_ledger set delta = delta + 7
where hash(op_id) % 10 = 0 and asset = 'currency/gold' and delta > 0

-- name: table
select sequence as seq, op_id as ref, recorded as time, op_kind as kind, account, asset, delta,
    balance
from live_ledger

-- name: wallet_log
select sequence as event_id, recorded as event_ts,
    md5(concat_ws('/', op_account, op_character, op_kind, op_id)) as txn_id, account as player_id,
    asset as currency, delta as amount, balance as balance_after, op_kind as reason
from live_ledger
where recorded >= $day::timestamptz and recorded < ($day::date + 1)::timestamptz
    and not starts_with(account, 'world/')
order by sequence

-- name: balances
select account, asset, quantity as balance from live_balance

-- name: pithy
create table pithy_ledger_transactions as
with verbs as (
    select *, op_kind || ':' || op_id || ':' || asset as base,
        case when op_kind = 'tip' then if(delta < 0, 'transfer_out', 'transfer_in')
            when op_kind = 'repair' then 'hold' else if(delta < 0, 'debit', 'credit') end as verb
    from live_ledger where account not like 'world/%'
), steps as (
    from verbs union all select * replace ('capture' as verb) from verbs where verb = 'hold'
)
select row_number() over (order by sequence, verb desc) as id,
    base || case verb when 'transfer_out' then ':out' when 'transfer_in' then ':in'
        when 'capture' then ':resolve' else '' end as ref,
    account[:13] as user_id, asset as currency, verb as kind, abs(delta) as amount,
    base || case verb when 'transfer_out' then ':in' when 'transfer_in' then ':out'
        when 'capture' then '' end as related_ref,
    null::text as memo, epoch_ms(recorded) as created_at
from steps order by id;

create table pithy_ledger_accounts as
select account[:13] as user_id, asset as currency, quantity as balance, 0 as held
from live_balance where account not like 'world/%'
