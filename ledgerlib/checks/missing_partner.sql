-- name: offending
select case when delta > 0 then '{account} received {size} {asset} under {ref}'
        else '{account} sent {size} {asset} under {ref}' end
        || ', but the other half is gone, as after a purge.' as message,
    ref, account, asset, 0 as expected, delta as found, abs(delta) as size, seq, time,
    [origin] as "rows"
from $halves where short_account is null

-- name: examined
select count(distinct entry) from $halves

-- name: purged
select distinct 'A later export has none of the earlier rows of {account}, as after a purge.' as message,
    account
from ($purges) as purges
