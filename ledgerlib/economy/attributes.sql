-- name: groups
-- A row may name a character's account, its owner or its name, in that order of precedence.
with given as (
    select $key as id, nullif(trim(cast($column as varchar)), '') as label from $rows
), known as (
    select account, unnest([account, owner, name]) as id, unnest([1, 2, 3]) as precedence
    from $accounts where holder is not null
)
select account, min(label) as label, max(label) as other_label, min(id) as id
from (
    select * from known join given using (id) where label is not null
    qualify precedence = min(precedence) over (partition by account)
) as matched
group by account

-- name: matches
-- How many of a column's values name somebody, and how many of those are more than a number.
select count(*), count(*) filter (not regexp_full_match(id, '[0-9]+'))
from (select cast($column as varchar) as id from $rows) as given
where id in (select unnest([account, owner, name]) from $accounts where holder is not null)
