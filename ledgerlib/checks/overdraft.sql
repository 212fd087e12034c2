-- name: offending
-- Where a row states its balance, that is what the holder had; a replay that differs is a broken
-- chain. Escrow is judged after each whole entry, since a game may release before it deposits.
with levels as (
    select *, coalesce(balance, running) as level from $replayed
    where opening is not null and (class = 'holder' or (class = 'escrow' and not mid_entry))
), short as (
    select *, level - greatest(set_aside, 0) as available, coalesce($is_exempt, false) as exempt
    from levels join (select account, asset, seq, leg, ref, kind, time, origin from $legs) as texts
        using (account, asset, seq, leg)
    where greatest(set_aside, 0) - level > $tolerance
), judged as (
    -- Paying off what an exempt kind took is no fault, and spending before it is paid off is one.
    select * from short qualify exempt or delta < held or not bool_or(exempt) over $so_far
)
select case when min(level) < 0
            then '{account} went below zero in {asset} at {ref}, and fell to {found}.'
        else '{account} had more {asset} on hold than it owned at {ref}, by as much as {size}.'
    end as message,
    min_by(ref, seq) as ref, account, asset, 0 as expected,
    case when min(level) < 0 then min(level) else min(available) end as found,
    abs(case when min(level) < 0 then min(level) else min(available) end) as size,
    min(seq) as seq, min_by(time, seq) as time, [min_by(origin, seq)] as "rows",
    count(case when available - delta + held >= -$tolerance then 1 end) as times,
    count(case when delta < held then 1 end) as legs,
    coalesce(min(balance) < 0, false) as stated_too, min_by(kind, seq) as kind,
    case when exempt then 'exempt' else '' end as id_ref
from judged group by account, asset, exempt

-- name: by_closing_balances
-- With no running balance, a slice's openings are worked back from the table of balances. That is
-- right only if the table is of the same moment as the last row, so this can only warn.
with levels as (
    select seq, leg, ref, kind, time, origin, account, asset, delta,
        sum(delta) over $so_far as level, coalesce($is_exempt, false) as exempt
    from postings where class = 'holder'
), judged as (
    select * from levels where level < -$tolerance
    qualify exempt or delta < 0 or not bool_or(exempt) over $so_far
)
select 'Worked back from the balance table, {account} fell to {found} {asset}, unless that table '
        || 'is from another moment than the journal''s end.' as message,
    'warning' as severity, min_by(ref, seq) as ref, account, asset, 0 as expected,
    min_by(kind, seq) as kind, case when exempt then 'exempt' else '' end as id_ref,
    min(level) as found, min(seq) as seq, min_by(time, seq) as time, [min_by(origin, seq)] as "rows"
from judged group by account, asset, exempt
