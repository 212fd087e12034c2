"""The report as plain text, the same length for ten findings as for a million."""

from collections import Counter
from collections.abc import Iterator
from textwrap import fill

from ledgerlib.checks.report import Cause, Report
from ledgerlib.text import count, printable

_CAUSES = 25
_EACH_CHECK = 3  # places that each check is sure of, so that a flood of one hides no other
_CONSEQUENCES = 3
_ROWS = 4
_INDENT = " " * 19


def headline(report: Report) -> str:
    """The verdict and the counts, in one sentence."""
    open_ = [finding for finding in report.findings if not finding.acknowledged]
    errors = [finding for finding in open_ if finding.severity == "error"]
    causes = len({finding.cause or finding.id for finding in errors})
    said = [count(len(errors), "error") + f" from {count(causes, 'cause')}" * bool(errors)]
    said.append(count(len(open_) - len(errors), "warning"))
    if acknowledged := len(report.findings) - len(open_):
        said.append(f"{acknowledged:,} acknowledged")
    if report.memory:
        new = sum(finding.status == "new" for finding in report.findings)
        said.append(f"{new:,} new, {len(report.memory.resolved):,} resolved")
    ran = sum(check.status != "skipped" for check in report.checks)
    return f"{report.verdict.upper()}: {', '.join(said)}. {ran} of {len(report.checks)} checks ran."


def to_text(report: Report) -> str:
    lines = [headline(report), ""]
    for check in report.checks:
        detail = check.reason or f"{count(check.examined, check.unit)} examined"
        detail += f", {count(check.findings, 'finding')}" * bool(check.findings)
        lines.append(f"{check.check:19}{check.status:9}{detail}")
    causes = report.causes()
    shown = worst(causes)
    for cause in shown:
        lines += ["", *_cause(cause)]
    if len(causes) > len(shown):
        more = count(len(causes) - len(shown), "more cause")
        lines += ["", f"... and {more}. --format csv or --format json gives every finding."]
    if steps := {cause.finding.check: cause.finding.next_step for cause in shown}:
        lines += ["", "What to do", *(_hanging(check, step) for check, step in steps.items())]
    if report.notes:
        lines += ["", *(_hanging("note", note) for note in report.notes)]
    return "\n".join(lines)


def worst(causes: list[Cause]) -> list[Cause]:
    seen: Counter[str] = Counter()
    order = []
    for at, cause in enumerate(causes):
        seen[cause.finding.check] += 1
        crowded = seen[cause.finding.check] > _EACH_CHECK
        if not crowded or cause.finding.severity == "error":
            order.append((crowded, at))
    return [causes[at] for at in sorted(at for _, at in sorted(order)[:_CAUSES])]


def _cause(cause: Cause) -> Iterator[str]:
    finding = cause.finding
    yield _hanging(finding.check, finding.message)
    if finding.rows:
        rows = "; ".join(finding.rows[:_ROWS]) + "; ..." * (len(finding.rows) > _ROWS)
        yield _hanging("", f"({rows})")
    for consequence in cause.consequences[:_CONSEQUENCES]:
        yield _hanging("", f"so, {consequence.check}: {consequence.message}")
    if len(cause.consequences) > _CONSEQUENCES:
        yield _hanging("", f"and {count(len(cause.consequences) - _CONSEQUENCES, 'more effect')}")
    status = f"acknowledged: {finding.acknowledged}" if finding.acknowledged else finding.status
    yield _hanging("", ", ".join(filter(None, [finding.severity, f"id {finding.id}", status])))


def _hanging(label: str, text: str) -> str:
    return fill(
        printable(text),
        width=100,
        initial_indent=label.ljust(len(_INDENT)),
        subsequent_indent=_INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
