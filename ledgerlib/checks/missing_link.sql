-- name: offending
select '{ref} of {account} refers to {related_ref}, which is not in the journal.' as message,
    ref, related_ref, related_ref as variant, min(account) as account, min(asset) as asset,
    min(seq) as seq, min(time) as time, array_agg(origin) as "rows"
from recorded_legs as legs
where related_ref is not null and seq not in ($lone)
    and not exists (select 1 from recorded_legs as named where named.ref = legs.related_ref)
    and not exists (select 1 from recorded_legs as named where named.parcel_id = legs.related_ref)
group by ref, related_ref

-- name: examined
select count(*) from recorded_legs where related_ref is not null
