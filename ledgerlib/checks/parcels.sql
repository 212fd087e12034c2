-- name: legs
-- A ref that another row names is a parcel of its own. Otherwise the id is a part of the ref.
with escrowed as (
    select seq, leg, ref, related_ref, actor, kind, time, recorded, account, asset, delta,
        parcel_id
    from movements where class = 'escrow' and delta <> 0
), named as (
    select distinct related_ref as named_ref from escrowed where related_ref is not null
)
select seq, leg, kind, time, recorded, account, asset, delta,
    coalesce(parcel_id, related_ref, named_ref, nullif($found_id, ''), ref) as parcel,
    $configured or coalesce(parcel_id, related_ref, named_ref) is not null as declared
from escrowed left join named on named_ref = ref

-- name: default_id
-- The first piece with a digit in it, after the actor's own id.
regexp_extract(
    case when starts_with(ref, actor || '/') then substring(ref, length(actor) + 2) else ref end,
    '([^/:]*[0-9][^/:]*)', 1
)

-- name: parcels
-- Whether ids pair is judged for each kind of entry in each account. Ids that only happen to be
-- alike leave releases with no deposit, or about as many parcels over as short.
with summed as (
    select account, asset, parcel, min(seq) as seq, max(recorded) as last_moved,
        sum(greatest(delta, 0)) as put, sum(greatest(-delta, 0)) as taken, count(*) as moves,
        count(case when delta > 0 then 1 end) = 1
            and coalesce(max(delta) = -min_by(delta, case when delta < 0 then seq end), false)
            as released_whole,
        bool_and(declared) as declared, min(kind) as one_kind, max(kind) as other_kind
    from $escrow_legs as escrow_legs group by account, asset, parcel
), judged as (
    select *, case when put = 0 then 'orphan'
        when abs(put - taken) <= $tolerance or released_whole then 'exact'
        when taken > put then 'over' when taken > 0 and moves = 2 then 'short' else 'open' end as fit
    from summed
), by_kind as (
    select account, one_kind as kind, fit, declared from judged
    union all
    select account, other_kind, fit, declared from judged where other_kind <> one_kind
), evidence as (
    select account, kind, bool_and(declared or fit = 'open') as declared,
        count(case when fit = 'orphan' then 1 end) as orphans,
        count(case when fit = 'exact' then 1 end) as exact,
        count(case when fit = 'over' then 1 end) as overs,
        count(case when fit = 'short' then 1 end) as shorts,
        count(case when fit in ('exact', 'over', 'short') then 1 end) as matched
    from by_kind group by account, kind
), verdicts as (
    select account, kind,
        case when matched = 0 then sum(orphans) over (partition by account) = 0
            when declared then orphans <= matched
            else exact >= orphans * case when $from_zero then 9 else 1 end
                and exact >= greatest(overs, 9 * least(overs, shorts)) end as pairs
    from evidence
)
select judged.*, one.pairs and other.pairs and put > 0 as paired,
    not (one.pairs and other.pairs) as pooled
from judged
join verdicts as one on one.account = judged.account and one.kind = one_kind
join verdicts as other on other.account = judged.account and other.kind = other_kind

-- name: paired_legs
select escrow_legs.* from $escrow_legs as escrow_legs
join (select account, asset, parcel from $parcels where paired) as known using (account, asset, parcel)

-- name: summary
select account, count(case when paired then 1 end), count(case when pooled then 1 end),
    count(case when paired and taken > put then 1 end)
from $parcels group by account order by account

-- name: overdrawn
-- Mid-history, a parcel may have had a deposit before the first row, so only a whole repeat counts.
with bad as (
    select account, asset, parcel, put, taken from $parcels
    where paired and taken - put > $tolerance
        and ($from_zero or (released_whole and taken % put = 0))
), moves as (
    select account, asset, parcel, put, taken, seq, leg,
        delta < 0 and sum(greatest(-delta, 0)) over (
            partition by account, asset, parcel order by seq, leg rows unbounded preceding
        ) - put > $tolerance as beyond
    from $escrow_legs as escrow_legs join bad using (account, asset, parcel)
), located as (
    select moves.*, ref, $entry as entry, time, origin
    from moves join movements using (seq, leg, account, asset)
), payees as (
    select entry, asset, min(account) as paid_account
    from (select $entry as entry, asset, account, class, delta from movements) as legs
    semi join located using (entry, asset)
    where class = 'holder' and delta > 0 group by entry, asset
)
select 'The parcel {parcel} in {account} took in {expected} {asset} and paid out {found}, going over '
        || case when count(case when beyond then paid_account end) > 0
            then 'when {ref} paid {paid_account}.' else 'at {ref}.' end as message,
    account, asset, parcel, parcel as variant, '' as id_ref, put as expected, taken as found,
    taken - put as excess, min(case when beyond then seq end) as seq,
    min_by(ref, case when beyond then seq end) as ref,
    min_by(time, case when beyond then seq end) as time,
    min_by(paid_account, case when beyond then seq end) as paid_account,
    array_agg(origin) as "rows", array_agg(ref) filter (where beyond) as refs,
    'Trace the excess, and find what let the parcel be released again.' as next_step
from located left join payees using (entry, asset)
group by account, asset, parcel, put, taken

-- name: stuck
with old as (
    select account, asset, parcel, seq, put - taken as found,
        epoch(last_time) - epoch(last_moved) as open_seconds
    from $parcels cross join (select max(recorded) as last_time from movements) as clock
    where paired and put - taken > $tolerance and epoch(last_time) - epoch(last_moved) > $seconds
)
select 'The parcel {parcel} has kept {found} {asset} in {account} for {open_seconds}.' as message,
    min(ref) as ref, account, asset, parcel, parcel as variant, '' as id_ref, 0 as expected, found,
    seq, min(time) as time, array_agg(origin) as "rows", open_seconds
from old join movements using (seq, account, asset)
group by account, asset, parcel, found, seq, open_seconds
