-- name: account_exactly
select account from (select account from postings union all select account from statements) as known
where account = $given limit 1

-- name: account_by_name
select account, name from names where name = $given order by account limit $most

-- name: account_loosely
select account, name from names where lower(name) = lower($given)
union
select distinct account, null from movements anti join names using (account)
where $long_ids and class = 'holder' and length($given) >= 8
    and (starts_with(account, $given) or contains(account, '/' || $given))
union
select account, name from names
where length($given) >= 8 and (starts_with(account, $given) or contains(account, '/' || $given))
order by 1 limit $most

-- name: account_choices
select name from names union select account from movements

-- name: asset_exactly
select asset from (select asset from movements union all select asset from statements) as known
where asset = $given limit 1

-- name: assets
select asset from movements union select asset from statements

-- name: ref_exactly
select distinct ref from movements where $hint and ref in ($refs) order by ref

-- name: ref_loosely
with named as (
    select account || substring($given, length(name) + 1) as ref from names
    where starts_with($given, name || '/')
)
select ref, min(name) from movements left join names on names.account = movements.actor
where $hint and (
    ends_with(ref, '/' || $given) or ends_with(ref, ':' || $given) or ref in (select ref from named)
)
group by ref order by ref limit $most

-- name: ref_choices
select distinct ref from movements

-- name: nearest
-- More than `unknown` would list whole, so that it never offers a sample as all the choices.
select choice from ($choices) as choices(choice)
order by jaro_winkler_similarity(lower(choice), lower($given)) desc, choice limit 21
