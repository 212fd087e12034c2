-- name: offending
select '{ref} pays {found} {asset} from {from_account} to {to_account}, which moves it the other way.'
        as message,
    ref, coalesce("from", "to") as account, coalesce("from", 'the world') as from_account,
    coalesce("to", 'the world') as to_account, "to" as variant, asset, kind, seq, time,
    0 as expected, amount as found, [origin] as "rows", true as received,
    case when "from" is null then amount when "from" = "to" then 0 else -amount end as excess
from ($rows) as transfers where amount < 0

-- name: examined
select count(*) from ($rows) as transfers
