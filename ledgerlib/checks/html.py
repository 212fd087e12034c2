"""A report as HTML: the verdict, the checks, and the findings grouped by cause."""

from collections.abc import Callable, Sequence
from html import escape

import pandas as pd

from ledgerlib.checks.catalogue import BY_NAME
from ledgerlib.checks.report import Cause, Finding, Report
from ledgerlib.checks.summary import headline, worst
from ledgerlib.markup import MUTED, TONES, Html, banner, joined, note, table, unbroken
from ledgerlib.text import count, printable

_CONSEQUENCES = 5
_ROWS = 6
_LONGEST_TEXT = 600
_TONE = {"passed": "pass", "warned": "warn", "failed": "fail", "skipped": "quiet"}

Evidence = Callable[[Finding], Html | None]


def to_html(report: Report) -> str:
    """How a report shows itself in a notebook."""
    return joined(verdict(report), checks(report), causes(report.causes()))._repr_html_()


def verdict(report: Report) -> Html:
    """The verdict, its counts, and anything that a reader should know about the export."""
    titles = {
        "pass": "Passed: the ledger adds up",
        "warn": "Passed, with something to look at",
        "fail": "Failed: the ledger needs attention",
    }
    title = titles[report.verdict]
    if all(check.status == "skipped" for check in report.checks):
        title = "Nothing could be checked"
    counts = headline(report).partition(": ")[2]
    return joined(banner(title, counts, report.verdict), *map(note, report.notes))


def checks(report: Report) -> Html:
    """Each check with what it examined, or why it was skipped. Those that found most come first."""
    order = ["failed", "warned", "passed", "skipped"]
    rows = [
        {
            "check": unbroken(check.check),
            "looks for": BY_NAME[check.check].looks_for,
            "result": Html(_coloured(check.status, _TONE[check.status])),
            "findings": None if check.status == "skipped" else check.findings,
            "examined, or why not": check.reason or count(check.examined, check.unit),
        }
        for check in sorted(report.checks, key=lambda check: order.index(check.status))
    ]
    return table(pd.DataFrame(rows, dtype=object), limit=len(rows))


def causes(found: list[Cause], evidence: Evidence = lambda _: None) -> Html:
    """The worst causes in full, with every check among them, and a count of the rest."""
    shown = worst(found)
    rest = len(found) - len(shown)
    more = f"And {count(rest, 'more cause')}: findings.json, or verify --format csv, has them all."
    return joined(
        *(_card(cause, evidence(cause.finding)) for cause in shown),
        note(more) if rest else None,
    )


def brief(findings: Sequence[Finding], caption: str) -> Html | None:
    """Findings a line each, or nothing where there are none."""
    rows = [
        {"check": f.check, "finding": _text(f.message), "id": f.id}
        | ({"acknowledged because": _text(f.acknowledged)} if f.acknowledged else {})
        for f in findings
    ]
    return table(pd.DataFrame(rows), caption, limit=15) if rows else None


def unacknowledged(cause: Cause) -> list[Finding]:
    """A cause's findings that still count, its root first."""
    return [finding for finding in (cause.finding, *cause.consequences) if not finding.acknowledged]


def _card(cause: Cause, evidence: Html | None) -> Html:
    finding = cause.finding
    tone = "fail" if any(f.severity == "error" for f in unacknowledged(cause)) else "warn"
    tone = tone if unacknowledged(cause) else "quiet"
    when = f"{finding.time:%Y-%m-%d %H:%M} UTC" if finding.time else None
    labels = " · ".join(filter(None, [finding.status, when, f"id {finding.id}"]))
    parts = [
        f"<div>{_coloured(f'{finding.severity}: {finding.check}', tone)} {_small(labels)}</div>",
        f"<div>{escape(_text(finding.message))}</div>",
    ]
    if cause.consequences:
        effects = [
            f"{f.check}{' (new)' * (f.status == 'new')}: {f.message}"
            for f in cause.consequences[:_CONSEQUENCES]
        ]
        if rest := len(cause.consequences) - len(effects):
            effects.append(f"and {count(rest, 'more effect')}")
        items = "".join(f"<li>{escape(_text(effect))}</li>" for effect in effects)
        parts.append(f'<div>It also explains:</div><ul style="margin:0">{items}</ul>')
    if finding.acknowledged:
        parts.append(f"<div><b>Acknowledged:</b> {escape(_text(finding.acknowledged))}</div>")
    elif finding.next_step:
        parts.append(f"<div><b>Next:</b> {escape(finding.next_step)}</div>")
    if finding.rows:
        more = "; …" * (len(finding.rows) > _ROWS)
        parts.append(f"<div>{_small('; '.join(finding.rows[:_ROWS]) + more)}</div>")
    if evidence:
        parts.append(f"<details><summary>The postings</summary>{evidence.markup}</details>")
    style = f"border-left:4px solid {TONES[tone]};padding:2px 12px;margin:18px 0"
    return Html(f'<div style="{style}">{"".join(parts)}</div>', _text(finding.message))


def _text(text: str) -> str:
    return printable(text[:_LONGEST_TEXT]) + "…" * (len(text) > _LONGEST_TEXT)


def _coloured(text: str, tone: str) -> str:
    return f'<b style="color:{TONES[tone]}">{escape(text)}</b>'


def _small(text: str) -> str:
    return f'<small style="{MUTED}">{escape(_text(text))}</small>'
