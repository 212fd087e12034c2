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

-- name: rows_before
-- Where one file's rows are all there, their own numbers will do for an order.
select min("row") - 1 from journal
having min(part) = max(part) and max("row") - min("row") + 1 = count(*)

-- name: in_order
select *, row_number() over (order by $order) as place from journal

-- name: rows
-- A row with no ref and no entry is an entry of its own.
with named as (
    select $seq as seq, $row_name as row_name, $asset as asset, $columns,
        file || ', row ' || cast("row" as varchar) as origin
    from $rows
)
select * replace (
    coalesce(ref, entry, 'row-' || coalesce(row_name, cast(seq as varchar))) as ref,
    coalesce(kind, nullif(regexp_extract(coalesce(ref, entry), '^([^:]+):', 1), '')) as kind
)
from named

-- name: has_fine_times
select true from table_rows where time <> date_trunc('day', time) limit 1

-- name: doubtful
-- The rows of each ref that may have two equal ones. Few do, and hashes find them with no sort.
select * from table_rows where hash(ref) in (
    select hash(ref) from table_rows
    group by hash(ref), hash((time, account, "from", "to", asset, delta, amount)) having count(*) > 1
)

-- name: copies_of_rows
select seq, row_number() over (
    partition by ref, time, account, "from", "to", asset, delta, amount order by seq
) as nth_copy
from ($doubtful) as doubtful qualify nth_copy > 1

-- name: copies_of_entries
-- Where times cannot tell two applications apart, an entry whose every leg comes n times is n
-- entries. Of the n that fit, the largest is taken.
with legs as (
    select seq, ref || '@' || coalesce(cast(time as varchar), '') as together,
        row_number() over (partition by ref, time, account, asset, delta order by seq) as nth,
        count(*) over (partition by ref, time, account, asset, delta) as times
    from ($doubtful) as doubtful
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
select seq, cast(floor((nth - 1) * copies / times) as bigint) + 1 as nth_copy
from legs join largest using (together)

-- name: with_copies
select r.*, coalesce(nth_copy, 1) as nth_copy from table_rows as r
left join (select seq, min(nth_copy) as nth_copy from table_copies group by seq) as c on c.seq = r.seq

-- name: entries
-- `instant` and `nth_copy` tell a ref's entries apart as the text of `entry` does, at less cost.
select * replace (coalesce(
        entry,
        ref || '@' || coalesce(cast(time as varchar), '')
            || case when nth_copy > 1 then '#' || cast(nth_copy as varchar) else '' end
    ) as entry),
    coalesce(epoch_us(time), 0) as instant
from ($rows) as copied

-- name: legs
select $shared, 0 as leg, kind, account, delta, balance, epoch, actor, false as implied,
    true as paired
from table_entries

-- name: kinded
select * replace (coalesce(kind, case when delta < 0 then 'debit' else 'credit' end) as kind)
from table_entries

-- name: one_sided
select $shared, 0 as leg, kind, account, delta, balance, epoch, actor, false as implied,
    false as paired
from ($kinded) as own
union all
select $shared, 1, kind, 'world/' || kind, -delta, null, null, actor, true, false
from ($kinded) as mirrored

-- name: transfers
-- An empty side, which only a one-sided table may have, is the world.
select $shared, 0 as leg, kind, coalesce("from", 'world/' || coalesce(kind, 'credit')) as account,
    -amount as delta, epoch, coalesce(actor, "from") as actor, "from" is null as implied,
    false as paired
from table_entries
union all
select $shared, 1, kind, coalesce("to", 'world/' || coalesce(kind, 'debit')), amount, epoch,
    coalesce(actor, "from"), "to" is null, false
from table_entries

-- name: with_kinds
-- With no kind and no prefix, a world account's name is the best word for a faucet or a sink.
select * replace (coalesce(kind, case when $world then account else 'transfer' end) as kind)
from ($rows) as shaped

-- name: reversals
-- An entry reverses the one it names if it undoes exactly that one's faucet or sink.
with netted as (
    select entry, min(ref) as ref, min(related_ref) as related_ref, min(kind) as kind,
        min(seq) as seq, asset, sum(delta) as net
    from table_legs where $world and (implied or not $escrow) group by entry, asset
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
