import ipywidgets
import papermill
import pytest

import ledgerlib
from ledgerlib import InputError, charts
from ledgerlib.pages import bundled, controls, runner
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
    text = Run("economy", player="bryvek", attributes=players, group_by="style").words
    for part in "turned most on 2026-07-25", "Ember Pass", "The gold of bryvek", "grinder":
        assert part in text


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
    assert "The net change in supply was +90." in economy.text
    assert "Supply went from" not in economy.text
    assert "starts mid-game" in economy.text
    assert "starts mid-game" in what_if.text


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
    widgets = [block for block in blocks if isinstance(block, ipywidgets.Widget)]
    every = [each for widget in widgets for each in getattr(widget, "children", [widget])]
    return next(each for each in every if each.description == name)


def test_a_control_redraws_in_place(outputs):
    page = Run("economy")
    places = len(outputs)
    control(page.shown, "asset").value = "rune"
    assert "rune, 2026-06-01" in words(outputs)
    control(page.shown, "player").value = "Bryvekk"
    assert "Did you mean" in words(outputs)
    assert len(outputs) == places


def test_a_slider_replays_the_history(outputs):
    Run("what_if")
    assert "gold, with bounty at 50%" in words(outputs)
    control(outputs, "scale bounty").value = 1
    assert "gold, with no change" in words(outputs)
