"""The parts of a report as HTML: the verdict, the findings grouped by cause, and the checks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from ledgerlib.checks import evidence
from ledgerlib.checks.findings import CheckResult, Finding
from ledgerlib.checks.summary import Description, clipped, worst
from ledgerlib.core.markup import (
    MUTED,
    TONES,
    Html,
    banner,
    collapsed,
    joined,
    note,
    table,
    unbroken,
)
from ledgerlib.core.text import count, short_ref

if TYPE_CHECKING:
    from ledgerlib.checks.report import Report

_TONE = {"failed": "fail", "warned": "warn", "passed": "pass", "skipped": "quiet"}
_TITLES = {
    "pass": "Passed: the ledger adds up",
    "warn": "Passed, with something to look at",
    "fail": "Failed: the ledger needs attention",
}


def answer(report: Report) -> Html:
    """The verdict, whom it affects and how much, and the worst causes that still count."""
    summary, source = report.summary, report.journal.source
    idle = all(check.status == "skipped" for check in report.checks)
    title = "Nothing could be checked" if idle else _TITLES[report.verdict]
    blocks = [banner(title, report.counts, report.verdict), *map(note, summary.impact)]
    shown = worst(summary.open)
    postings = evidence.postings(source, [cause.finding for cause in shown])
    for cause in shown:
        rows = _rows(cause.finding, postings[cause.finding.id], summary.names)
        blocks.append(_card(summary.describe(cause), rows, is_first=cause is shown[0]))
    if rest := summary.rest(shown):
        blocks.append(note(f"{rest} findings.json, or verify --format csv, has them all."))
    acknowledged = [finding for finding in report.findings if finding.acknowledged]
    return joined(*blocks, brief(acknowledged, "Acknowledged"))


def checks(results: Sequence[CheckResult]) -> Html:
    """The checks that ran, failures first. The others fold into a line that opens onto why."""
    ran = [
        {
            "check": unbroken(check.check),
            "result": Html(_coloured(check.status, _TONE[check.status])),
            "findings": check.findings,
            "examined": count(check.examined, check.unit),
            "looks for": check.looks_for,
        }
        for check in sorted(results, key=lambda check: list(_TONE).index(check.status))
        if check.status != "skipped"
    ]
    shown = table(pd.DataFrame(ran, dtype=object), limit=len(ran))
    if not (skipped := [check for check in results if check.status == "skipped"]):
        return shown
    reasons = _list([f"{check.check}: {check.reason}" for check in skipped])
    line = f"{count(len(skipped), 'check')} skipped, with nothing to examine"
    return joined(shown, collapsed(line, reasons))


def brief(findings: Sequence[Finding], caption: str = "", limit: int = 15) -> Html:
    """Findings a line each."""
    rows = [
        {"id": f.id, "check": unbroken(f.check), "finding": clipped(f.message)}
        | ({"acknowledged because": clipped(f.acknowledged)} if f.acknowledged else {})
        for f in findings[:limit]
    ]
    rest = len(findings) - len(rows)
    return joined(table(pd.DataFrame(rows), caption), note(f"And {rest:,} more." if rest else ""))


def _card(words: Description, rows: str, is_first: bool) -> Html:
    finding, lead = words.cause.finding, words.cause.lead
    tone = "fail" if lead.severity == "error" else "warn"
    when = f", {finding.time:%Y-%m-%d %H:%M} UTC" if finding.time else ""
    parts = [f"{_coloured(finding.check, tone)} {_small(words.labels + when)}"]
    parts.append(escape(words.message))
    steps = f"<div><b>Next:</b> {escape(lead.next_step)}</div>" + "".join(
        f'{_small(why)}<pre style="margin:0;white-space:pre-wrap;overflow-wrap:anywhere;'
        f'user-select:all">{escape(line)}</pre>'
        for why, line in words.commands
    )
    parts += [steps, _list(words.effects)] if is_first else [_list(words.effects)]
    if rows or words.rows:
        parts.append(collapsed("The rows", rows + _small(words.rows)).markup)
    if not is_first:
        parts.append(collapsed("What to do", steps).markup)
    style = f"border-left:4px solid {TONES[tone]};padding:2px 12px;margin:18px 0"
    lines = "".join(f"<div>{part}</div>" for part in parts)
    return Html(f'<div style="{style}">{lines}</div>', words.message)


def _rows(finding: Finding, postings: Sequence[evidence.Posting], names: Mapping[str, str]) -> str:
    rows = [
        {
            "time": each["time"],
            "account": clipped(names.get(each["account"], each["account"]), 80),
            "delta": each["delta"],
            "asset": clipped(each["asset"], 80),
            "held": each["held"] or None,
            "balance": each["balance"],
            "ref": clipped(short_ref(each["ref"], names), 120),
            "kind": each["kind"] and clipped(each["kind"], 80),
            "row": "implied" if each["implied"] else each["origin"],
        }
        for each in postings
    ]
    tables = [[finding.facts["selected"]]] if "selected" in finding.facts else []
    frames = (pd.DataFrame(each, dtype=object) for each in (*tables, rows))
    return "".join(table(frame.dropna(axis="columns", how="all")).markup for frame in frames)


def _list(texts: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(text)}</li>" for text in texts)
    return items and f'<ul style="margin:0;padding-left:1.2em">{items}</ul>'


def _coloured(text: str, tone: str) -> str:
    return f'<b style="color:{TONES[tone]}">{escape(text)}</b>'


def _small(text: str) -> str:
    return f'<small style="{MUTED}">{escape(text)}</small>'
