-- name: in_order
-- By `n` where it tells all the requests apart; otherwise file by file, the oldest first.
with dated as (
    select *, min("at") over (partition by part) as file_starts,
        (select count(*) = count(distinct n) from $log) as numbered
    from $log
)
select row_number() over (order by case when numbered then n end, file_starts, part, "row") as n,
    * exclude (n, file_starts, numbered), file || ', row ' || cast("row" as varchar) as origin,
    $named
from dated

-- name: pithy_named
-- `stored_ref` is the ref of the first row that the request would write.
op as kind, ref || case op when 'transfer' then ':out' when 'reverse' then ':reverse'
    when 'capture' then ':resolve' when 'release' then ':resolve' else '' end as stored_ref

-- name: vixen_named
op_kind as kind, concat(op_account, '/', op_character, '/', op_kind, '/', op_id) as ref,
concat(op_account, '/', op_character, '/', op_kind, '/', op_id) as stored_ref

-- name: pithy_requests
select n, origin, op, "user", "to", currency, amount, ref from requests

-- name: vixen_requests
select n, origin,
    case when op_account <> '' and op_character <> '' then op_account || '/' || op_character end,
    op_kind, op_id, movements, epoch
from requests

-- name: before_requests
-- A log may start later than the journal. What came before it is the state it starts from.
with began as (
    select min_by("at", n) as time from requests
), first_asked as (
    select min(seq) as seq from $legs as legs semi join requests on requests.stored_ref = legs.ref
    where legs.time >= (select time from began)
)
select seq - (select seq from first_asked) as n, * from $legs as legs
where seq < (select seq from first_asked) and time < (select time from began)

-- name: pithy_before
-- Half a transfer, left by a purge, stands as a plain credit or debit.
with earlier as (
    select n, paired, r.* from before_requests as b join pithy_rows as r on r.id = b.seq
    where b.leg = 0
)
select n, earlier.origin,
    case when paired then 'transfer' when earlier.verb = 'transfer_in' then 'credit'
        when earlier.verb = 'transfer_out' then 'debit'
        when earlier.verb in ('credit', 'debit') and earlier.related_ref is not null then 'reverse'
        else earlier.verb end as op,
    earlier.user_id, other.user_id, earlier.currency, cast(earlier.amount as varchar),
    case when earlier.verb like 'transfer%' and not paired then earlier.ref else earlier.base end
from earlier left join pithy_rows as other on paired and other.ref = earlier.related_ref
where not (paired and earlier.verb = 'transfer_in')

-- name: vixen_before
select min(n), min(origin), min(actor), min(op_kind), min(op_id),
    cast(to_json(list({'account': account, 'asset': asset, 'delta': delta} order by seq)) as varchar),
    0
from before_requests group by entry

-- name: verdicts
select n, '' as key, ref, verdict, coalesce(reason, '') as reason, kind, "at" as time, origin
from requests join decided using (n) where leg = 0

-- name: pithy_asked
select decided.*, case when leg = 1 then ref || ':in' else stored_ref end as stored_ref, ref,
    "at" as time, origin
from decided join requests using (n)

-- name: vixen_asked
select decided.*, stored_ref, ref, "at" as time, origin from decided join requests using (n)

-- name: pithy_journal
select row_number() over (order by n, leg) as id, asked.stored_ref as ref, account as user_id,
    asset as currency,
    case when op = 'transfer' then ['transfer_out', 'transfer_in'][leg + 1]
        when op <> 'reverse' then op when delta > 0 then 'credit' else 'debit' end as kind,
    abs(case when op in ('hold', 'release') then held else delta end) as amount,
    case when op = 'transfer' then asked.ref || [':in', ':out'][leg + 1]
        when op in ('capture', 'release', 'reverse') then asked.ref end as related_ref,
    memo, time as created_at, part, asked.origin as file, export, "row"
from asked join requests using (n) where verdict = 'applied'

-- name: vixen_journal
select row_number() over (order by n, leg) as sequence, op_account, op_character, op_kind, op_id,
    account, asset, delta, cast(null as integer) as balance, "at", "at" as recorded, detail, part,
    origin as file, export, "row"
from decided join requests using (n) where verdict = 'applied'

-- name: vixen_legs
-- Each key applied once, so it names its entry even where the log has no times.
select * exclude (balance) replace (ref as entry) from ($legs) as journal

-- name: spent
-- What each holder would have gained (or paid, if negative) had the ref been a fresh one.
-- That is nothing, if the request would then have been refused.
with lost as (
    select n, ref, account, asset, sum(if(refusal is null, delta, 0)) as lost,
        sum(if(refusal is null, held, 0)) as not_held, min(time) as time, min(origin) as origin,
        min(refusal) as refusal
    from asked where reason = 'spent' and not ($also_world) group by n, ref, account, asset
)
select * from lost order by n, account, asset

