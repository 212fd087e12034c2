import altair as alt
import ipywidgets
import papermill
import pytest

from ledgerlib import InputError
from ledgerlib.core.markup import Html
from ledgerlib.pages import blocks, board, bundled, economy, runner, what_if
from tests.journals import DATA, written

SECTIONS = {
    economy: "headline flows breakdown patch supply pace wealth holders player prices assets",
    what_if: "rules supply wealth refusals",
}
EXPORTS = {
    "vixen": {"source": DATA / "vixen/clean/csv", "asset": "stardust"},
    "an item": {"source": DATA / "vixen/clean/csv", "asset": "iron-ore", "end": "2026-09-07"},
    "pithy": {"source": DATA / "pithy/clean/csv"},
    "roblox": {
        "source": [DATA / "roblox/clean", DATA / "roblox/earlier"],
        "reducer": str(DATA / "roblox/reducer.py"),
    },
}


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(blocks, "display", outputs.append)
    return outputs


def run(module, **parameters):
    page = module.Page(parameters)
    for section in SECTIONS[module].split():
        getattr(page, section)()
    return page


def words(outputs):
    """The text of every note and table, and the specification of every chart."""
    return " ".join(
        block.to_json() if isinstance(block, alt.TopLevelMixin) else getattr(block, "markup", "")
        for block in outputs
    )


def test_the_sample_tells_its_story(shown):
    run(
        economy,
        player="bryvek",
        attributes=DATA / "sample/journal/players.csv.gz",
        group_by="style",
    )
    text = words(shown)
    for part in "turned most on 2026-07-25", "Ember Pass", "The gold of bryvek", "grinder":
        assert part in text


@pytest.mark.parametrize("export", EXPORTS)
def test_both_pages_work_on_every_system(shown, export):
    run(economy, **EXPORTS[export])
    run(what_if, **EXPORTS[export])
    text = words(shown)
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
def test_a_section_with_no_data_says_so(shown, tmp_path, rows):
    for module in SECTIONS:
        run(module, source=written(tmp_path, journal=rows))
    notes = words(block for block in shown if isinstance(block, Html))
    assert "there are no prices" in notes
    assert "<b>ann" not in notes
    assert "nan" not in notes.split()
    assert "Closing supply" in words(shown)


@pytest.mark.parametrize(("name", "parameter"), [("economy", "group_by"), ("what_if", "tax")])
def test_the_notebook_runs_unattended(tmp_path, name, parameter):
    assert parameter in papermill.inspect_notebook(str(bundled.notebooks()[name]))
    assert runner.report(name, [str(DATA / "pithy/clean/csv")], tmp_path, {"asset": "gems"}) == 0
    page = (tmp_path / f"{name}.html").read_text("utf-8")
    assert "Supply of gems" in page
    assert page.count("<figure") >= 3


def test_rules_are_read_from_text(shown):
    run(what_if, scale="bounty=0.5, repair = 200%", tax="trade=5%")
    assert "bounty at 50% and repair at 200% and a 5% tax on trade" in words(shown)
    with pytest.raises(InputError, match="Write it as"):
        what_if.Page({"scale": "bounty=0,5"})


def test_a_control_redraws_in_place(shown, monkeypatch):
    outputs = {}
    monkeypatch.setattr(board, "is_live", lambda: True)
    for method in "display", "update":
        monkeypatch.setattr(board.DisplayHandle, method, lambda at, b: outputs.update({at: b}))

    def control(choice):
        boxes = [block for block in shown if isinstance(block, ipywidgets.Box)]
        return next(each for box in boxes for each in box.children if each.choice == choice)

    page = economy.Page({})
    page.headline()
    page.player()
    places = len(outputs)
    control("asset").value = "rune"
    assert "rune, 2026-06-01" in words(outputs.values())
    control("player").value = "Bryvekk"
    assert "Did you mean" in words(outputs.values())
    assert len(outputs) == places

    what_if.Page({}).rules()
    control("scale:bounty").value = 1
    assert "gold, with no change" in words(outputs.values())
