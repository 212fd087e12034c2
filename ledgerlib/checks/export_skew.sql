-- name: offending
select 'The balance table was exported before the journal''s last {entries} entries'
        || case when min(recorded) is null then '.' else ', and lags it by {lag_seconds}.' end
        as message,
    count(distinct entry) as entries, 0 as expected, count(distinct entry) as found, 0 as size,
    true as needs_state,
    min(seq) as seq, min(time) as time, [min_by(origin, seq), max_by(origin, seq)] as "rows",
    epoch(max(recorded)) - epoch(min(recorded)) as lag_seconds,
    (
        select array_agg([account, asset, cast(gap as varchar)])
        from (select account, asset, -sum(delta) as gap from $lagging group by account, asset) as gaps
    ) as lagging
from $lagging having count(*) > 0