-- name: spent_findings
select '{ref} was reused for another movement, which silently did nothing: {account} '
        || case when refusal is not null then 'lost nothing, as a fresh ref would have been refused.'
            when lost > 0 then 'never got {size} {asset}.'
            when lost < 0 then 'never paid {size} {asset}.'
            else 'never had {size} {asset} held.' end as message,
    'Give each movement a ref of its own, then make up what was lost.' as next_step,
    'warning' as severity, 'spent' as variant, ref, account, asset, lost as expected, 0 as found,
    abs(case when lost = 0 then not_held else lost end) as size, time, [origin] as "rows",
    least(-lost, 0) as excess, true as received
from spent qualify row_number() over (partition by n order by lost > 0 desc, abs(lost) desc, account) = 1

-- name: pithy_written
select * from $legs as legs where not implied

-- name: vixen_written
select *, 0 as held from $legs as legs

-- name: differences
-- One row for each ref on which the rules and the journal disagree, told by its largest gap.
with written as (
    select * from ($rows) as own anti join before_requests using (seq)
    qualify entry = min_by(entry, seq) over (partition by ref)
), journal as (
    select ref, account, asset, sum(delta) as delta, sum(greatest(held, 0)) as held, min(seq) as seq,
        min(time) as time, min(origin) as origin
    from written group by ref, account, asset
), rules as (
    select stored_ref as ref, account, asset, sum(delta) as delta, sum(greatest(held, 0)) as held,
        min(time) as time, min(origin) as origin
    from asked where verdict = 'applied' group by stored_ref, account, asset
), sides as (
    select ref, account, asset, coalesce(rules.delta + rules.held, 0) as expected,
        coalesce(journal.delta + journal.held, 0) as found, seq,
        coalesce(rules.time, journal.time) as time, [rules.origin, journal.origin] as origins,
        count(rules.origin) over (partition by ref) > 0 as applied,
        count(journal.origin) over (partition by ref) > 0 as present,
        rules.delta is distinct from journal.delta or rules.held is distinct from journal.held
            as differs
    from rules full join journal using (ref, account, asset)
), refusals as (
    select stored_ref as ref, max_by(coalesce(reason, verdict), n) as reason,
        max_by(origin, n) as origin
    from asked where verdict <> 'applied' group by stored_ref
), ends as (
    select (select max(time) from $legs as legs) as journal_ends,
        (select max(seq) from sides where applied) as log_ends
), named as (
    select ref, case when applied and present then 'altered'
            when not present and time > journal_ends then 'later'
            when not present and $purges and account not in (select account from $legs as legs) then 'purged'
            when not present then 'absent'
            when reason is not null then 'refused'
            when seq < log_ends then 'unasked' end as difference,
        reason, account, asset, expected, found, seq, time, origins || [origin] as origins
    from sides left join refusals using (ref) cross join ends where differs
    qualify row_number() over (
        partition by ref order by $also_world, abs(found - expected) desc, account, asset
    ) = 1
)
select * from named where difference is not null order by time, ref

-- name: different
-- Requests after the journal's end make one finding, and so do those of one purged user.
with checked as (
    select *, case when difference = 'later' then 'export-skew'
            when difference = 'purged' then 'missing-partner'
            when difference = 'altered' then 'rewritten-history'
            when difference = 'refused' and reason = 'superseded' then 'stale-epoch'
            else 'missing-link' end as check_name,
        case difference when 'later' then '' when 'purged' then account else ref end as subject
    from differences
)
select case difference
        when 'later' then 'The log runs past the end of the journal, which lacks {refs_lacking} of its refs.'
        when 'purged' then 'The journal has none of the {refs_lacking} rows asked for {account}, as after a purge.'
        when 'altered' then '{ref} was asked for {expected} {asset} for {account}, but the journal has {found}.'
        when 'absent' then '{ref} applies by the rules ({expected} {asset} for {account}), but is not in the journal.'
        when 'refused' then '{ref} is in the journal ({found} {asset} for {account}), though the rules refuse it: {reason}.'
        else '{ref} is in the journal ({found} {asset} for {account}), but no request asked for it.'
    end as message,
    difference as variant, count(*) over (partition by difference, subject) as refs_lacking,
    ref, reason, account, asset, expected, found, seq, time, origins as "rows"
from checked where check_name = $check
qualify row_number() over (partition by difference, subject order by time, ref) = 1

-- name: request_keys
select account from decided
where account is not null and account not like 'world/%' and not ($also_world) group by account
order by count(distinct n) <= 60 desc, count(distinct (verdict, reason)) desc, count(*) desc, account

-- name: steps
select n, ref, kind, decided.verdict, verdicts.reason, asset, sum(delta) as delta, sum(held) as held
from decided join verdicts using (n) where decided.account = $key group by all order by n, asset

-- name: balances_before
select asset, sum(delta), sum(held) from movements semi join before_requests using (seq)
where account = $key group by asset
