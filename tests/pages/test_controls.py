"""The controls, key by key, in a live JupyterLab."""

import pytest

from ledgerlib.pages.choices import exported
from tests.journals import DATA
from tests.pages.cells import Run
from tests.pages.test_browser import open_offline

LOAD = """
from ledgerlib.pages.blocks import show
from ledgerlib.pages.controls import Controls
from ledgerlib.pages.parameters import open_journal
from ledgerlib.pages.what_if import rules

economy = open_journal(globals()).economy
"""
CONTROLS = """
controls, scale = Controls(globals()), rules(scale)
show(controls.day("start", economy.days()), controls.rates("scale", ["bounty"]))
show(controls.text("player", []), controls.export("what_if"))

@controls.cell
def chosen(start, scale, player):
    name = economy.player(player).attrs["name"]
    return f"Chosen: {economy.days(start)[0]} {scale.get('bounty')} {name}."
"""
FAILS_WHEN_RUN_AGAIN = """
if "has_run" in globals():
    source = "absent"
    open_journal(globals())
has_run = True
"""


@pytest.fixture
def out(tmp_path, write_notebook):
    (folder := tmp_path / "game").mkdir()
    parameters = f"source = {str(DATA / 'sample/journal')!r}\nconfig = start = scale = player = ''"
    write_notebook(folder / "mine.ipynb", parameters, LOAD, CONTROLS, FAILS_WHEN_RUN_AGAIN)
    return folder


def test_what_is_typed_is_what_is_chosen(browser, lab, out):
    url, token = lab
    size = {"viewport": {"width": 1400, "height": 1600}, "locale": "en-US"}
    page, _ = open_offline(browser, f"{url}lab/tree/mine.ipynb?token={token}", url, **size)
    page.get_by_text("| Idle").wait_for()
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    output = page.locator(".jp-OutputArea")

    def type_in(box, keys, expected):
        box.click(click_count=3, position={"x": 12, "y": 12})
        page.keyboard.type(keys, delay=150)
        output.get_by_text(expected).wait_for()

    output.get_by_text("Chosen: 2026-06-01 None").wait_for()
    day = page.locator(".widget-datepicker input")
    type_in(day, "07252026", "Chosen: 2026-07-25")
    type_in(day, "08032026", "Chosen: 2026-08-03")
    percent, player = (page.locator(".widget-text input").nth(at) for at in range(2))
    for keys, meant in ("5%", "5%"), ("50%", "50%"), ("450", "450%"), ("12.5 %", "12.5%"):
        type_in(percent, f"{keys}\n", f"2026-08-03 {meant} ")
    type_in(percent, "lots\n", "2026-08-03 12.5% ")
    page.wait_for_function("box => box.value == '12.5%'", arg=percent.element_handle())
    printed = output.get_by_text("Chosen:").inner_text().partition("% ")[2].partition(" (")[0]
    type_in(player, f"{printed}\n", f"12.5% {printed}.")

    page.get_by_role("button", name="Export this page").click()
    output.get_by_text("To make it again").wait_for()
    written = (out / "report/mine.html").read_text("utf-8")
    assert f"Chosen: 2026-08-03 12.5% {printed}." in written

    page.locator(".jp-Cell .jp-InputPrompt").last.click()
    page.keyboard.press("Control+Enter")
    output.get_by_text("The journal did not load").wait_for()
    assert output.get_by_text("Chosen:").count() == 0


def test_a_case_on_the_sample_exports_the_player_that_was_chosen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = Run("forensics", account="Kesith").variables
    assert "To make it again" in exported("forensics", variables, "journal").markup
    page = (tmp_path / "report/forensics.html").read_text("utf-8")
    assert "The largest change was 1,707 from Halvek" in page
