-- name: world_statement
select 1 from statements where class <> 'holder' limit 1

-- name: world_leg
select 1 from recorded_legs where class <> 'holder' limit 1

-- name: extent
select min(earliest), max(latest), 2 * sum(case when period is not null then legs else 0 end) > sum(legs),
    min(first_seq), max(last_seq)
from $days as days

-- name: recent
-- Where the last day ends that has enough judged legs after it, and how many days follow. Days go
-- by `seq`, since one wrong clock could put a row years away.
with judged as (
    select last_seq, sum(legs) over (order by last_seq desc, period) - legs as legs_after
    from $days as days where last_seq < $unjudged
)
select min(ended), count(*) from $days as days
join (select max(last_seq) as ended from judged where legs_after >= $enough) on last_seq > ended

-- name: none_skipped
select *, 0 as skipped, 0 as skipped_held from recorded_legs

-- name: replayed
-- `skipped` is the sum of the holding's earlier rows that a screen has left out.
-- `excess` is how far a row's stated balance is from the sum so far. On a whole chain it never
-- changes, and the first is the opening balance.
-- A world account can be in most entries. So that no one task has to sort it, a holding is summed
-- within blocks of about 100000 rows of the journal, and the earlier blocks are then carried in.
-- Long text is left behind, and a check looks it up for its offending rows.
with blocks as (
    select max(seq) // (count(*) // 100000 + 1) - min(seq) // (count(*) // 100000 + 1) + 1 as width
    from $rows
), within as (
    select seq, leg, entry, recorded, account, asset, class, delta, held, balance, block, skipped,
        skipped_held, row_number() over in_order as place, skipped + sum(delta) over so_far as moved,
        skipped_held + sum(held) over so_far as set_aside,
        lead(entry) over in_order as next_entry
    from (
        select * replace (case when class = 'escrow' then entry else '' end as entry),
            seq // width as block
        from $rows cross join blocks
    ) as placed
    window in_order as (partition by account, asset, block order by seq, leg),
        so_far as $so_far
), totals as (
    select account, asset, block, sum(delta) as delta, sum(held) as held,
        min_by(entry, place) as first_entry, min_by(balance - moved, place) as first_excess,
        max_by(balance - moved, place) as last_excess,
        max(case when balance is not null then seq end) as last_stated
    from within group by account, asset, block
), summed as (
    select *, sum(delta) over so_far - delta as moved_in, sum(held) over so_far - held as held_in
    from totals window so_far as (partition by account, asset order by block rows unbounded preceding)
), carried as (
    select account, asset, block, moved_in, held_in, lead(first_entry) over in_order as entry_after,
        lag(last_excess - moved_in ignore nulls) over in_order as excess_in,
        lag(last_stated ignore nulls) over in_order as stated_in,
        case when $from_zero then 0 else first_value(first_excess - moved_in ignore nulls) over (
            partition by account, asset order by block
            rows between unbounded preceding and unbounded following
        ) end as opening
    from summed window in_order as (partition by account, asset order by block)
)
select seq, leg, recorded, account, asset, class, delta, held, balance, skipped, skipped_held,
    opening, opening + moved_in + moved as running, held_in + set_aside as set_aside,
    coalesce(coalesce(next_entry, entry_after) = entry, false) as mid_entry,
    balance - moved - moved_in as excess,
    coalesce(lag(balance - moved ignore nulls) over in_order - moved_in, excess_in)
        as previous_excess,
    coalesce(lag(case when balance is not null then seq end ignore nulls) over in_order, stated_in)
        as previous_seq
from within join carried using (account, asset, block)
window in_order as (partition by account, asset, block order by place)

-- name: gaps
with totals as (
    select account, asset, min(class) as class, max(seq) as seq,
        max(opening) + max_by(skipped, seq) + sum(delta) as total,
        max_by(skipped_held, seq) + sum(held) as set_aside
    from $replayed group by account, asset
), stated as (
    select account, asset, min(class) as class, balance, held, min(origin) as origin,
        max(written) as written
    from $stated group by account, asset, balance, held
), compared as (
    select account, asset, coalesce(totals.class, stated.class) as class, seq,
        origin, written, coalesce(balance, 0) as balance, coalesce(held, 0) as held,
        coalesce(balance, 0) - coalesce(total, 0) as gap,
        coalesce(held, 0) - coalesce(set_aside, 0) as held_gap
    from totals full join stated using (account, asset)
    where ($from_zero or total is not null) and $is_stated
)
select * from compared
where greatest(abs(gap), abs(held_gap)) > $tolerance
    and (class = 'holder' or ($states_world and class <> 'unseen'))

-- name: drift
with behind as (
    select account, asset, sum(delta) as delta, sum(held) as held from $lagging
    where class = 'holder' or $states_world group by account, asset
)
select gaps.* replace (
    gap + coalesce(behind.delta, 0) as gap, held_gap + coalesce(behind.held, 0) as held_gap
)
from $gaps as gaps left join behind on behind.account = gaps.account and behind.asset = gaps.asset
where abs(gap + coalesce(behind.delta, 0)) > $tolerance
    or abs(held_gap + coalesce(behind.held, 0)) > $tolerance

-- name: halves
with lone as (
    select *, row_number() over (partition by asset, delta order by seq desc) as nth
    from ($lone) as halves
), short as (
    select account, asset, gap, row_number() over (partition by asset, gap order by account) as nth
    from $drift where held_gap = 0
)
select lone.*, short.account as short_account
from lone left join short on short.asset = lone.asset and gap = -delta and short.nth = lone.nth

-- name: entry
select count(distinct entry) from recorded_legs where paired

-- name: ref
select count(distinct ref) from recorded_legs

-- name: stated_rows
select count(balance) from $replayed

-- name: guarded
select count(*) from (
    select distinct account, asset from $replayed
    where class in ('holder', 'escrow') and opening is not null
) as holdings

-- name: compared
select count(*) from (
    select account, asset, class from $replayed where opening is not null and $is_stated
    union
    select account, asset, class from statements where $from_zero
) as holdings
where class = 'holder' or ($states_world and class <> 'unseen')
