-- name: offending
with bad as (
    select entry, asset, sum(delta) as found from $rows where paired
    group by entry, asset having abs(sum(delta)) > $tolerance
)
select case when found > 0
        then 'The legs of {ref} sum to +{found} {asset}, so value appeared from nowhere ({account}).'
        else 'The legs of {ref} sum to {found} {asset}, so value vanished ({account}).'
    end as message,
    min_by(ref, seq) as ref, entry, asset, 0 as expected, found, min(seq) as seq,
    max(seq) as last_seq, min(time) as time, array_agg(origin) as "rows",
    array_agg(account) as accounts, count(*) as legs,
    coalesce(
        max_by(account, case when class = 'holder' then seq end), min(actor), min(account)
    ) as account
from $rows as legs join bad using (entry, asset) where paired
group by entry, asset, found

-- name: lost_halves
select '{ref} of {account} has lost its other half: the stated balance of {short_account} counts '
        || 'the {size} {asset}, and the journal does not.' as message,
    ref, entry, account, short_account, asset, 0 as expected, delta as found, abs(delta) as size,
    seq, seq as last_seq, time, [origin] as "rows", [short_account] as accounts, true as needs_state
from $halves where short_account is not null
