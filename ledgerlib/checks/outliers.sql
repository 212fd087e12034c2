-- name: takes
-- For each faucet and period: the largest entry, the most that one player took, and the total.
with takes as (
    select kind, asset, $period as period, case when delta > 0 then $player end as taker,
        count(*) as entries, max(delta) as largest, sum(delta) as taken
    from movements
    where class = case when delta > 0 then 'holder' else 'world' end and delta <> 0 and not reversal
    group by 1, 2, 3, 4
)
select kind, asset, period, taker is null as from_world, count(*) as players,
    sum(entries) as entries, max(largest) as entry, max(taken) as player, sum(taken) as total
from takes group by 1, 2, 3, 4

-- name: periods
-- A kind is a faucet of an asset if the world pays in at least half of its entries.
select kind, asset, period, entries, players, entry, player, total from $takes
where period is not null
window faucet as (partition by kind, asset)
qualify not from_world
    and 3 * sum(case when from_world then entries end) over faucet >= sum(entries) over faucet
    and sum(case when not from_world then entries end) over faucet >= $fewest_entries
    and count(case when not from_world then 1 end) over faucet >= $fewest_periods

-- name: examined
select sum(entries) from $periods

-- name: uneven
-- A faucet whose periods are all alike needs no closer look. The 0.99 allows for rounding.
select kind, asset, period, cast(entries as bigint) as entries, entry, player, total,
    cast(total as double) / players as mean_take
from $periods
window faucet as (partition by kind, asset)
qualify max(entry) over faucet / min(entry) over faucet > 0.99 * $entry
    or max(player) over faucet / min(player) over faucet > 0.99 * $player
    or (max(total) over faucet / min(total) over faucet > 0.99 * $total
        and max(total / players) over faucet / min(total / players) over faucet > 0.99 * $each)
order by kind, asset, period

-- name: offending
-- A bad op is one far above the usual largest, or one made after the usual take was passed.
with gains as (
    select seq, leg, ref, time, origin, account, kind, asset, delta, $period as period
    from movements where class = 'holder' and delta > 0 and not reversal and $flagged
), summed as (
    select *, case when level = 'player' then account end as taker,
        sum(delta) over (
            partition by kind, asset, period, case when level = 'player' then account end
            order by seq, leg, account rows unbounded preceding
        ) as so_far,
        sum(delta) over (
            partition by kind, asset, period, case when level = 'player' then account end
        ) as taken
    from gains join $odd using (kind, asset, period)
), bad as (
    select *, case when level = 'entry' then delta - typical else least(delta, so_far - usual) end
        as excess
    from summed
    where case when level = 'entry' then delta > $far * usual else taken > fence and so_far > usual end
), grouped as (
    select kind, asset, level, episode, taker, min(seq) as seq, min_by(ref, seq) as ref,
        min_by(time, seq) as time, min_by(account, seq) as first_account, count(*) as ops,
        count(distinct account) as players, min_by(usual, seq) as expected, min(typical) as typical,
        max(case when level = 'entry' then delta else taken end) as found, sum(excess) as excess,
        array_agg(seq) as seqs, array_agg(ref) as refs,
        [min_by(origin, seq), max_by(origin, seq)] as "rows"
    from bad group by kind, asset, level, episode, taker
)
select case when level = 'player'
            then '{account} took {found} {asset} from {kind} in ' || $span || ', where the busiest '
                || 'player usually takes up to {expected}. The first op past that is {ref}.'
        when level = 'total'
            then '{kind} paid out {found} {asset} in ' || $span || ', where it usually pays up to '
                || '{expected}. The first op past that is {ref}.'
        when ops = 1
            then '{ref} paid {account} {found} {asset}, where {kind} usually pays up to {expected}.'
        else '{ops} entries of {kind} paid as much as {found} {asset}, where it usually pays up to '
            || '{expected}. The first is {ref}, to {account}.'
    end as message,
    case when level <> 'total' then first_account end as account, level as variant,
    excess as size, grouped.*
from grouped
