"""What a report says of each cause, and the report as plain text.

The text is the same length for ten findings as for a million.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import NamedTuple

from ledgerlib.checks.findings import Cause, CheckResult, Finding
from ledgerlib.core.text import count, printable

_CAUSES = 25
_EACH_CHECK = 3  # places that each check is sure of, so that a flood of one hides no other
_CONSEQUENCES = 5
_ROWS = 6
_LONGEST_TEXT = 600
_INDENT = " " * 19


class Description(NamedTuple):
    """A cause in words, for a terminal, a page or an alarm."""

    message: str
    rows: str
    effects: list[str]
    labels: str


def describe(cause: Cause) -> Description:
    finding = cause.finding
    rows = finding.rows[:_ROWS]
    if len(finding.rows) > _ROWS:
        rows.append("...")
    effects = [_effect(consequence) for consequence in cause.consequences[:_CONSEQUENCES]]
    if rest := len(cause.consequences) - len(effects):
        effects.append(f"and {count(rest, 'more effect')}")
    status = f"acknowledged: {finding.acknowledged}" if finding.acknowledged else finding.status
    labels = ", ".join(filter(None, [finding.severity, f"id {finding.id}", status]))
    return Description(clipped(finding.message), clipped("; ".join(rows)), effects, clipped(labels))


def _effect(finding: Finding) -> str:
    check = f"{finding.check} (new)" if finding.status == "new" else finding.check
    return clipped(f"so, {check}: {finding.message}")


def clipped(text: str) -> str:
    """Text from an export, safe to print and short enough to read."""
    return printable(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…")


def worst(causes: Sequence[Cause]) -> list[Cause]:
    """The causes that there is room to show."""
    seen: Counter[str] = Counter()
    order = []
    for at, cause in enumerate(causes):
        seen[cause.finding.check] += 1
        crowded = seen[cause.finding.check] > _EACH_CHECK
        if not crowded or cause.finding.severity == "error":
            order.append((crowded, at))
    return [causes[at] for at in sorted(at for _, at in sorted(order)[:_CAUSES])]


def to_text(
    headline: str, checks: Sequence[CheckResult], causes: Sequence[Cause], notes: Sequence[str]
) -> str:
    lines = [headline, ""]
    for check in checks:
        detail = check.reason or f"{count(check.examined, check.unit)} examined"
        if check.findings:
            detail += f", {count(check.findings, 'finding')}"
        lines.append(f"{check.check:19}{check.status:9}{detail}")
    shown = worst(causes)
    for cause in shown:
        lines += ["", *_cause(cause)]
    if len(causes) > len(shown):
        more = count(len(causes) - len(shown), "more cause")
        lines += ["", f"... and {more}. --format csv or --format json gives every finding."]
    if steps := {cause.finding.check: cause.finding.next_step for cause in shown}:
        lines += ["", "What to do", *(_hanging(check, step) for check, step in steps.items())]
    if notes:
        lines += ["", *(_hanging("note", note) for note in notes)]
    return "\n".join(lines)


def alarm(headline: str, causes: Sequence[Cause]) -> str:
    """What someone reads at 3 am: the counts, and the worst three causes that still count."""
    lines = [headline]
    open_ = [findings[0] for cause in causes if (findings := cause.unacknowledged)]
    for place, finding in enumerate(open_[:3], 1):
        words = describe(Cause(finding, []))
        lines.append(f"{place}. {words.message} ({finding.check}, {words.labels})")
        lines.append(f"   Next: {printable(finding.next_step)}")
    if len(open_) > 3:
        lines.append(f"And {count(len(open_) - 3, 'more cause')}.")
    return "\n".join(lines)


def _cause(cause: Cause) -> Iterator[str]:
    words = describe(cause)
    yield _hanging(cause.finding.check, words.message)
    if words.rows:
        yield _hanging("", f"({words.rows})")
    for line in *words.effects, words.labels:
        yield _hanging("", line)


def _hanging(label: str, text: str) -> str:
    return fill(
        printable(text),
        width=100,
        initial_indent=label.ljust(len(_INDENT)),
        subsequent_indent=_INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
