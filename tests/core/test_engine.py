"""DuckDB's planner once lost rows on these shapes, each of which reads one join twice."""

import pytest

import ledgerlib
from tests.journals import saved, written


def totals(journal):
    return {row.kind: (row.faucet, row.sink) for row in journal.flows("all").itertuples()}


@pytest.mark.parametrize("rows", [100, 10_001])
def test_a_kind_that_is_both_a_faucet_and_a_sink_is_kept(rows, tmp_path):
    log = [
        {"ref": f"q{n}", "account": f"p{n % 7}", "delta": 100, "kind": "quest"} for n in range(rows)
    ]
    log.append({"ref": "fine", "account": "p1", "delta": -5, "kind": "quest"})
    config = {"journal": {"one_sided": True}}
    journal = ledgerlib.load(saved(tmp_path / "log.csv", log), config=config)
    assert totals(journal) == {"quest": (100 * rows, 5)}
    assert journal.economy.breakdown("quest")["net"].tolist() == [100 * rows - 5]


def test_a_refund_counts_against_the_sink_that_it_reverses(tmp_path):
    log = """
        ref,time,from,to,amount,kind,related_ref
        g1,2026-03-01 10:00:00,world/round,kit,800,round,
        p1,2026-03-01 10:01:00,kit,world/shop,650,buy,
        r1,2026-03-01 10:02:00,world/shop,kit,650,refund,p1
    """
    assert totals(ledgerlib.load(written(tmp_path, log=log))) == {"round": (800, 0), "buy": (0, 0)}
