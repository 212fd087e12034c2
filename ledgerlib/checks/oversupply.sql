-- name: examined
select count(*) from (
    select asset from movements where $capped union select asset from statements where $capped
) as assets

-- name: offending
-- Only holdings above zero count, or an item claimed twice would hide behind its escrow's debt.
with moves as (
    select asset, account, entry, sum(delta) as delta, max(seq) as seq, min(ref) as ref,
        min(time) as time, min(origin) as origin
    from postings where $capped and class in ('holder', 'escrow') group by asset, account, entry
), ordered as (
    select *, max(seq) over (partition by asset, entry) as done from moves
), levels as (
    select *, sum(delta) over (
        partition by asset, account order by done, entry rows unbounded preceding
    ) as level
    from ordered
), supplies as (
    select *, sum(greatest(level, 0) - greatest(level - delta, 0)) over (
        partition by asset order by done, entry
    ) as supply
    from levels
), passed as (
    select asset, max(supply) as peak, min(done) as first_done
    from supplies where supply - $tolerance > $cap group by asset
), journalled as (
    select asset, peak, max(seq) as seq, max_by(ref, seq) as ref, max_by(time, seq) as time,
        min(account) as last_account, array_agg(origin) as origins
    from levels join passed using (asset) where done = first_done and delta > 0 group by asset, peak
), stated as (
    select asset, sum(balance) as total, count(*) as owners, min(account) as one_account,
        max(account) as other_account, array_agg(origin) as origins
    from (
        select asset, account, max(balance) as balance, min(origin) as origin from statements
        where $capped and class in ('holder', 'escrow') and balance > 0 group by asset, account
    ) as holdings
    group by asset having sum(balance) - $tolerance > $cap
)
select case when peak is not null
            then 'The supply of {asset} passed its cap of {expected} when {ref} paid {last_account}, '
                || 'and reached {found}.'
        else 'The balance table has {found} {asset}, over its cap of {expected}, though the journal '
            || 'stays within it. '
            || case owners when 1 then '{one_account} has them all.'
                when 2 then 'Its owners are {one_account} and {other_account}.'
                else 'It has {owners} owners.' end
    end as message,
    asset, ref, '' as id_ref, last_account, $cap as expected, seq, time, owners, one_account,
    other_account, greatest(coalesce(peak, 0), coalesce(total, 0)) as found,
    coalesce(journalled.origins, stated.origins) as "rows"
from journalled full join stated using (asset)
