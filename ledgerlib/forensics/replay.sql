-- name: outcomes
select verdict, reason, kind, count(*) as ops from verdicts group by all order by ops desc, 1, 2, 3

-- name: errors
select kind, error, count(*) as ops, min(key) as first_key from verdicts
where error is not null group by kind, error order by ops desc

-- name: spent
select n as request, coalesce(name, account) as account, replace(ref, account || '/', '') as ref,
    asset, lost, not_held, refusal as refused_anyway
from spent left join names using (account) order by refusal is not null, lost desc, n

-- name: differences
select ref, difference, reason, account, asset, expected as by_the_rules, found as in_the_journal
from differences

-- name: stamped
select ref as transaction, fate, key, kind, time as stamped_at
from transactions where stamped order by time, ref, key

-- name: settling
select key, state, settled from states where key in (select key from transactions where stamped)
