-- name: keys
-- A scope other than the default one is a store of its own.
with parsed as (
    select *, regexp_extract(
            path, '(?:^|/)data-stores/(.+?)(?:/scopes/([^/]+))?/entries/', ['store', 'scope']
        ) as named,
        count(*) over (partition by part) as in_file
    from roblox_entries where state is distinct from 'DELETED'
), placed as (
    select named.store || case when named.scope in ('', 'global') then '' else ':' || named.scope end
            as store,
        id as key, path, entry, epoch(created) as created, epoch(revised) as revised, part, "row",
        file || ', row ' || cast("row" as varchar) as origin,
        case when in_file = 1 then export else part end as bundle
    from parsed
)
-- A batch is a file, or a folder of one-entry files. A key's second showing in it starts another.
select *, dense_rank() over (order by bundle, showing) as batch
from (
    select *, row_number() over (partition by bundle, store, key order by revised, part, "row")
        as showing
    from placed
) as shown

-- name: odd_paths
select origin, path from roblox_keys where store = '' order by part, "row" limit 1

-- name: batches
select batch, list(store || '/' || key) from roblox_keys
group by batch order by max(revised), batch

-- name: revisions
-- Copies of one revision count once, from the first export that had it.
select store, key, entry, created, revised, origin, export,
    ends_with(store, '_Tx') as is_marker,
    min(cast(part as hugeint) * 1e12::hugeint + "row") over (partition by store, key) as place
from roblox_keys join roblox_exports using (batch)
qualify entry is distinct from lag(entry) over (partition by store, key order by revised, export)

-- name: in_order
select store, key, entry, created, revised, origin from roblox_revisions
where export <= $export and is_marker = $markers
qualify $whole_history
    or row_number() over (partition by store, key order by revised desc, export desc) = 1
order by place, revised, export

-- name: signs
select store, key, entry, created, revised, origin from roblox_revisions
where export <= coalesce($export, export) and regexp_matches(entry, $signs)

-- name: extent
select coalesce(max(revised), 0),
    min(case when export = $export and contains(entry, '"exportStarted"')
        then try_cast(entry ->> 'exportStarted' as double) end),
    count(distinct (store, key)), coalesce(list(distinct store), [])
from roblox_revisions where export <= $export

-- name: changes
select dense_rank() over (order by place, position, number) as seq, leg, entry, ref, kind, time,
    account, asset, delta, held, label, account = $unseen as implied, paired, origin, against
from ($legs) join ($sites) using (site)

-- name: legs
select * exclude (against) from roblox_changes
union all
select seq, leg + 1, entry, ref, kind, time, against, asset, -delta, 0, label, true, false, origin
from roblox_changes where against is not null and delta <> 0

-- name: verdicts
select row_number() over () as n, * replace (coalesce(reason, '') as reason) from ($verdicts)

-- name: states
select key, state, coalesce(settled, state) as settled from ($states)

-- name: findings
with found as (
    select * from roblox_findings where check_name = $check
), placed as (
    select ref, account, max(seq) as seq, max_by(entry, seq) as entry
    from legs semi join found using (ref, account) group by ref, account
)
select '{text}' as message, text, ref, account, asset, expected, found.found, excess, seq, entry,
    time, string_split(origins, chr(10)) as "rows", true as received
from found left join placed using (ref, account)

-- name: record_keys
-- Short logs with something besides applied ops come first: they are the ones worth reading.
select key from verdicts group by key
order by count(*) <= 40 desc, count(*) filter (verdict = 'refused') desc, count(*) desc, key

-- name: record
select store, key, entry, created, revised, origin from roblox_revisions
where store || '/' || key = $key order by revised desc, export desc limit 1
