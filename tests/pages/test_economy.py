import re

import ipywidgets
import pandas as pd
import papermill
import pytest

import ledgerlib
from ledgerlib import InputError, charts
from ledgerlib.pages import bundled, conclusions, controls, runner
from ledgerlib.pages.blocks import without_advice
from tests.journals import DATA, written
from tests.pages.cells import Run, words

EXPORTS = {
    "vixen": {"source": DATA / "vixen/clean/csv", "asset": "stardust"},
    "an item": {"source": DATA / "vixen/clean/csv", "asset": "iron-ore", "end": "2026-09-07"},
    "pithy": {"source": DATA / "pithy/clean/csv"},
    "roblox": {
        "source": [DATA / "roblox/clean", DATA / "roblox/earlier"],
        "reducer": str(DATA / "roblox/reducer.py"),
    },
}


def test_the_sample_tells_its_story():
    players = DATA / "sample/journal/players.csv.gz"
    page = Run("economy", player="bryvek", attributes=players, group_by="style")
    lead = page.text.partition("[chart]")[0]
    story = "more gold a day since 25 July, mostly in Ember Pass and mostly as more for each player"
    assert re.search(rf"bounty has paid about [23],\d00 {story}", lead)
    assert "Prices between players rose" in lead
    assert "against the 28 days before" in lead
    assert page.words.count("25 Jul: bounty rose") >= 5
    for part in "The gold of bryvek", "grinder":
        assert part in page.words


def test_a_kind_keeps_its_colour():
    economy = ledgerlib.load(DATA / "sample/journal").economy
    seen = {}
    for asked in {}, {"end": "2026-06-03"}, {"start": "2026-08-10"}, {"asset": "potion"}:
        scale = charts.flows(economy.flows(**asked)).layer[0].encoding.color.to_dict()["scale"]
        assert len(set(scale["range"])) == len(scale["domain"])
        for kind, colour in zip(scale["domain"], scale["range"], strict=True):
            assert seen.setdefault(kind, colour) == colour


@pytest.mark.parametrize("export", EXPORTS)
def test_both_pages_work_on_every_system(export):
    pages = [Run(name, **EXPORTS[export]) for name in ("economy", "what_if")]
    assert all(str(page.variables["journal"].reading) in page.text for page in pages)
    text = " ".join(page.words for page in pages)
    assert "Closing supply" in text
    assert "at 50%" in text
    assert ("Supply of gold in each export" in text) == (export == "roblox")


@pytest.mark.parametrize(
    "rows",
    [
        "from,to,amount\nworld/loot,<b>ann,5\n<b>ann,bob,2",
        "from,to,amount\nann,bob,2",
        "from,to,amount\nworld/a,world/b,2",
        "time,from,to,amount\n2026-03-01,world/loot,<b>ann,5.5\n2026-03-01,<b>ann,world/shop,5.5",
    ],
)
def test_a_section_with_no_data_says_so(tmp_path, rows):
    source = written(tmp_path, journal=rows)
    notes = " ".join(Run(name, source=source).markup for name in ("economy", "what_if"))
    assert "there are no prices" in notes
    assert "<b>ann" not in notes
    assert "nan" not in notes.split()
    assert "Closing supply" in notes


def test_a_log_that_starts_mid_game_has_no_supply_from_zero(tmp_path):
    rows = [f"2026-03-01,p{n},-5,shop\n2026-03-02,p{n},8,loot" for n in range(30)]
    source = written(tmp_path, journal="\n".join(["time,account,delta,kind", *rows]))
    (config := tmp_path / "game.toml").write_text("[journal]\none_sided = true")
    economy, what_if = (Run(name, source=source, config=config) for name in ("economy", "what_if"))
    assert "The supply grew by 90 " in economy.text
    assert "Supply went from" not in economy.text
    assert "starts mid-game" in economy.text
    assert "starts mid-game" in what_if.text
    page = without_advice(economy.variables["journal"].reading).text
    assert "only net changes" in page
    assert "[journal]" not in page
    assert "[journal] opening" in economy.text


def test_a_frame_goes_straight_into_its_chart():
    journal = ledgerlib.load(DATA / "pithy/clean/csv")
    weekly = charts.flows(journal.economy.flows("gems", by="week"))
    assert weekly.title.text == "Faucets and sinks of gems, by week"
    assert charts.flows(journal.flows(by="week"), "gems").title.text == weekly.title.text


