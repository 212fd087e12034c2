-- name: offending
-- A lease is the actor's. A counterparty's rows carry the actor's epoch, not their own.
with writes as (
    select min(ref) as ref, max(epoch) as epoch, min(seq) as seq, min(time) as time,
        min_by(origin, seq) as origin,
        coalesce(
            min(actor), min_by(account, case when class = 'holder' then seq end), min(account)
        ) as account
    from recorded_legs where epoch is not null group by entry
), fenced as (
    select *, max(epoch) over (partition by account order by seq rows unbounded preceding) as fence
    from writes
)
select '{ref} was accepted for {account} under epoch {found}, after epoch {expected} had written.'
        as message,
    ref, account, fence as expected, epoch as found, 0 as size, seq, time, [origin] as "rows"
from fenced where epoch < fence

-- name: examined
select count(distinct entry) from recorded_legs where epoch is not null
