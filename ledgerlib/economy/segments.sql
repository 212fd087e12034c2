-- name: people
with dated as (
    select account_id, account, holder,
        cast(min(joined) filter (holder is not null) over (partition by holder) as date) as day
    from $accounts
), known as (
    select account_id, account, day as first_day, if(holder is not null, $period, null) as cohort
    from dated
)
select known.account_id, known.first_day, known.cohort $listed
from known left join $attributes as given on given.account = known.account

-- name: labelled
(select own.*, first_day, $segment as segment, $also as also
from $rows as own left join $people using (account_id) where $chosen)

-- name: values
select distinct $value from $moves left join $people using (account_id)

-- name: keyed
(select *, $entry as entry_id, if($one_way, cast(time as date), null) as own_day from $rows)

-- name: shares
-- A faucet falls on the holders who received in its entry, and a sink on those who paid, each up
-- to their own amount. Legs of its own kind come first. The last leg takes whatever is left.
with flowed as (
    select *, row_number() over () as flow, abs(faucet + sink) as size from ($entry_flows) as netted
), parties as (
    select flowed.*, account_id, holder, abs(delta) as weight,
        sum(abs(delta)) over in_turn as running, lead(false, 1, true) over in_turn as is_last $kept
    from flowed left join $moves as m on m.entry = entry_id and m.asset = flowed.asset
    window in_turn as (
        partition by flow
        order by holder is null, (delta > 0) <> (faucet > sink), m.kind <> flowed.kind,
            abs(delta) <> size, abs(delta) desc, seq, account_id
        rows unbounded preceding
    )
), shared as (
    select *, if(is_last, size, least(running, size)) - least(coalesce(running - weight, 0), size)
        as share
    from parties
)
select time, cast(time as date) as day, asset, kind, account_id, holder,
    sign(faucet) * share as faucet, sign(sink) * share as sink $kept
from shared where share <> 0

-- name: daily
select day, asset, kind, segment, sum(faucet) as faucet, sum(sink) as sink from $shares group by all

-- name: flows
select $period as period, asset, kind, segment, sum(faucet) as faucet, sum(sink) as sink
from $daily group by all order by all

-- name: firsts
select holder, arg_min(account_id, (seq, account_id)) as account_id, min(day) as day $first
from $moves where holder is not null and kind <> 'opening' and $during group by holder
