-- name: entries
-- The whole entries of some refs, so that a transfer's other half shows beside the faulty one.
-- Rows are found by their keys first, so that the other columns are read for those alone.
with named as (
    select seq, $entry_key from movements where $hint and ref in ($refs)
), legs as (
    select * from movements where seq in (
        select seq from named
        union all select movements.seq from movements semi join named using ($entry_key)
    )
), wanted as (
    select distinct ref as wanted, entry from legs where ref in ($refs)
), numbered as (
    select wanted, legs.*, row_number() over (partition by wanted order by seq, leg) as place
    from legs join wanted on wanted.entry = legs.entry
)
select wanted as ref, time, kind, coalesce(names.name, numbered.account) as account, asset, delta,
    nullif(held, 0) as held, balance, case when implied then 'implied' else origin end as "row"
from numbered left join names on names.account = numbered.account
where place <= $most order by wanted, place
