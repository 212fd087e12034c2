"""What the `reconcile` page needs besides the report itself."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from ledgerlib.checks import plain
from ledgerlib.checks.commands import Invocation
from ledgerlib.checks.report import Report
from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.markup import Html, table
from ledgerlib.core.text import count, printable
from ledgerlib.pages.declared import NEWS_VARIABLE, PAGE_VARIABLE
from ledgerlib.pages.files import replace
from ledgerlib.pages.parameters import (
    is_on,
    live_request,
    papermill_options,
    read_parameters,
)


class LedgerFailed(Exception):
    """The ledger has errors. Raised last, when every output is written, to fail the run."""

    def _render_traceback_(self) -> list[str]:
        # IPython and papermill show this in place of a traceback.
        return [str(self)]


def verify_options(given: dict[str, Any]) -> dict[str, Any]:
    """A notebook's parameters, as the options of `ledgerlib.verify_sources`."""
    # First of all, so that no later failure leaves an earlier night's findings looking current.
    for file in filter(None, [given["findings_file"], given["summary_file"]]):
        Path(str(file)).unlink(missing_ok=True)
    read_parameters(given)
    if given["archive"] and not given["source"].strip():
        raise InputError("Set `source` to tonight's export, to add it to the archive.")
    texts = ("config", "reducer", "engine", "archive", "only", "require")
    switches = {name: is_on(name, given[name]) for name in ("strict", "complete")}
    return {name: given[name] or None for name in texts} | switches


def save(report: Report, given: dict[str, Any]) -> None:
    """Write the files that the parameters ask for, and what `ledgerlib report` is to send."""
    if not given["source"]:  # named as `ledgerlib init` copies it, and not by where it is installed
        report.invocation = Invocation(["sample/journal"])
    if given["findings_file"]:
        replace(Path(given["findings_file"]), report.to_json().encode())
    if given["summary_file"]:
        replace(Path(given["summary_file"]), report.to_markdown().encode(errors="replace"))
    if news_file := os.environ.get(NEWS_VARIABLE):
        news = report.to_markdown() if report.has_news else ""
        replace(Path(news_file), news.encode(errors="replace"))


def extent(span: pd.DataFrame) -> str:
    """`postings, first, last` in a sentence."""
    [(postings, first, last)] = span.itertuples(index=False)
    dates = f", from {first:%Y-%m-%d} to {last:%Y-%m-%d %H:%M} UTC" if pd.notna(first) else ""
    return f"The journal has {count(postings, 'posting')}{dates}."


def totals(flows: pd.DataFrame) -> Html:
    """`Journal.flows` by asset, those with the most kinds first."""
    exact = flows.astype({"faucet": object, "sink": object}).groupby("asset", as_index=False)
    with exact_decimals():
        sums = exact.agg(kinds=("kind", "size"), faucets=("faucet", "sum"), sinks=("sink", "sum"))
        sums["net"] = sums["faucets"] - sums["sinks"]
    ranked = sums.sort_values(["kinds", "faucets"], ascending=False)
    return table(ranked.drop(columns="kinds"), limit=8)


def fail_if_broken(report: Report, given: dict[str, Any]) -> None:
    """Fail an unattended run on a failed ledger. The sample's planted faults fail nothing."""
    if report.ok or not given["source"] or live_request():
        return
    notebook = given.get("PAPERMILL_OUTPUT_PATH") or papermill_options().get("output_path")
    page = os.environ.get(PAGE_VARIABLE) or notebook
    where = printable(str(Path(page).absolute())) if page else "this notebook"
    alarm = plain.alarm(report.headline, report.summary)
    raise LedgerFailed(f"{alarm}\nThe report is in {where}")
