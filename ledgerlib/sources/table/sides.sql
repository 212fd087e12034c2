-- name: stated
select * exclude (file, "row") replace (coalesce(asset, $asset) as asset), 0 as held,
    file || ', row ' || cast("row" as varchar) as origin
from (select $columns, file, "row" from $rows) as named

-- name: assets
select distinct coalesce($of, $asset) as asset from $rows

-- name: other_assets
select distinct asset from $rows anti join $own using (asset) order by asset limit 10

-- name: names
select account, min(name) as name, coalesce(min(owner), account) as owner
from $rows where coalesce(name, owner) is not null group by account

-- name: two_players
select min(file), min("row"), max("row"), account from $rows
group by part, account having min(hash($kept)) <> max(hash($kept)) order by 1, 2 limit 1

-- name: attributes
-- Of several files that list a player, the last is taken.
select account, $kept from $rows
qualify row_number() over (partition by account order by part desc, "row" desc) = 1
