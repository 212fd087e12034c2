-- name: kinds
select kind from $kinds where $is_exempt

-- name: refs
select ref from movements semi join $refs using (ref)
group by ref having bool_and(coalesce($is_exempt, false))
