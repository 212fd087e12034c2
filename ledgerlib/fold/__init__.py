"""State = fold(snapshot, ops): decide each op as the real ledgers do."""
