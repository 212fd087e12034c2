-- name: outcomes
select verdict, reason, kind, count(*) as ops from verdicts group by all order by ops desc, 1, 2, 3

-- name: errors
select kind, error, count(*) as ops, min(key) as first_key from verdicts
where error is not null group by kind, error order by ops desc

-- name: record_keys
-- Short logs with something besides applied ops come first: they are the ones worth reading.
select key from verdicts group by key
order by count(*) <= 40 desc, count(*) filter (verdict = 'refused') desc, count(*) desc, key

-- name: request_keys
select account from decided
where account is not null and account not like 'world/%' and not ($also_world) group by account
order by count(distinct n) <= 60 desc, count(distinct (verdict, reason)) desc, count(*) desc, account

-- name: record
select store, key, entry, created, revised, origin from roblox_revisions
where store || '/' || key = $key order by revised desc, export desc limit 1

-- name: requests
select n, ref, kind, decided.verdict, verdicts.reason, asset, sum(delta) as delta, sum(held) as held
from decided join verdicts using (n) where decided.account = $key group by all order by n, asset

-- name: before_requests
select asset, sum(delta) from before_requests where account = $key group by asset

-- name: spent
select n as request, coalesce(name, account) as account, replace(ref, account || '/', '') as ref,
    asset, lost, not_held
from spent left join names using (account) order by lost desc, n

-- name: differences
select ref, difference, reason, account, asset, expected as by_the_rules, found as in_the_journal
from differences

-- name: stamped
select ref as transaction, fate, key, kind, time as stamped_at
from transactions where stamped order by time, ref, key

-- name: settling
select key, state, settled from states where key in (select key from transactions where stamped)

-- name: name
select name from names where account = $key
