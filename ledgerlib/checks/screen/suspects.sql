-- name: relevant_rows
select legs.*, cast(skipped * $unit as $amount) as skipped,
    cast(skipped_held * $unit as $amount) as skipped_held
from $rows as legs join $relevant as relevant on relevant.key = $holding and relevant.seq = legs.seq
