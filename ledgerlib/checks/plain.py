"""A report as plain text, for a terminal or an alarm."""

from collections.abc import Iterator, Sequence
from textwrap import fill

from ledgerlib.checks.findings import CheckResult
from ledgerlib.checks.summary import Description, Summary, worst
from ledgerlib.core.text import count, printable

_INDENT = " " * 19
_WIDTH = 100


def report(
    headline: str, summary: Summary, checks: Sequence[CheckResult], notes: Sequence[str]
) -> str:
    shown = worst(summary.causes)
    paragraphs = [[headline, fill(" ".join(summary.impact), _WIDTH)]]
    for place, words in enumerate(map(summary.describe, shown)):
        paragraphs.append(list(_cause(words)))
        if place == 0:  # never wrapped, so that they can be pasted
            paragraphs.append([f"{f'{why}:':19}{line}" for why, line in words.commands])
    if rest := summary.rest(shown):
        paragraphs.append([f"{rest} --format csv or --format json gives every finding."])
    if steps := {cause.finding.check: cause.finding.next_step for cause in shown}:
        paragraphs.append(["What to do", *(_hanging(check, step) for check, step in steps.items())])
    paragraphs += [list(_checks(checks)), [_hanging("note", note) for note in notes]]
    return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs if lines)


def alarm(headline: str, summary: Summary) -> str:
    """What someone reads at 3 am: the counts, and the worst three causes that still count."""
    lines, shown = [headline], summary.open[:3]
    for place, cause in enumerate(shown, 1):
        words = summary.describe(cause)
        lines.append(f"{place}. {words.message} ({cause.finding.check}, {words.labels})")
        lines += [f"   {effect}" for effect in words.effects]
        lines.append(f"   Next: {printable(cause.lead.next_step)}")
    return "\n".join(filter(None, [*lines, summary.rest(shown)]))


def _checks(checks: Sequence[CheckResult]) -> Iterator[str]:
    skipped = [check for check in checks if check.status == "skipped"]
    # Where nothing ran, the reasons are the whole answer.
    folded = skipped if 1 < len(skipped) < len(checks) else []
    for check in checks:
        detail = check.reason or f"{count(check.examined, check.unit)} examined"
        if check.findings:
            detail += f", {count(check.findings, 'finding')}"
        if check not in folded:
            yield f"{check.check:18} {check.status:9}{detail}"
    if folded:
        yield _hanging("skipped", ", ".join(check.check for check in folded))


def _cause(words: Description) -> Iterator[str]:
    yield _hanging(words.cause.finding.check, words.message)
    if words.rows:
        yield _hanging("", f"({words.rows})")
    for line in *words.effects, words.labels:
        yield _hanging("", line)


def _hanging(label: str, text: str) -> str:
    return fill(
        printable(text),
        width=_WIDTH,
        initial_indent=f"{label} ".ljust(len(_INDENT)),
        subsequent_indent=_INDENT,
        break_long_words=False,
        break_on_hyphens=False,
    )
