-- name: new_by_number
(select * from recorded_legs where seq >= $low and seq in (select $number from $rows))

-- name: new_by_origin
-- The legs of openings and purges name no file and row.
(select * from recorded_legs where contains(origin, ', ') and not regexp_matches(origin, '^run \d+: '))

-- name: no_legs
(select * from recorded_legs where false)

-- name: with_openings
(
    select * from $new
    union all
    select * from recorded_legs semi join $added using (account, asset) where kind is null
)

-- name: holders
select distinct account, cast($time as timestamp) as time from $openings where amount <> 0

-- name: no_openings
(select '' as account, 0 as amount where false)

-- name: version_1_purges
select account, count(*) from $vanished where purged group by account
