-- name: offending
select case when origin is null
            then 'The journal gives {account} {expected} {asset}, but the balance table has no such row.'
        when seq is null
            then 'The balance table gives {account} {found} {asset}, but the journal has no rows for it.'
        when gap > 0 then 'The balance table gives {account} {found} {asset}, {size} more than the journal''s {expected}'
        when gap < 0 then 'The balance table gives {account} {found} {asset}, {size} less than the journal''s {expected}'
        else 'The balance table has {found} {asset} of {account} on hold, but the journal has {expected}'
    end || case when origin is null or seq is null then ''
        when gap <> 0 and held_gap <> 0 then ', and its held amount is off by {held_gap}.' else '.'
    end as message,
    account, asset, gap, held_gap, abs(case when gap <> 0 then gap else held_gap end) as size,
    case when gap <> 0 then balance - gap else held - held_gap end as expected,
    case when gap <> 0 then balance else held end as found,
    case when written > $ended then 'Its row was written after the journal''s end.' end as excuse,
    case when written > $ended and $is_proof then 'warning' end as severity,
    seq, time, true as needs_state, [origin, last_origin] as "rows"
from $drift left join (
    select account, asset, seq, min(time) as time, min(legs.origin) as last_origin
    from $legs as legs semi join $drift using (account, asset, seq) group by account, asset, seq
) as last_rows using (account, asset, seq)
