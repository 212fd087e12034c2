import pytest

from tests.journals import DATA
from tests.pages.cells import Run

pytestmark = pytest.mark.spark


def test_reconcile_shows_the_same(spark):
    def page(engine):
        run = Run("reconcile", source=DATA / "vixen/faulty/csv", only="unbalanced", engine=engine)
        assert run.variables["journal"].db.local is not bool(engine)
        return run.markup

    assert page("spark") == page("") != ""


def test_economy_shows_flows_and_supply_and_says_what_it_cannot(spark):
    text = Run("economy", source=DATA / "sample/journal", engine="spark").text
    assert text.index("Closing supply") < text.index("one machine")
