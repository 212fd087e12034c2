-- name: legs
-- The store reads its clock once an intent, so a key with a second `recorded` was applied again.
-- The gameplay bridge never sets `at`, and keeps the real kind at the start of `op_id`.
select sequence as seq,
    op_account || '/' || op_character || '/' || op_kind || '/' || op_id
        || '@' || cast(recorded as varchar) as entry,
    op_account || '/' || op_character || '/' || op_kind || '/' || op_id as ref,
    case when op_kind = 'gameplay' then split_part(op_id, '/', 1) else op_kind end as kind,
    coalesce("at", recorded) as time, recorded, account, asset, delta, balance,
    op_account || '/' || op_character as actor, nullif(detail, '') as memo,
    file || ', sequence ' || cast(sequence as varchar) as origin,
    op_account, op_character, op_kind, op_id
from $rows

-- name: stated_balances
select account, asset, quantity as balance, 0 as held,
    file || ', row ' || cast("row" as varchar) as origin
from $rows

-- name: names
select account || '/' || "character" as account, min(name) as name, account as owner
from live_player where name <> '' group by live_player.account, "character"

-- name: named_assets
select hashed.* replace (coalesce(known.address, hashed.asset) as asset)
from $rows as hashed
left join (select asset, min(address) as address from asset_names group by asset) as known
    on known.asset = hashed.asset

-- name: asset_names_digest
select sum(hash(asset, address)) from asset_names

-- name: keys
-- A journal that starts mid-history has no rows for the keys before it.
select distinct op_account, op_character, op_kind, op_id from live_ledger_op
where first_sequence >= (select first_expected_seq from extent)

-- name: keys_without_rows
-- Keys past the journal's end show that their table was exported later, if they are no more than
-- the journal's last hour has.
with lacking as (
    select op_account || '/' || op_character || '/' || op_kind || '/' || op_id as ref,
        op_account || '/' || op_character as account, min(first_sequence) as seq,
        array_agg(file || ', row ' || cast("row" as varchar)) as "rows"
    from live_ledger_op anti join live_ledger using (op_account, op_character, op_kind, op_id)
    where first_sequence >= (select first_expected_seq from extent)
    group by op_account, op_character, op_kind, op_id
), ending as (
    select max(sequence) as last_seq, max_by(recorded, sequence) as ended from live_ledger
), judged as (
    select lacking.*, seq > last_seq and count(case when seq > last_seq then 1 end) over () <= (
        select count(*) from live_ledger, ending where recorded >= ended - interval 1 hour
    ) as is_later
    from lacking cross join ending
)
select '{ref} is recorded as applied, but the journal has no rows for it.' as message,
    ref, account, seq, "rows", case when is_later then 'warning' end as severity,
    case when is_later then 'Its key comes after the journal''s end.' end as excuse
from judged
