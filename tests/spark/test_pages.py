import pytest

from ledgerlib.core.markup import Html
from ledgerlib.pages import blocks, economy, reconcile
from tests.journals import DATA
from tests.pages.test_economy import words

pytestmark = pytest.mark.spark


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(blocks, "display", outputs.append)
    return outputs


def test_reconcile_shows_the_same(spark, shown):
    def page(engine):
        shown.clear()
        given = dict.fromkeys(["config", "reducer", "require", "strict", "archive", "complete"], "")
        given |= {"source": str(DATA / "vixen/faulty/csv"), "only": "unbalanced"}
        report = reconcile.run(given | {"findings_file": "", "engine": engine})
        for section in (reconcile.verdict, reconcile.checks, reconcile.findings, reconcile.flows):
            section(report)
        assert report.journal.db.local is not bool(engine)
        return [block.markup for block in shown if isinstance(block, Html)]

    assert page("spark") == page("") != []


def test_economy_shows_flows_and_supply_and_says_what_it_cannot(spark, shown):
    page = economy.Page({"source": str(DATA / "sample/journal"), "engine": "spark"})
    for section in (page.headline, page.flows, page.breakdown, page.patch, page.supply, page.pace):
        section()
    assert "Closing supply" in words(shown)
    assert "one machine" not in words(shown)
    for section in (page.wealth, page.holders, page.player, page.prices):
        section()
    assert "one machine" in words(shown)
