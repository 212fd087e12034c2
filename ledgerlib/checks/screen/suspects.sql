-- name: telling_rows
select legs.*, cast(skipped * $unit as $amount) as skipped,
    cast(skipped_held * $unit as $amount) as skipped_held
from $rows as legs join $telling as telling on telling.key = $holding and telling.seq = legs.seq
