-- name: offending
with broken as (
    select *, excess - coalesce(previous_excess, opening) as gap from $replayed
    where excess <> coalesce(previous_excess, opening)
)
select '{account} has a stated {found} {asset} after {ref}, where the rows lead to {expected}: '
        || case when gap > 0 then '{size} appeared' else '{size} vanished' end
        || case when broken.previous_seq is null then ' by its first row.'
            when earlier.time is null or broken.time is null then ' since its previous row.'
            else ' between {previous_time} and {time}.' end as message,
    broken.ref, broken.entry, broken.account, broken.asset, broken.balance - gap as expected,
    broken.balance as found, gap, abs(gap) as size, broken.seq, broken.time, broken.previous_seq,
    earlier.time as previous_time, [earlier.origin, broken.origin] as "rows"
from broken left join $replayed as earlier
    on earlier.seq = broken.previous_seq and earlier.account = broken.account
    and earlier.asset = broken.asset and earlier.leg = broken.leg
