"""Running balances go by blocks of `seq` for Spark's sake. DuckDB runs the same query."""

import pytest

import ledgerlib
from ledgerlib.checks import scope
from ledgerlib.core.model import so_far
from ledgerlib.core.sql import Raw
from tests.journals import generate, saved


@pytest.mark.parametrize("from_zero", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_size_of_a_block_changes_nothing(tmp_path, seed, from_zero):
    rows, _ = generate(seed)
    for row in rows:
        row["balance"] = row["balance"] if row["seq"] % 3 else None
        row["seq"] -= 100
    db = ledgerlib.load(saved(tmp_path / "journal.csv", rows)).db
    legs, in_block = Raw(f"({scope.sql('none_skipped')})"), so_far("account, asset, block")
    query = scope.sql("replayed", rows=legs, from_zero=from_zero, so_far=in_block) + " order by seq"
    assert "100000" in query
    for size in ("1", "7", "40"):
        assert db.rows(query.replace("100000", size)) == db.rows(query)
