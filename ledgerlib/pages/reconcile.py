"""The sections of the `reconcile` notebook."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

import ledgerlib
from ledgerlib.charts import reconcile as charts
from ledgerlib.charts.economy import ranking
from ledgerlib.checks import html, summary
from ledgerlib.checks.findings import Cause
from ledgerlib.checks.report import Report
from ledgerlib.checks.summary import worst
from ledgerlib.core.errors import InputError
from ledgerlib.core.markup import Html, heading, table
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import count, printable
from ledgerlib.economy.flows import flows as flows_query
from ledgerlib.pages.blocks import show
from ledgerlib.pages.bundled import SAMPLE
from ledgerlib.pages.handover import PAGE_VARIABLE, LedgerFailed, remove, replace
from ledgerlib.pages.parameters import (
    is_live,
    is_on,
    papermill_options,
    read_parameters,
    sources,
)

sql = Queries(__file__)

_POSTINGS = 12


def run(given: dict[str, Any]) -> Report:
    """Verify what the notebook's parameters name, and write `findings_file` if it is set."""
    # First of all, so that no later failure leaves an earlier night's findings looking current.
    if given["findings_file"]:
        remove(Path(str(given["findings_file"])))
    read_parameters(given)
    options = {name: given[name] for name in ("only", "require")}
    options["strict"] = is_on("strict", given["strict"])
    complete = is_on("complete", given["complete"])
    options |= {name: given[name] or None for name in ("archive", "config", "reducer", "engine")}
    if given["archive"] and not sources(given["source"]):
        raise InputError("Set `source` to tonight's export, to add it to the archive.")
    if not (named := sources(given["source"])):
        show("This page shows the bundled sample, a simulated game. Give a source to see yours.")
    report = ledgerlib.verify_sources(
        *named or [str(SAMPLE / "journal")], complete=complete, **options
    )
    if not given["source"] and not report.ok:
        show("The sample has a dupe incident in it, on purpose.")
    if given["findings_file"]:
        replace(Path(given["findings_file"]), report.to_json().encode())
    return report


def verdict(report: Report) -> None:
    """The verdict, and what it is a verdict on."""
    span = next(report.journal.source.db.records(sql("span")))[0]
    dates = (
        span["first"] and f", from {span['first']:%Y-%m-%d} to {span['last']:%Y-%m-%d %H:%M} UTC"
    )
    show(
        html.verdict(report.verdict, report.counts, report.checks),
        *report.notes,
        f"The journal has {count(span['postings'], 'posting')}{dates or ''}.",
    )


def tonight(report: Report) -> None:
    """With an archive: what is new, resolved and restated, and how the nights compare."""
    if not report.memory:
        return
    show(heading("New since the last run", 2))
    new = [cause for cause in report.causes() if _is_new(cause)]
    show(_with_postings(report, new) if new else "No new finding.")
    show(html.brief(report.memory.resolved, "Resolved"))
    if report.memory.restated:
        restated = pd.DataFrame(map(asdict, report.memory.restated))
        show(table(restated, "Earlier days that late rows have restated"))
    nights = pd.DataFrame(map(asdict, report.memory.nights))
    show(
        heading("Night by night", 2), charts.nightly_findings(nights), charts.nightly_volume(nights)
    )


def checks(report: Report) -> None:
    show(html.checks(report.checks))


def findings(report: Report) -> None:
    """The findings by cause. With an archive, those that `tonight` has not shown."""
    causes = [cause for cause in report.causes() if not _is_new(cause)]
    standing = [cause for cause in causes if cause.unacknowledged]
    if not report.findings:
        show("No check found anything.")
    elif report.memory:
        show(heading("Standing from earlier runs"), None if standing else "None.")
    if standing:
        show(_with_postings(report, standing))
    show(html.brief([f for f in report.findings if f.acknowledged], "Acknowledged"))


def flows(report: Report) -> None:
    """Faucets and sinks over all time: each asset's totals, and the busiest one's kinds."""
    source = report.journal.source
    source.db.table("flows_by_kind", flows_query(source, "all"))
    if (totals := source.db.frame(sql("totals"))).empty:
        show("No value enters or leaves the game in this journal.")
        return
    kinds = source.db.frame(sql("kinds", asset=(asset := totals["asset"][0])))
    show(ranking(kinds, asset, most=12), table(totals, limit=8))


def finish(report: Report, given: dict[str, Any]) -> None:
    """Fail an unattended run on a failed ledger. The sample's planted faults fail nothing."""
    if report.ok or not given["source"] or is_live():
        return
    notebook = given.get("PAPERMILL_OUTPUT_PATH") or papermill_options().get("output_path")
    where = os.environ.get(PAGE_VARIABLE) or notebook
    raise LedgerFailed(alarm(report, str(Path(where).absolute()) if where else "this notebook"))


def alarm(report: Report, where: str) -> str:
    """What someone reads at 3 am: the counts, the worst three causes, and where the rest is."""
    return f"{summary.alarm(report.headline, report.causes())}\nThe report is in {printable(where)}"


def _is_new(cause: Cause) -> bool:
    return any(f.status == "new" for f in [cause.finding, *cause.consequences])


def _with_postings(report: Report, causes: list[Cause]) -> Html:
    source = report.journal.source
    refs = sorted({ref for cause in worst(causes) if (ref := cause.finding.ref) is not None})
    keys = {"entry_key": Raw(source.entry_key), "hint": source.ref_hint(refs)}
    postings = source.db.frame(sql("evidence", refs=refs, most=_POSTINGS + 1, **keys))
    return html.causes(causes, postings.rename(columns={"wanted": "ref"}))
