-- name: refunds
-- Players' legs in entries that undo the one they name, or whose kind says that they do. What comes
-- out of escrow is judged as a parcel instead.
with linked as (
    select seq, entry, ref, related_ref, kind, time, origin, account, class, asset, delta, reversal
    from movements
    where related_ref <> ref and delta <> 0
        and (reversal or regexp_matches(lower(kind), 'refund|reversal|chargeback'))
)
select * from linked
where ref not in (select related_ref from linked where reversal)
qualify class = 'holder' and not bool_or(class = 'escrow') over (partition by entry)

-- name: offending
-- What players get back is held against what they paid, and what they give back against what they got.
with named as (
    select ref as related_ref, asset, delta < 0 as pays, sum(abs(delta)) as original,
        count(*) over (partition by ref, asset) as ways
    from movements
    where class = 'holder' and ref in (select related_ref from $refunds as refunds) and delta <> 0
    group by ref, asset, delta < 0
), undone as (
    select related_ref, entry, account, asset, sum(delta) as delta, min(seq) as seq, min(ref) as ref,
        min(kind) as kind, min(time) as time, array_agg(origin) as origins
    from $refunds as refunds group by related_ref, entry, account, asset having sum(delta) <> 0
), steps as (
    -- Where the original went one way only, a refund the same way takes back an earlier one.
    select undone.*, pays, original, case when pays then delta else -delta end as refunded
    from undone join named using (related_ref, asset)
    where pays = (delta > 0) or ways = 1
), summed as (
    select *, sum(refunded) over (
        partition by related_ref, asset, pays order by seq, account rows unbounded preceding
    ) as so_far, sum(refunded) over (partition by related_ref, asset, pays) as in_all
    from steps
)
select '{ref} brings the refunds of {related_ref} to {found} {asset}, where it was for {expected}, '
        || case when pays then 'paying {account} {size} too much.'
            else 'taking {size} too much from {account}.' end as message,
    ref, related_ref, account, asset, kind, seq, time, origins as "rows", original as expected,
    so_far as found, least(refunded, so_far - original) as size,
    least(refunded, so_far - original) * case when pays then 1 else -1 end as excess, pays as received
from summed where refunded > 0 and so_far - original > $tolerance and in_all - original > $tolerance
-- Of an entry with several sides, the one who gained is named.
qualify row_number() over (partition by entry order by pays desc, refunded desc, account, asset) = 1
