-- name: offending
-- Where a row states its balance, that is what the holder had; a replay that differs is a broken
-- chain. Escrow is judged after each whole entry, since a game may release before it deposits.
with levels as (
    select *, coalesce(balance, running) as level from $replayed
    where opening is not null and (class = 'holder' or (class = 'escrow' and not mid_entry))
), short as (
    select *, level - greatest(set_aside, 0) as available from levels
    where level < 0 or level < set_aside
)
select case when min(level) < 0
            then '{account} went below zero in {asset} at {ref}, and fell to {found}.'
        else '{account} had more {asset} on hold than it owned at {ref}, by as much as {size}.'
    end as message,
    min_by(ref, seq) as ref, account, asset, 0 as expected,
    case when min(level) < 0 then min(level) else min(available) end as found,
    abs(case when min(level) < 0 then min(level) else min(available) end) as size,
    min(seq) as seq, min_by(time, seq) as time, [min_by(origin, seq)] as "rows",
    coalesce(min(balance) < 0, false) as stated_too, '' as id_ref
from short group by account, asset
