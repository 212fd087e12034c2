import json
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import ledgerlib
from ledgerlib import charts
from ledgerlib.core.errors import InputError
from ledgerlib.drawing import render
from ledgerlib.pages import bundled, runner
from tests.pages.cells import Run

DATA = Path(__file__).parents[2] / "data"
FAULTY = str(DATA / "vixen" / "faulty" / "csv")
LEGS = [
    ("r1", "world/quest", -100),
    ("r1", "ann", 100),
    ("r2", "ann", -30),
    ("r2", "world/shop", 30),
]


@pytest.fixture
def export(tmp_path):
    def export(legs):
        frame = pd.DataFrame(legs, columns=["ref", "account", "delta"])
        frame.assign(asset="gold", kind=frame["ref"]).to_csv(tmp_path / "journal.csv", index=False)
        return tmp_path / "journal.csv"

    return export


def test_report_exits_as_verify_does_and_a_refusal_leaves_nothing_current(tmp_path, capsys):
    assert runner.report("reconcile", [FAULTY], tmp_path, {"require": "balance-drift"}) == 1
    assert f"The report is in {tmp_path / 'reconcile.html'}" in capsys.readouterr().err
    expected = ledgerlib.load(FAULTY).verify()
    assert json.loads((tmp_path / "findings.json").read_text()) == json.loads(expected.to_json())
    page = BeautifulSoup((tmp_path / "reconcile.html").read_text(encoding="utf-8"), "html.parser")
    assert page.text.index("Failed") < page.text.index("What was checked")
    assert all(finding.message in page.text for finding, _ in expected.causes()[:3])
    assert (tmp_path / "summary.md").read_text("utf-8").startswith(f"**{expected.headline}**")
    assert page.select("figure svg")
    assert not page.select("script, link")

    with pytest.raises(InputError, match="no-such-export"):
        runner.report("reconcile", [str(tmp_path / "no-such-export")], tmp_path, {})
    assert not (tmp_path / "findings.json").exists()
    assert "COULD NOT RUN" in (tmp_path / "summary.md").read_text("utf-8")
    for name in ("reconcile.html", "reconcile.ipynb"):
        assert "Failed: the ledger" not in (tmp_path / name).read_text(encoding="utf-8")


def test_a_clean_export_passes(tmp_path):
    assert runner.report("reconcile", [str(DATA / "vixen/clean/parquet")], tmp_path, {}) == 0
    assert "Passed" in (tmp_path / "reconcile.html").read_text(encoding="utf-8")


def test_plain_papermill_fails_last_with_the_worst_causes(tmp_path):
    output = tmp_path / "tonight.ipynb"
    command = [sys.executable, "-m", "papermill", bundled.notebooks()["reconcile"], output]
    done = subprocess.run([*command, "-p", "source", FAULTY], capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    ending = done.stderr[done.stderr.rindex("FAIL: ") :].strip().splitlines()
    assert re.match(r"FAIL: \d+ errors from \d+ causes", ending[0])
    assert "crown-of-ash" in ending[1]
    assert sum(line.startswith("   Next: ") for line in ending) == 3
    assert ending[-1] == f"The report is in {output}"
    *_, flows, last = (c for c in nbformat.read(output, 4).cells if c.cell_type == "code")
    assert {"image/png", render.VEGA_LITE} <= set(flows.outputs[0].data)
    assert last.outputs[0].ename == "LedgerFailed"


def test_a_finding_shows_its_postings_as_text(export):
    source = export([*LEGS, ("<i>r3", "<b>bo", 1200), ("<i>r3", "ann", -7)])
    text = Run("reconcile", source=source).text
    assert "<i>r3 sum to +1,193" in text
    assert "<b>bo 1,200 gold" in text
    assert "ann -7 gold" in text


def test_a_healthy_journal_says_so_and_shows_its_flows(export):
    page = Run("reconcile", source=export(LEGS))
    assert not page.failure
    for words in "Passed: the ledger adds up", "Read 4 rows from 1 file", "0 errors":
        assert words in page.text
    assert page.text.endswith("gold 100 30 70")


def test_skipped_checks_give_their_reason_and_never_read_as_a_pass(export):
    page = Run("reconcile", source=export(LEGS), only="bad-hold")
    assert "Nothing could be checked" in page.text
    assert page.variables["report"].checks[0].reason in page.text


def test_an_archive_tells_new_from_standing_acknowledged_and_resolved(tmp_path):
    def night(*rows):
        columns = ["seq", "time", "ref", "account", "delta"]
        pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "journal.csv", index=False)
        return Run("reconcile", source=tmp_path / "journal.csv", archive=tmp_path / "archive")

    first = night(
        (1, "2026-09-01 10:00", "known", "ann", 1),
        (2, "2026-09-01 11:00", "old", "ann", 2),
        (3, "2026-09-01 12:00", "mended", "ann", 3),
        # If most entries failed they would be one cause, a fault of set-up.
        *((900 + 2 * n, "2026-09-02 10:00", f"fine{n}", "ann", 4 + n) for n in range(3)),
        *((901 + 2 * n, "2026-09-02 10:00", f"fine{n}", "world/quest", -4 - n) for n in range(3)),
    )
    known = next(each for each in first.variables["report"].findings if each.ref == "known")
    ledgerlib.acknowledge(known.id, "a <test> grant", archive=tmp_path / "archive")
    second = night(
        (4, "2026-09-01 12:00", "mended", "world/quest", -3),
        (906, "2026-09-03 10:00", "fresh", "ann", 5),
        (1900, "2026-09-03 20:00", "last", "ann", 4),
        (1901, "2026-09-03 20:00", "last", "world/quest", -4),
    )
    order = (
        "new.* fresh .*standing.* old .*Acknowledged.* known .*a <test> grant.*Resolved.* mended "
    )
    assert re.search(order + r".*restated.*2026-09-01.*(\[chart\] ){2}", second.text)
    assert "2 errors from 2 causes, 0 warnings, 1 acknowledged" in second.text
    charted = second.charts[0].data
    assert charted[charted["what"] == "errors"]["value"].iloc[-1] == 2
    assert re.findall(r"legs of (\w+)", second.failure) == ["fresh", "old"]


@pytest.mark.parametrize("name", bundled.notebooks())
def test_a_bundled_notebook_is_saved_small_with_its_outputs(name):
    path = bundled.notebooks()[name]
    assert path.stat().st_size < 1_000_000
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert cells[0].metadata.tags == ["parameters"]
    outputs = [output for cell in cells for output in cell.outputs]
    assert {output.output_type for output in outputs} <= {"display_data", "execute_result"}
    charts = [output.data for output in outputs if render.VEGA_LITE in output.data]
    assert outputs
    assert str(DATA.parent) not in path.read_text("utf-8")
    assert all("image/png" in chart for chart in charts)


def test_a_faucet_that_was_wholly_reversed_is_still_drawn():
    ledger = ledgerlib.Ledger()
    ledger.credit("ann", "gold", 5, "grant:1")
    ledger.reverse("grant:1", "undo:1")
    chart = charts.ranking(ledger.journal().flows(by="all"))
    assert ">grant<" in render.to_svg(chart._repr_mimebundle_()[render.VEGA_LITE])
