"""The parts of a report as HTML: the verdict, the checks, and the findings grouped by cause."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from ledgerlib.checks.catalogue import BY_NAME
from ledgerlib.checks.findings import Cause, CheckResult, Finding
from ledgerlib.checks.summary import clipped, describe, worst
from ledgerlib.core.markup import MUTED, TONES, Html, banner, joined, note, table, unbroken
from ledgerlib.core.text import count

POSTINGS = 12  # under each cause
_TONE = {"failed": "fail", "warned": "warn", "passed": "pass", "skipped": "quiet"}
_TITLES = {
    "pass": "Passed: the ledger adds up",
    "warn": "Passed, with something to look at",
    "fail": "Failed: the ledger needs attention",
}


def verdict(outcome: str, counts: str, results: Sequence[CheckResult]) -> Html:
    idle = all(check.status == "skipped" for check in results)
    return banner("Nothing could be checked" if idle else _TITLES[outcome], counts, outcome)


def checks(results: Sequence[CheckResult]) -> Html:
    """Each check with what it examined, or why it was skipped. Those that failed come first."""
    rows = [
        {
            "check": unbroken(check.check),
            "looks for": BY_NAME[check.check].looks_for,
            "result": Html(_coloured(check.status, _TONE[check.status])),
            "findings": None if check.status == "skipped" else check.findings,
            "examined, or why not": check.reason or count(check.examined, check.unit),
        }
        for check in sorted(results, key=lambda check: list(_TONE).index(check.status))
    ]
    return table(pd.DataFrame(rows, dtype=object), limit=len(rows))


def causes(found: Sequence[Cause], postings: pd.DataFrame | None = None) -> Html:
    """The worst causes in full, and a count of the rest. `postings` is `Forensics.entries`."""
    blocks = [_card(cause, postings) for cause in worst(found)]
    if rest := len(found) - len(blocks):
        where = "findings.json, or verify --format csv, has them all"
        blocks.append(note(f"And {count(rest, 'more cause')}: {where}."))
    return joined(*blocks)


def brief(findings: Sequence[Finding], caption: str = "", limit: int = 15) -> Html:
    """Findings a line each."""
    rows = [
        {"id": f.id, "check": unbroken(f.check), "finding": clipped(f.message)}
        | ({"acknowledged because": clipped(f.acknowledged)} if f.acknowledged else {})
        for f in findings
    ]
    return table(pd.DataFrame(rows), caption, limit)


def _card(cause: Cause, postings: pd.DataFrame | None) -> Html:
    finding, words = cause.finding, describe(cause)
    severities = {each.severity for each in cause.unacknowledged}
    tone = "fail" if "error" in severities else "warn" if severities else "quiet"
    when = f", {finding.time:%Y-%m-%d %H:%M} UTC" if finding.time else ""
    parts = [f"{_coloured(finding.check, tone)} {_small(words.labels + when)}"]
    parts.append(escape(words.message))
    if words.effects:
        items = "".join(f"<li>{escape(effect)}</li>" for effect in words.effects)
        parts.append(f'<ul style="margin:0">{items}</ul>')
    if finding.next_step and not finding.acknowledged:
        parts.append(f"<b>Next:</b> {escape(finding.next_step)}")
    if words.rows:
        parts.append(_small(words.rows))
    if postings is not None and len(rows := postings[postings["ref"] == finding.ref]):
        caption = f"The first {POSTINGS} postings" if len(rows) > POSTINGS else ""
        shown = rows.drop(columns="ref").head(POSTINGS).dropna(axis="columns", how="all")
        evidence = table(shown, caption).markup
        parts.append(f"<details><summary>The postings</summary>{evidence}</details>")
    style = f"border-left:4px solid {TONES[tone]};padding:2px 12px;margin:18px 0"
    lines = "".join(f"<div>{part}</div>" for part in parts)
    return Html(f'<div style="{style}">{lines}</div>', words.message)


def _coloured(text: str, tone: str) -> str:
    return f'<b style="color:{TONES[tone]}">{escape(text)}</b>'


def _small(text: str) -> str:
    return f'<small style="{MUTED}">{escape(text)}</small>'
