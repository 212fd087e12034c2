-- name: signed_delta
delta as signed, $one_sided and against is null as lone

-- name: signed_transfer
case when "to" is null then -amount else amount end as signed,
    ("from" is null) <> ("to" is null) and against is null as lone

-- name: kind_or_prefix
coalesce(kind, nullif(regexp_extract(coalesce(ref, entry), '^([^:]+):', 1), ''), $otherwise)

-- name: kind_by_sign
case when delta < 0 then 'debit' else 'credit' end

-- name: rows
-- A row with no ref and no entry is an entry of its own. A `lone` row names only one side, and
-- `signed` is what that side gains.
select * replace (coalesce(ref, entry, $prefix || cast(name as varchar)) as ref, $kind as kind),
    $signed
from ($rows) as ordered
