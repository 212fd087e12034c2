"""DuckDB's optimizer may change how long an answer takes, and nothing else."""

import duckdb
import pandas as pd
import pytest

from tests.audit import delivery
from tests.audit.games import Export, generate

FULL = "ref related seq time kind"
EXPORTS = [
    Export("legs", "parquet", f"{FULL} balance owners", places=2),
    Export("transfers", "csv", "ref related time kind"),
    Export("one-sided", "archive", f"{FULL} balance"),
    Export("one-sided", "csv", "ref time kind", rows=21_000),
]


class Unoptimized:
    """A connection with the optimizer off. The pragma does not pass to a cursor by itself."""

    def __init__(self, connection):
        self.connection = connection
        connection.execute("pragma disable_optimizer")

    def cursor(self):
        return Unoptimized(self.connection.cursor()).connection

    def __getattr__(self, name):
        return getattr(self.connection, name)


def results(journal):
    economy = journal.economy
    what_if = economy.what_if(scale={"bounty": 0.35, "shop": 1.5}, tax={"gift": 0.5})
    questions = [
        *("assets", "flows", "ranking", "supply", "wealth", "wealth_history"),
        *("lorenz", "top_holders", "prices", "price_index"),
    ]
    frames = ("supply", "wealth", "kinds", "assets", "holders", "unaffordable", "refusals")
    return {
        "balances": journal.balances(),
        "balances at": journal.balances(at="2026-02-10"),
        "flows": journal.flows(by="week"),
        "history": journal.history(),
        "findings": journal.verify().to_frame(),
        "breakdown": economy.breakdown("dice"),
        "cohorts": economy.wealth(by="joined"),
        "player": economy.player("p0005"),
        **{f"economy.{name}": getattr(economy, name)() for name in questions},
        **{f"what_if.{name}": getattr(what_if, name) for name in frames},
    }


@pytest.mark.parametrize("export", EXPORTS, ids=str)
def test_results_are_the_same_without_the_optimizer(export, tmp_path, monkeypatch):
    files, owners = generate(export, seed=0)
    optimized = results(delivery.load(export, files, owners, tmp_path / "on"))

    connect, opened = duckdb.connect, []

    def connect_unoptimized(*arguments, **options):
        opened.append(Unoptimized(connect(*arguments, **options)))
        return opened[-1]

    monkeypatch.setattr(duckdb, "connect", connect_unoptimized)
    journal = delivery.load(export, files, owners, tmp_path / "off")
    assert opened, "the library no longer connects through duckdb.connect"
    for name, frame in results(journal).items():
        pd.testing.assert_frame_equal(optimized[name], frame, obj=name, rtol=1e-12)


def test_the_pragma_turns_the_optimizer_off():
    def plan(connection):
        return connection.execute("explain from range(9) where 1 = 2").fetchall()

    unoptimized = Unoptimized(duckdb.connect())
    assert plan(unoptimized) == plan(unoptimized.cursor()) != plan(duckdb.connect())
