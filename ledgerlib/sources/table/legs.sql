-- name: shared
$carried, instant, nth_copy, file || ', row ' || cast("row" as varchar) as origin

-- name: of_shape
select * from ($rows) as entries where shape = $shape

-- name: as_signed
select *, signed as net from ($rows) as entries

-- name: with_nets
select entries.*, coalesce(net, signed) as net
from ($rows) as entries left join $netted as netted on netted.seq = entries.seq
where net is distinct from 0

-- name: legs
select $shared, 0 as leg, kind, account, delta, balance, epoch, actor, false as implied,
    true as paired
from ($rows) as entries

-- name: one_sided
select $shared, 0 as leg, kind, account, delta, balance, epoch, actor, false as implied,
    false as paired
from ($rows) as entries
union all
select $shared, 1, kind, 'world/' || kind, -net, null, null, actor, true, false
from ($to_world) as mirrored where lone

-- name: against
-- The other side of a one-sided row that names it.
select $shared, case when account is null and "from" is null then 0 else 1 end,
    coalesce(kind, case when signed < 0 then 'debit' else 'credit' end), against, -signed, null, null,
    coalesce(actor, "from"), false, false
from ($rows) as entries where against is not null and ("from" is null or "to" is null)

-- name: transfers
-- `balance` is the sender's, once the row is done. An empty side, which only a one-sided table may
-- have, is the world.
select $shared, 0 as leg, kind, "from" as account, -amount as delta,
    case when "to" is distinct from "from" then balance end as balance, epoch,
    coalesce(actor, "from") as actor, false as implied, false as paired
from ($rows) as entries where "from" is not null
union all
select $shared, 1, kind, "to", amount, case when "to" = "from" then balance end, epoch,
    coalesce(actor, "from"), false, false
from ($rows) as entries where "to" is not null
union all
select $shared, case when "from" is null then 0 else 1 end, kind,
    'world/' || coalesce(kind, case when "from" is null then 'credit' else 'debit' end), -net, null,
    epoch, coalesce(actor, "from"), true, false
from ($to_world) as mirrored where lone

-- name: with_kinds
-- With no kind and no prefix, a world account's name is the best word for a faucet or a sink.
select * replace (coalesce(kind, case when $world then account else 'transfer' end) as kind)
from ($rows) as shaped

-- name: reversals
-- An entry reverses the one it names if it undoes exactly that one's faucet or sink of an asset.
with netted as (
    select entry, min(ref) as ref, min(related_ref) as related_ref, min(kind) as kind,
        min(seq) as seq, asset, sum(delta) as net
    from $legs where $world and (implied or not $escrow) group by entry, asset
)
select undo.entry, undo.asset, min(done.kind) as undone_kind
from netted as undo join netted as done on done.ref = undo.related_ref and done.asset = undo.asset
where done.net = -undo.net and done.net <> 0 and done.seq < undo.seq
group by undo.entry, undo.asset

-- name: with_reversals
select l.* replace (
        coalesce(undone_kind, kind) as kind,
        case when undone_kind is null then label else coalesce(label, kind) end as label
    ),
    undone_kind is not null as reversal
from $legs as l left join $reversals as r on r.entry = l.entry and r.asset = l.asset
