-- name: offending
with broken as (
    select account, asset, seq, leg, previous_seq, excess - coalesce(previous_excess, opening) as gap
    from $replayed where abs(excess - coalesce(previous_excess, opening)) > $tolerance
)
select '{account} has a stated {found} {asset} after {ref}, where the rows lead to {expected}: '
        || case when gap > 0 then '{size} appeared' else '{size} vanished' end
        || case when previous_seq is null then ' by its first row.'
            when earlier.time is null or legs.time is null then ' since its previous row.'
            else ' between {previous_time} and {time}.' end as message,
    legs.ref, legs.entry, legs.account, legs.asset, legs.balance - gap as expected,
    legs.balance as found, gap, abs(gap) as size, legs.seq, legs.time, previous_seq,
    earlier.time as previous_time, [earlier.origin, legs.origin] as "rows"
from broken
join $legs as legs on legs.seq = broken.seq and legs.leg = broken.leg
    and legs.account = broken.account and legs.asset = broken.asset
left join $legs as earlier on earlier.seq = previous_seq and earlier.leg = broken.leg
    and earlier.account = broken.account and earlier.asset = broken.asset
