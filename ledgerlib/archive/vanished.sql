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
select seq, entry, ref, time, account, asset, class, delta, origin from exported
where (paired or not implied) and origin in (select by_row from $absent union select by_key from $absent)

-- name: purges
-- If over a fifth of the holders go at once, it is the export that lost rows. One who has a new row
-- from before they went was edited, and so was one whose rows have no times or numbers to tell by.
with archived as (
    select account, time, origin in (select origin from $gone) as is_gone,
        row_number() over (partition by account order by seq, leg) as nth
    from exported anti join $new using (seq) where class = 'holder'
), holders as (
    select account, count(*) as legs, min(case when not is_gone then nth end) as first_present,
        max(time) as last_time
    from archived group by account
), known as (
    select account, known.legs from ($known) as known join holders using (account)
    where coalesce(known.legs < first_present, true)
), gone as (
    select account, legs from holders anti join $new as new
        on new.account = holders.account and coalesce(new.time <= last_time, not $numbered)
    where first_present is null except select * from known
)
select * from known
union all
select * from gone where (select count(*) from gone) <= greatest(1, (select count(*) from holders) / 5)

-- name: findings
-- A purge explains its holder's whole entries.
select case when count(distinct origin) = 1 then 'A row' else '{absent} rows' end
        || ' of {ref}, for {account}, came in an earlier export and not in the complete one.'
        as message,
    'vanished' as variant, min(ref) as ref, count(distinct origin) as absent,
    arg_max(account, (class = 'holder', seq)) as account, arg_max(asset, (class = 'holder', seq)) as asset,
    max(abs(delta)) as size, min(seq) as seq, min(time) as time, list(origin) as "rows",
    list(account) as accounts
from $vanished where entry not in (select entry from $purged) group by entry
