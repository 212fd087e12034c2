-- name: best_cut
-- The latest row just before which most of the drifting holdings agreed with the stated.
with turns as (
    select replayed.seq, recorded,
        cast(abs(running - delta - gaps.balance) <= $tolerance
            and abs(set_aside - replayed.held - gaps.held) <= $tolerance as integer)
        - cast(abs(running - gaps.balance) <= $tolerance
            and abs(set_aside - gaps.held) <= $tolerance as integer) as turn
    from $replayed as replayed join $gaps as gaps on gaps.account = replayed.account and gaps.asset = replayed.asset
), agreeing as (
    select seq, recorded, sum(turn) over (order by seq desc) as holdings from turns
    where turn <> 0 and seq > $settled
)
select seq, recorded from agreeing where holdings * 3 >= (select count(*) from $gaps)
order by holdings desc, seq desc limit 1

-- name: gaps
select account, asset, gap, held_gap from $gaps as gaps

-- name: first_near
select min(seq) from recorded_legs where seq > $settled and (seq = $cut or recorded >= $earliest)

-- name: a_time_of_day
select 1 from recorded_legs where recorded <> date_trunc('day', recorded) limit 1

-- name: ends
-- The times of the newest row that the table has, and of the journal's last.
select max_by(recorded, case when not ($chosen) and recorded is not null then seq end),
    max_by(recorded, case when recorded is not null then seq end)
from recorded_legs

-- name: tail
select seq, entry, account, asset, delta, held,
    seq >= $cut and coalesce(recorded > $latest, true) as must_lag
from recorded_legs where seq >= $first and (class = 'holder' or ($states_world and not implied))

-- name: holdings_after
select count(*) from (
    select account, asset from (select * from ($tail) as tail where must_lag limit $enough) as some_rows
    group by account, asset having sum(delta) <> 0
) as holdings

-- name: lagging
select seq, entry, time, recorded, account, asset, class, delta, held, origin
from recorded_legs where $chosen

-- name: table_times
select (select max(recorded) from recorded_legs), min(written), max(written) from statements