@pytest.mark.parametrize(("name", "parameter"), [("economy", "group_by"), ("what_if", "tax")])
def test_the_notebook_runs_unattended(tmp_path, name, parameter):
    assert parameter in papermill.inspect_notebook(str(bundled.notebooks()[name]))
    assert runner.report(name, [str(DATA / "pithy/clean/csv")], tmp_path, {"asset": "gems"}) == 0
    page = (tmp_path / f"{name}.html").read_text("utf-8")
    assert "Supply of gems" in page
    assert page.count("<figure") >= 3


def test_rules_are_read_from_text():
    page = Run("what_if", scale="bounty=0.5, repair = 200%", tax="trade=5%")
    assert "bounty at 50% and repair at 200% and a 5% tax on trade" in page.text
    with pytest.raises(InputError, match="Write it as"):
        Run("what_if", scale="bounty=0,5")


@pytest.fixture
def outputs(monkeypatch):
    """What each output shows now, as if someone were at the notebook."""
    now = {}
    monkeypatch.setattr(controls, "live_request", lambda: {"metadata": {}})
    for method in "display", "update":
        monkeypatch.setattr(controls.DisplayHandle, method, lambda at, b: now.update({at: b}))
    return now.values()


def control(blocks, name):
    for block in blocks:
        if isinstance(block, ipywidgets.Widget):
            if getattr(block, "description", None) == name:
                return block
            if found := control(getattr(block, "children", ()), name):
                return found
    return None


def test_a_control_redraws_in_place(outputs):
    page = Run("economy")
    places = len(outputs)
    control(page.shown, "asset").value = "rune"
    assert "rune: 28 days to" in words(outputs)
    control(page.shown, "player").value = "Bryvekk"
    assert "Did you mean" in words(outputs)
    assert len(outputs) == places


def test_a_slider_replays_the_history(outputs):
    Run("what_if")
    assert "gold, with bounty at 50%" in words(outputs)
    control(outputs, "scale bounty").value = 100
    assert "gold, with no change" in words(outputs)


def test_every_kind_has_a_slider_and_every_refusal_its_item(outputs):
    page = Run("what_if")
    kinds, outcome = page.variables["economy"].changeable(), page.variables["outcome"]
    assert all(control(outputs, f"scale {kind}") for kind in kinds["scaled"])
    assert all(control(outputs, f"tax {kind}") for kind in kinds["transfers"])
    assert set(outcome.refusals.query("kind == 'vendor-buy'")["item"]) == {"potion"}
    assert len(outcome.refusals) > 100
    shown = words(outputs)
    assert all(ref in shown for ref in outcome.refusals["ref"])


def test_a_failed_load_takes_down_the_old_game(outputs, tmp_path):
    page = Run("what_if")
    page.variables["source"] = str(tmp_path / "absent")
    with pytest.raises(InputError):
        page.variables["open_journal"](page.variables)
    control(page.shown, "asset").value = "rune"
    assert set(re.findall("<p>(.*?)</p>", words(outputs))) == {
        "The journal did not load. Mend that, then run all cells."
    }
    assert "Supply" not in words(outputs)
    assert "economy" not in page.variables


def test_a_solved_scale_is_shown_with_its_proof_and_the_forecast_with_its_backtest():
    page = Run("what_if", solve_for="repair", sink_ratio="0.7", days="30")
    assert re.search(r"repair at [\d.]+%.*Sinks would take back 70% ", page.text)
    assert "Supply of gold: forecast" in page.words
    assert "on average, and is used." in page.words


@pytest.mark.parametrize(
    ("index", "said"),
    [
        ([100, 98, 109, 104, 100, 102, 106], "showed no clear trend"),
        ([100, 101, 102, 103, 104, 105, 106], "rose 6%"),
        ([100, 101, 99, 100, 80, 81, 80], "fell 20%"),
    ],
)
def test_prices_move_only_by_more_than_their_noise(index, said):
    frame = pd.DataFrame({"market": "players", "index": index})
    assert list(conclusions._prices(frame)) == [f"Prices between players {said}"]
