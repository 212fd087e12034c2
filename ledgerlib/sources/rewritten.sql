-- name: change
case when later.$column is distinct from kept.$column
    then $header || ' was ' || coalesce(cast(kept.$column as varchar), 'empty')
        || ' and is now ' || coalesce(cast(later.$column as varchar), 'empty') end

-- name: rewritten
-- A leg's origin names its file and then either its row or its key.
with changed as (
    select $name as variant, count(*) as times,
        max_by(concat_ws('; ', $changes), later.part) as changes,
        min(kept.file || ', row ' || cast(kept."row" as varchar)) as by_row,
        min(kept.file || ', ' || $name) as by_key,
        max_by(later.file || ', row ' || cast(later."row" as varchar), later.part) as later_origin
    from $later as later join $kept as kept using ($key)
    group by $key
), origins as (
    select variant, by_row as origin from changed union select variant, by_key from changed
), touched as (
    select variant, min(ref) as ref, min(account) as account, min(asset) as asset, min(seq) as seq,
        min(time) as time
    from movements join origins using (origin) where not implied group by variant
)
select 'The row with {variant} came back changed in a later export: {changes}.' as message,
    $log as log, variant, changes, times, ref, account, asset, seq, time, [by_row, later_origin] as "rows"
from changed left join touched using (variant)

-- name: less
select * from $later as later anti join ($reissued) as reissued using (part, "row")
