-- name: names
select account, min(name) as name, coalesce(min(owner), account) as owner
from players where name <> '' group by account

-- name: stated_balances
select account, coalesce(asset, $asset) as asset, balance, 0 as held,
    file || ', row ' || cast("row" as varchar) as origin
from balances

-- name: total_row
-- The last row of a file, called a total, that equals the rest.
with ends as (
    select part, max("row") as "row", sum($amount) as doubled from journal group by part
)
select file, "row" from journal join ends using (part, "row")
where case when doubled - $amount = $amount
    then regexp_matches(concat_ws('|', $ids), '(?i)(^|\|)(grand )?(totals?|sum):?(\||$)') end

-- name: near_twins
select min(id), max(id)
from (select distinct unnest([$ids]) as id from (select * from journal limit 100000)) as ids
group by rtrim(lower(trim(nfc_normalize(id))), '.') having count(*) > 1 order by 1 limit 3

-- name: rows
-- A row with no ref and no entry is an entry of its own.
with named as (
    select $seq as seq, $row_name as row_name, $asset as asset, $columns,
        file || ', row ' || cast("row" as varchar) as origin
    from journal
)
select * replace (
    coalesce(ref, entry, 'row-' || coalesce(row_name, cast(seq as varchar))) as ref
)
from named

-- name: nth_equal_row
'#' || cast(row_number() over (
    partition by ref, time, account, "from", "to", asset, delta, amount order by seq
) as varchar)

-- name: entries
select * replace (
    coalesce(entry, ref || '@' || coalesce(cast(time as varchar), '') || $copy) as entry
)
from table_rows

-- name: has_fine_times
select true from table_rows where time <> date_trunc('day', time) limit 1

-- name: copies
-- Where times cannot tell two applications apart, an entry whose every leg comes n times is n
-- entries. Of the n that fit, the largest is taken.
with legs as (
    select seq, ref || '@' || coalesce(cast(time as varchar), '') as together,
        row_number() over (partition by ref, time, account, asset, delta order by seq) as nth,
        count(*) over (partition by ref, time, account, asset, delta) as times
    from table_rows
), doubled as (
    select together from legs group by together having min(times) > 1
), candidates as (
    select distinct together, nth as copies from legs semi join doubled using (together)
), fitting as (
    select together, copies from candidates
    join (select distinct together, times from legs) as counts using (together)
    group by together, copies having max(times % copies) = 0
), largest as (
    select together, max(copies) as copies from fitting group by together
)
select seq, cast(floor((nth - 1) * copies / times) as bigint) as nth_copy
from legs join largest using (together)

-- name: entries_of_copies
select r.* replace (
    r.ref || '@' || coalesce(cast(r.time as varchar), '') || '#'
        || cast(coalesce(nth_copy, 0) + 1 as varchar) as entry
)
from table_rows as r left join table_copies as c on c.seq = r.seq

-- name: legs
select seq, 0 as leg, entry, ref, kind, time, account, asset, delta, balance, related_ref, epoch,
    actor, memo, label, false as implied, true as paired, origin
from table_entries

-- name: one_sided
with kinded as (
    select * replace (coalesce(
        kind, nullif(regexp_extract(ref, '^([^:]+):', 1), ''),
        case when delta < 0 then 'debit' else 'credit' end
    ) as kind)
    from table_entries
)
select seq, 0 as leg, entry, ref, kind, time, account, asset, delta, balance, related_ref, epoch,
    actor, memo, label, false as implied, false as paired, origin
from kinded
union all
select seq, 1, entry, ref, kind, time, 'world/' || kind, asset, -delta, null, related_ref, null,
    actor, memo, label, true, false, origin
from kinded

-- name: transfers
-- An empty side, which only a one-sided table may have, is the world.
select seq, 0 as leg, entry, ref, kind, time,
    coalesce("from", 'world/' || coalesce(kind, 'credit')) as account, asset, -amount as delta,
    related_ref, epoch, coalesce(actor, "from") as actor, memo, label,
    "from" is null as implied, false as paired, origin
from table_entries
union all
select seq, 1, entry, ref, kind, time, coalesce("to", 'world/' || coalesce(kind, 'debit')), asset,
    amount, related_ref, epoch, coalesce(actor, "from"), memo, label, "to" is null, false, origin
from table_entries

-- name: with_kinds
-- With no kind and no prefix, a world account's name is the best word for a faucet or a sink.
select * replace (coalesce(
    kind, nullif(regexp_extract(ref, '^([^:]+):', 1), ''),
    case when $world then account else 'transfer' end
) as kind)
from ($rows) as shaped

-- name: reversals
-- An entry reverses the one it names if it undoes exactly that one's faucet or sink.
with netted as (
    select entry, min(ref) as ref, min(related_ref) as related_ref, min(kind) as kind,
        min(seq) as seq, asset, sum(delta) as net
    from table_legs where $world and not $escrow group by entry, asset
)
select undo.entry, min(done.kind) as undone_kind
from netted as undo join netted as done on done.ref = undo.related_ref and done.asset = undo.asset
where done.net = -undo.net and done.net <> 0 and done.seq < undo.seq
group by undo.entry

-- name: with_reversals
select l.* replace (
        coalesce(undone_kind, kind) as kind,
        case when undone_kind is null then label else coalesce(label, kind) end as label
    ),
    undone_kind is not null as reversal
from table_legs as l left join table_reversals as r on r.entry = l.entry
