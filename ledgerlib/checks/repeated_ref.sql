-- name: offending
-- A purge frees its holder's refs for later entries.
with unfreed as (
    select * from $rows where entry not in (
        select purged.entry from $purged as purged join $rows as later
            on later.ref = purged.ref and later.seq > purged.last_seq and later.entry <> purged.entry
    )
), applications as (
    select ref, entry, min(seq) as seq from unfreed group by ref, entry
), repeated as (
    select ref, count(*) as found, min_by(entry, seq) as first_entry
    from (select *, count(*) over (partition by ref) as times from applications) as counted
    where times > 1 group by ref
), legs as (
    select * from unfreed as legs join repeated using (ref)
), per_entry as (
    select ref, found, entry, account, asset, delta, held, count(*) as times
    from legs group by ref, found, entry, account, asset, delta, held
), per_leg as (
    select ref, count(*) = found and min(times) = max(times) as in_each
    from per_entry group by ref, found, account, asset, delta, held
), content as (
    select ref, bool_and(in_each) as same from per_leg group by ref
), effects as (
    select ref, account, asset, sum(delta) as excess, row_number() over (
        partition by ref
        order by min(class) = 'holder' desc, sum(delta) > 0 desc, abs(sum(delta)) desc, account, asset
    ) as place
    from legs where entry <> first_entry group by ref, account, asset
), spans as (
    select ref, found, min(case when entry <> first_entry then seq end) as seq, max(time) as time,
        epoch(max(recorded)) - epoch(min(recorded)) as apart_seconds, array_agg(origin) as "rows",
        array_agg(account) as accounts, count(*) as legs, min(seq) as first_seq
    from legs group by ref, found
)
select '{ref} was applied ' || case when found = 2 then 'twice' else '{found} times' end
        || case when same then ' with the same content' else ' with different content' end
        || case when apart_seconds > 0 then ', {apart_seconds} apart' else '' end
        || case when excess > 0 then ', paying {account} {size} {asset} too much.'
            when excess < 0 then ', taking {size} {asset} too much from {account}.'
            else ', for {account}.' end as message,
    1 as expected, abs(excess) as size, spans.*, account, asset, excess
from spans join content using (ref) join effects using (ref) where place = 1
