import re

import pytest

import ledgerlib
from ledgerlib import charts
from ledgerlib.drawing import phone, render
from ledgerlib.pages import bundled
from tests.journals import DATA, written
from tests.pages.cells import Run
from tests.test_studio import STUDIO

needs_studio = pytest.mark.skipif(not STUDIO.exists(), reason="../shared/studio is absent")
HEALTHY = {"source": STUDIO / "healthy", "config": STUDIO / "ledgerlib.toml"}


def test_the_sample_shows_its_levels_and_its_experiment():
    page = Run("players", price="2,000")
    assert re.search(r"In variant B, \S+ pays \S+ \(\d+%\) more gems a player than in A", page.text)
    assert "The median wallet, by level" in page.words
    assert "Who had once held 2,000 gold" in page.words


@needs_studio
def test_the_studios_dearer_repairs_are_named():
    text = Run("players", **HEALTHY).text
    assert re.findall(r"In ab_group B, (\w+) takes .*? (more|less) gold", text) == [
        ("repair", "more")
    ]


@needs_studio
def test_the_studios_dye_shop_died_and_its_double_weekend_was_no_patch():
    page = Run("economy", **HEALTHY)
    assert "The sink dye_shop died on 21 September." in page.text
    assert re.search(r"quest_reward paid .* 10 October to 11 October.* did not last", page.text)
    assert list(page.variables["shifts"]["shift"]) == ["stopped", "burst"]


def test_a_journal_with_no_times_or_columns_says_what_is_missing(tmp_path):
    source = written(tmp_path, journal="from,to,amount\nworld/loot,ann,5\nann,bob,2")
    text = Run("players", source=source).text
    for line in "Nothing is known of these", "no player has an age", "No column is known to hold":
        assert line in text


@pytest.mark.parametrize(
    "source",
    [
        {"source": DATA / "pithy/clean/csv"},
        {"source": DATA / "roblox/clean", "reducer": DATA / "roblox/reducer.py"},
    ],
)
def test_the_page_works_on_a_known_system(source):
    assert "Faucets and sinks for each player, by joined" in Run("players", **source).words


def test_a_split_frame_goes_straight_into_its_chart():
    sources, config = bundled.sample("game")
    economy = ledgerlib.load(*sources, config=config).economy
    asked = {"split": "variant", "where": {"style": "grinder"}}
    for chart in (
        charts.flows(economy.flows(by="month", **asked)),
        charts.pace(economy.supply(by="month", **asked)),
        charts.percentiles(economy.wealth_history(by="month", **asked)),
        charts.what_if.forecast(economy.forecast(days=7, **asked)),
        charts.players.progress(economy.progress(over="level", **asked)),
    ):
        svg = render.to_svg(phone.narrowed(chart._repr_mimebundle_()[render.VEGA_LITE]))
        for words in "variant: A", "variant: B", "Only where style is grinder.":
            assert words in svg
        assert int(re.findall(r' width="(\d+)', svg)[0]) < 400
