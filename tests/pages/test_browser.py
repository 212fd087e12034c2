"""Charts and text in Chromium, west of UTC and with no network."""

import nbformat
import pytest

from ledgerlib.pages import bundled, export, runner
from tests.pages.phone import PHONE, faults

AWKWARD = "$5 or $6 \\(x\\) **bold** <img src=x>"
CELL = f"""
import altair as alt, pandas as pd
from ledgerlib.charts import style
from ledgerlib.pages.blocks import show
from ledgerlib.pages.parameters import live_request

days = pd.DataFrame({{"day": pd.date_range("2026-09-01", periods=9), "faucet": 9007199254740993}})
chart = alt.Chart(style.plottable(days, "faucet")).mark_bar(size=30).encode(
    style.time_x("day"), y="faucet:Q", tooltip=[style.day_tip("day"), style.amount_tip("faucet")]
)
show(chart, {AWKWARD!r}, pd.DataFrame({{"memo": [{AWKWARD!r}]}}))
show(f"Live: {{bool(live_request())}}")
"""


@pytest.fixture(scope="module")
def out(browser, tmp_path_factory, write_notebook):
    folder = tmp_path_factory.mktemp("browser")
    notebook = write_notebook(folder / "days.ipynb", 'source = ""', CELL)
    assert runner.report(notebook, [], folder / "out", {}) == 0
    return folder / "out"


def open_offline(browser, address, allowed, **options):
    """A page that can reach only addresses under `allowed`, and the others that it asked for."""
    page = browser.new_page(timezone_id="America/Los_Angeles", **options)
    page.set_default_timeout(90_000)
    refused = []

    def refuse(route):
        refused.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(allowed), refuse)
    page.goto(address)
    return page, refused


def test_the_page_shows_its_chart_with_scripts_off(browser, out):
    address = (out / "days.html").as_uri()
    page, refused = open_offline(browser, address, address, java_script_enabled=False)
    bars = page.locator("figure .wide .mark-rect path")
    assert bars.count() == 9
    assert bars.first.bounding_box()["height"] > 100
    assert bars.first.text_content() == "Day: 1 Sep 2026\nFaucet: 9,007,199,254,740,993"
    text = page.inner_text("main")
    assert text.count(AWKWARD) == 2
    assert "Live: False" in text
    assert "import" not in text
    assert refused == []


def test_a_tap_shows_a_value_with_scripts_off(browser, out):
    address = (out / "days.html").as_uri()
    page, _ = open_offline(browser, address, address, java_script_enabled=False, **PHONE)
    shown = page.locator(".narrow p:visible")
    assert shown.count() == 0
    page.touchscreen.tap(*middle(page.locator(".narrow .mark-rect path").nth(3)))
    assert shown.all_inner_texts() == ["Day: 4 Sep 2026\nFaucet: 9,007,199,254,740,993"]
    page.touchscreen.tap(*middle(page.locator(".narrow summary")))
    assert shown.count() == 9


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("name", bundled.notebooks())
def test_every_page_reads_on_a_phone(browser, name):
    saved = nbformat.read(bundled.notebooks()[name], 4)
    page = browser.new_page(java_script_enabled=False, color_scheme="dark", **PHONE)
    page.set_content(export.notebook_page(name, saved))
    assert faults(page) == []
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 20, 20)"
    sections = page.locator("h2").count()
    assert page.locator("nav a").count() == (sections if sections > 1 else 0)
    nowhere = "links => links.filter(a => !document.getElementById(a.hash.slice(1))).length"
    assert page.locator("a[href^='#']:visible").evaluate_all(nowhere) == 0
    page.close()


def test_jupyterlab_draws_the_chart_saved_and_live(browser, lab):
    url, token = lab
    size = {"width": 1400, "height": 1400}
    page, refused = open_offline(
        browser, f"{url}lab/tree/days.ipynb?token={token}", url, viewport=size
    )
    # Until it has run a notebook itself, JupyterLab shows the saved image.
    assert page.locator(".jp-RenderedImage img").bounding_box()["width"] > 600

    page.get_by_text("| Idle").wait_for()
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    page.get_by_text("Live: True").wait_for()
    page.locator(".vega-embed canvas").hover(position={"x": 165, "y": 150})
    tooltip = page.locator("#vg-tooltip-element.visible").inner_text()
    assert "1 Sep 2026" in tooltip
    assert "9,007,199,254,740,993" in tooltip
    assert "".join(page.locator(".jp-OutputArea").all_inner_texts()).count(AWKWARD) == 2
    assert page.locator(".jp-OutputArea mjx-container").count() == 0
    assert refused == []
