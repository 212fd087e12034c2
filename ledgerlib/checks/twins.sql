-- name: eligible
class = 'holder' and recorded is not null and (delta <> 0 or held <> 0) and not reversal

-- name: fingerprint
-- The high 32 bits name the holding. The low 32 are 30 bits of the hash of the kind and amount, plus
-- 30 bits of the time in windows: a sum that cannot carry, and differs by one at most for twins.
case when $eligible then (hash(account, asset) & $high_half::ubigint)
    + ((hash(kind, delta, held) >> 34) + cast(epoch_ms(recorded) // $window & $thirty_bits as ubigint))
    else 0 end

-- name: dealings
-- No filter here, or DuckDB would take the journal for the smaller side of the join in `rows`.
select seq, leg, $entry as entry, $dealing as dealing, account, kind, asset, delta, held,
    epoch_ms(recorded) as stored, epoch_ms(coalesce(time, recorded)) as played, $eligible as eligible
from $rows

-- name: history
-- All the dealings, of that kind and asset, of each player who has a leg repeated within the window.
-- A retry often keeps the game's time, so the gap is the lesser by the two clocks.
with repeats as (
    select seq, leg, entry, dealing, delta, held, stored, played,
        lag(seq) over alike as first_seq, lag(leg) over alike as first_leg,
        coalesce(stored - lag(stored) over alike <= $window and entry <> lag(entry) over alike, false)
            as twin,
        abs(played - lag(played) over alike) as played_gap,
        stored - lag(stored) over alike as stored_gap,
        coalesce(lag(stored) over alike - lag(stored, 2) over alike > $window, true) as after_pause,
        lag(entry) over alike <> lag(entry, 2) over alike as after_other_entry
    from $dealings where eligible
    window alike as (partition by dealing, delta, held order by stored, seq, leg)
), compared as (
    select seq, leg, first_seq, first_leg, dealing, delta, held, stored, twin, stored_gap,
        twin and after_pause as starts_run, not after_pause and after_other_entry as after_twin,
        case when twin then least(stored_gap, played_gap) when entry <> lag(entry) over dealings
            then least(stored - lag(stored) over dealings, abs(played - lag(played) over dealings))
        end as gap
    from repeats where dealing in (select dealing from repeats where twin)
    window dealings as (partition by dealing order by stored, seq, leg)
)
select * from compared
join (select distinct dealing, account, kind, asset from $dealings) as named using (dealing)

-- name: chances
-- The chance that ordinary play gives this twin: that the next entry comes so soon, times that it
-- has the same amount. Gaps are compared in bands, each twice as long as the last.
with clock as (
    -- The shortest gap, in ms, that the times can show: a second, a minute or a day if all are
    -- round ones. A finer clock counts as 50 ms, so that a gap of zero is not infinitely rare.
    select min(case when stored % 1000 <> 0 then 50 when stored % 60000 <> 0 then 1000
        when stored % 86400000 <> 0 then 60000 else 86400000 end) as tick
    from $history as twin_history
), numbered as (
    -- Only the twins are sorted, since one busy player may have a fifth of the journal.
    select *, count(case when not after_twin then 1 end) over (
        partition by dealing, delta, held order by stored, seq, leg rows unbounded preceding
    ) as run
    from $history as twin_history where twin
), counted as (
    select *, count(*) over (partition by dealing, delta, held, run) as copies from numbered
    union all select *, 0, 0 from $history as twin_history where not twin
), banded as (
    -- The half keeps a rounding error in `log2` from putting a power of two in the band below.
    select counted.*, greatest(gap, tick) as span,
        case when gap <= $window then cast(floor(log2(greatest(gap, tick) + 0.5)) as integer) end
            as band
    from counted cross join clock where tick <= $window
), amounts as (
    select kind, asset, delta, count(*) as legs from movements
    where $recent and asset in (select asset from $history as twin_history) group by kind, asset, delta
), kinds as (
    select kind, asset, delta, legs,
        sum(legs) over (partition by kind, asset, sign(delta)) as kind_legs
    from amounts
), cells as (
    -- Legs with nothing soon before them go in band -9, which is next to no real band.
    select dealing, min(kind) as kind, min(asset) as asset, sign(delta) as way,
        coalesce(band, -9) as band, count(*) as size,
        count(case when twin then 1 end) as twins, count(case when starts_run then 1 end) as runs,
        count(case when not twin then band end) as soon,
        count(case when twin and copies = 1 then 1 end) as pairs,
        count(case when starts_run and copies = 2 then 1 end) as triples,
        count(case when twin and copies not between $shortest_burst and $longest_burst then 1 end)
            as stray_twins
    from banded group by dealing, 4, 5
), habits as (
    select dealing, way, band, sum(size) over player as own_legs, sum(soon) over player as own_soon,
        sum(soon) over (partition by kind) / sum(size) over (partition by kind) as kind_soon,
        sum(soon) over (
            partition by dealing order by band range between 1 preceding and 1 following
        ) as own_as_soon,
        sum(soon) over pace as kind_as_soon, sum(runs) over pace as kind_runs,
        sum(twins) over direction as kind_twins, sum(runs) over direction as all_runs,
        sum(pairs) over direction as kind_pairs, sum(triples) over direction as kind_triples,
        sum(stray_twins) over player as own_strays
    from cells
    window player as (partition by dealing), direction as (partition by kind, asset, way),
        pace as (partition by kind, asset, way order by band range between 1 preceding and 1 following)
), alike as (
    select dealing, delta, held, count(*) as own_alike from $history as twin_history
    group by dealing, delta, held having bool_or(twin)
), bursts as (
    select *, sign(delta) as way, count(*) over (
        partition by dealing, delta, held order by stored
        range between $window preceding and $window following
    ) as burst, count(*) over (
        partition by dealing, delta, held order by band range between 1 preceding and 1 following
    ) as own_twins
    from banded where twin
), rated as (
    -- Each chance is the highest of several estimates, so that any sign of a habit keeps it quiet.
    -- A burst, and the one leg that it copies, are no evidence that they are ordinary.
    select *, greatest((legs - burst) / (kind_legs - burst), (own_alike - burst - 1) / own_legs)
            as same_amount,
        greatest(
            -- The player's legs, spread evenly over the journal.
            (own_legs - burst) * span / $period,
            -- The share that come within the window. Squared, since people act at a pace: the first
            -- tenth of the window is taken to have a hundredth of those gaps.
            greatest(own_soon / own_legs, kind_soon) * power(span / $window, 2),
            -- The share that came about this soon, for the player and for everyone.
            own_as_soon / own_legs, kind_as_soon / kind_legs,
            -- A floor for thin histories: 1 in 10 at the window's end, 1 in 10,000 at a tenth of it.
            power(gap / $window, 3) / 10,
            -- Repeats are the kind's habit once 5 legs, and one in 20, start a run of them.
            case when kind_runs >= greatest(5, (kind_legs - kind_twins) / 20)
                then kind_runs / (kind_legs - kind_twins) else 0 end
        ) as so_soon,
        case when gap > 0 or stored_gap = 0 then (own_twins - burst) / own_legs else 0 end as own_habit,
        -- A short burst needs one more equal entry inside the window for each of its copies. That is
        -- as likely as soon and alike together, or as the shorter runs and the player's others suggest.
        case when copies between $shortest_burst and $longest_burst
            and all_runs < greatest(5, (kind_legs - kind_twins) / 20)
        then power(greatest(
            greatest(0.1, own_soon / own_legs, kind_soon)
                * greatest((legs - copies) / (kind_legs - copies), (own_alike - copies - 1) / own_legs),
            kind_pairs / kind_legs, least(kind_triples, kind_pairs) / (kind_pairs + 1),
            own_strays / own_legs
        ), copies) else 1 end as as_burst
    from bursts left join habits using (dealing, way, band) left join alike using (dealing, delta, held)
    left join kinds using (kind, asset, delta)
)
select seq, leg, first_seq, first_leg, account, kind, asset, delta, held, stored_gap, copies,
    least(as_burst, greatest(own_habit, so_soon * same_amount)) as chance,
    greatest(own_habit, so_soon) as chance_if_chosen
from rated

-- name: unlikely
-- No twin can rank lower than after all its player's twins and one of every other player's.
select * from ($chances) as rated
join (
    select account, count(*) + count(*) over () as lowest_place from $history as twin_history where twin
    group by account
) as ranks using (account)
where chance * $entries <= $false_share * lowest_place

-- name: offending
-- A twin repeats every leg. A player who pays chooses the amount, so only its timing is a surprise.
-- It is reported if chance would give under `false_share` of the twins that are at least as
-- unlikely (Benjamini and Hochberg's rule).
with ends as (
    select seq from $twins as twin_legs union select first_seq from $twins as twin_legs
), located as (
    select seq, leg, account, entry as located_entry, $entry_key
    from movements where $recent and seq in (select seq from ends)
), whole as (
    -- Rows are found by their keys first, so that the other columns are read for those alone.
    select * from recorded_legs where $recent
        and seq in (select seq from recorded_legs semi join located using ($entry_key) where $recent)
), entries as (
    select entry, min(ref) as ref, min(seq) as seq, max(seq) as last_seq, min(time) as time,
        min(origin) as origin,
        bool_or(class = 'holder' and (delta < 0 or held > 0)) as chosen,
        min(case when not paired then related_ref end) as settles,
        array_to_string(list_sort(array_agg(
            account || ' ' || asset || ' ' || cast(delta as varchar) || ' ' || cast(held as varchar)
                || ' ' || coalesce(parcel, '')
        )), ' ') as content
    from whole left join ($releases) as releases using (seq, leg, account, asset) group by entry
), compared as (
    -- Outer joins, and a window round the test, keep this order. An optimizer that began with the
    -- entries of equal content would pair each of a busy player's with all the others.
    select copy.entry, copy.ref, copy.seq, copy.last_seq, copy.time, copy.origin,
        first.ref as first_ref, first.origin as first_origin,
        twin_legs.account, kind, asset, delta, held, stored_gap, copies, copy.chosen,
        case when copy.chosen then chance_if_chosen else chance end as chance
    from $twins as twin_legs
    left join located as here on here.seq = twin_legs.seq and here.leg = twin_legs.leg
        and here.account = twin_legs.account
    left join located as there on there.seq = first_seq and there.leg = first_leg
        and there.account = twin_legs.account
    left join entries as copy on copy.entry = here.located_entry
    left join entries as first on first.entry = there.located_entry
    qualify bool_or(
        copy.content = first.content and copy.ref <> first.ref
        and copy.settles is not distinct from first.settles
    ) over (partition by twin_legs.seq, twin_legs.leg, twin_legs.account, first_seq, first_leg)
), pairs as (
    -- A plan's entries are applied together, and each is for another op.
    select * replace (min(chance) over (partition by entry) as chance)
    from compared where not contains(ref, $repair)
    qualify row_number() over (
        partition by entry order by delta > 0 desc, abs(delta) desc, account, asset
    ) = 1
), ranked as (
    -- Another player's storm counts once, or it would lower the bar for everyone's coincidences.
    select *, count(case when nth = 1 then 1 end) over (order by chance) + nth - 1 as place
    from (
        select *, row_number() over (partition by account order by chance, seq) as nth from pairs
    ) as numbered
)
select '{ref} repeats {first_ref} {apart_seconds} later, '
        || case when delta > 0 then 'paying {account} {amount} {asset} again.'
            when delta < 0 then 'taking {amount} {asset} from {account} again.'
            else 'moving a hold on {amount} {asset} of {account} again.' end
        || ' The odds of that in ordinary play are about 1 in {odds}.' as message,
    entry, ref, first_ref, account, kind, asset, 0 as expected, delta as found, delta as excess,
    abs(case when delta = 0 then held else delta end) as amount, seq, last_seq, time,
    stored_gap / 1000 as apart_seconds, [first_origin, origin] as "rows", chosen, copies, odds,
    odds as size
from (
    -- The odds have one significant digit. The least chance, 1e-15, keeps them within a bigint, and
    -- 1.0001 keeps a rounding error from costing a power of ten its digit.
    select *, cast(round(1 / chance, -cast(floor(log10(1.0001 / chance)) as integer)) as bigint) as odds
    from (select * replace (greatest(chance, 1e-15) as chance) from ranked) as bounded
) as worded
qualify chance <= max(case when chance * $entries <= $false_share * place then chance end)
    over (partition by account)
