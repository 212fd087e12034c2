-- name: absent_keys
select file || ', row ' || "row" as by_row, file || ', ' || $name as by_key
from $kept anti join $sent using ($key)

-- name: absent_contents
with kept as (
    select *, ($content) as content, row_number() over (partition by $content order by part, "row") as nth
    from $kept
), sent as (
    select ($content) as content, row_number() over (partition by part, $content) as nth from $sent
)
select file || ', row ' || "row" as by_row, by_row as by_key
from kept anti join sent on sent.content is not distinct from kept.content and sent.nth = kept.nth

-- name: vanished
-- A holder with no row left and no stated balance was purged, which explains its whole entries.
with legs as (
    select seq, entry, ref, time, account, asset, class, delta, origin,
        origin in (select by_row from $absent union select by_key from $absent) as gone
    from recorded_legs
), purged as (
    select account from legs where class = 'holder' and account not in (select account from statements)
    group by account having bool_and(gone)
), excused as (
    select entry from legs semi join purged using (account)
)
select seq, entry, ref, time, account, asset, class, delta, origin,
    account in (select account from purged) as purged,
    entry in (select entry from excused) as excused
from legs where gone

-- name: stored
select * from read_parquet($file, hive_partitioning = false)

-- name: purged
$tonight union select account from $vanished where purged

-- name: findings
select case when count(distinct origin) = 1 then 'A row' else '{absent} rows' end
        || ' of {ref}, for {account}, came in an earlier export and not in the complete one.'
        as message,
    'vanished' as variant, min(ref) as ref, count(distinct origin) as absent,
    arg_max(account, (class = 'holder', seq)) as account, arg_max(asset, (class = 'holder', seq)) as asset,
    max(abs(delta)) as size, min(seq) as seq, min(time) as time, list(origin) as "rows",
    list(account) as accounts
from $vanished where not excused group by entry
