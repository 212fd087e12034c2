-- name: summaries
-- A row for each period, asset and kind, which needs no leg of any other period. What players gained
-- counts only up to what the world paid, so a gift is no faucet.
with takes as (
    select $period as period, asset, kind, class = 'holder' as gained, delta > 0 as credited,
        case when class = 'holder' then hash(account) end as taker, count(*) as legs,
        max(abs(delta)) as largest, sum(delta) as moved, min(seq) as first_seq, max(seq) as last_seq
    from $legs as journal
    where case class when 'holder' then delta > 0 when 'world' then delta <> 0 end and not reversal
    group by 1, 2, 3, 4, 5, 6
), sides as (
    select period, asset, kind, min(first_seq) as first_seq, max(last_seq) as last_seq,
        count(taker) as players, max_by(taker, case when gained then (largest, taker) end) as top_taker,
        coalesce(sum(case when gained then legs end), 0) as entries,
        coalesce(sum(case when credited and not gained then legs end), 0) as charges,
        coalesce(max(case when credited and not gained then largest end), 0) as charge,
        coalesce(max(case when gained then legs end), 0) as claims,
        coalesce(max(case when gained then largest end), 0) as largest_gain,
        coalesce(max(case when gained then moved end), 0) as largest_take,
        coalesce(sum(case when gained then moved end), 0) as gains,
        coalesce(max(case when not credited then largest end), 0) as largest_payment,
        coalesce(sum(case when not credited then -moved end), 0) as payments,
        coalesce(sum(case when not gained then -moved end), 0) as created
    from takes where period is not null group by period, asset, kind
)
select period, asset, kind, first_seq, last_seq, cast(greatest(entries, charges) as bigint) as uses,
    cast(entries as bigint) as entries, players, top_taker, claims,
    least(largest_gain, largest_payment) as entry, least(largest_take, payments) as player,
    least(gains, payments) as total, charge, created
from sides

-- name: judged
-- The summaries of assets with enough history. A kind `floods` a period if it pays a large share of
-- what there was, and more than all the asset's faucets usually do.
with daily as (
    select asset, period, sum(uses) as uses, cast(sum(total) as double) as paid,
        cast(sum(created) as double) as created
    from $summaries as summaries group by asset, period
), earlier as (
    select asset, period, sum(created) over so_far as supply,
        count(*) over so_far >= $fewest_periods and sum(uses) over so_far >= $fewest_entries as known,
        avg(paid) over (
            partition by asset order by period rows between $most_periods preceding and 1 preceding
        ) as usually_paid
    from daily
    window so_far as (partition by asset order by period rows between unbounded preceding and 1 preceding)
    qualify count(*) over (partition by asset) >= $fewest_periods
        and sum(uses) over (partition by asset) >= $fewest_entries
)
select summaries.*, supply,
    known and total > $of_supply * supply and total > $of_faucets * usually_paid as floods
from $summaries as summaries join earlier using (asset, period)

-- name: examined
select sum(entries) from $judged as judged where total > 0

-- name: last_judged
select coalesce(min(case when last_seq >= $seq then period end), max(period), 0) from $rows

-- name: latest
(select * from $judged as judged qualify period >= $since
    or row_number() over (partition by kind, asset, period >= $since order by period desc) <= $most)

-- name: uneven
-- A kind whose periods are all alike needs no closer look. The 0.99 allows for rounding.
select kind, asset, period, first_seq, last_seq, uses, entries, players, top_taker, claims, entry,
    player, total, charge, created, floods
from $judged as judged
window own as (partition by kind, asset)
qualify max(total) over own > 0 and (
    bool_or(floods or total = 0) over own or max(claims) over own > $capped * min(claims) over own
    or max(entry) over own / min(entry) over own > 0.99 * $entry
    or max(player) over own / min(player) over own > 0.99 * $player
    or (max(total) over own / min(total) over own > 0.99 * $total
        and max(total / players) over own / min(total / players) over own > 0.99 * $each)
)
order by kind, asset, period

-- name: offending
-- The rows of the odd periods, each cut to what the world paid in its entry, net.
with suspect as (
    select seq, leg, $entry as entry, ref, time, origin, account, class, kind, asset, delta,
        $period as period
    from movements where $flagged and not reversal
), netted as (
    select *, -sum(case when class = 'world' then delta end) over (partition by entry, asset, kind)
        as paid
    from suspect join $odd as odd using (kind, asset, period)
), gains as (
    select * replace (least(delta, paid) as delta), case when level = 'player' then account end as taker
    from netted where class = 'holder' and delta > 0 and paid > 0
), summed as (
    select *, sum(delta) over so_far as taken_so_far, sum(delta) over whole as taken,
        count(*) over so_far as nth, count(*) over whole as claims, max(delta) over whole as largest
    from gains
    window whole as (partition by kind, asset, period, taker),
        so_far as (partition by kind, asset, period, taker order by seq, leg, account rows unbounded preceding)
), measured as (
    select *, level = 'player' and claims > most_claims as too_often,
        case when level in ('new', 'sink') then delta
            when level = 'entry' then case when delta > $far * usual then delta - typical end
            when level = 'player' and claims > most_claims then case when nth > usual_claims then delta end
            when taken - largest > fence then least(delta, taken_so_far - usual)
        end as excess
    from summed
), bad as (
    select *, case when too_often then taken - sum(excess) over (partition by kind, asset, period, taker)
        else usual end as allowed
    from measured where excess > 0
), grouped as (
    select kind, asset, level, episode, taker, min(seq) as seq, max(seq) as last_seq,
        min_by(ref, seq) as ref, min_by(time, seq) as time, max(time) as last_time,
        min_by(account, seq) as first_account, count(*) as ops, count(distinct account) as players,
        min_by(allowed, seq) as expected, min(typical) as typical, sum(excess) as excess,
        max(case when level = 'entry' then delta else taken end) as found,
        max(case when too_often then claims end) as claims, min(usual_claims) as usual_claims,
        array_agg(seq) as seqs, array_agg(ref) as refs,
        [min_by(origin, seq), max_by(origin, seq)] as "rows"
    from bad group by kind, asset, level, episode, taker
)
select case when claims is not null
            then '{account} claimed {kind} {claims} times in ' || $span || ', where the busiest player '
                || 'usually has up to {usual_claims}. The extra claims paid {excess} {asset}, from {ref} on.'
        when level = 'player'
            then '{account} took {found} {asset} from {kind} in ' || $span || ', where the busiest '
                || 'player usually takes up to {expected}. The first op past that is {ref}.'
        when level = 'total'
            then '{kind} paid out {found} {asset} in ' || $span || ', where it usually pays up to '
                || '{expected}. The first op past that is {ref}.'
        when level = 'new'
            then '{kind} has little or no history, and paid out {found} {asset} in ' || $span
                || ', a large share of the supply. The first op is {ref}, to {account}.'
        when level = 'sink'
            then '{kind} paid out {excess} {asset}, though it does not usually create any. '
                || 'The first op is {ref}, to {account}.'
        when ops = 1
            then '{ref} paid {account} {found} {asset}, where {kind} usually pays up to {expected}.'
        else '{ops} entries of {kind} paid as much as {found} {asset}, where it usually pays up to '
            || '{expected}. The first is {ref}, to {account}.'
    end as message,
    case when level <> 'total' then first_account end as account, level as variant,
    excess as size, grouped.*
from grouped
