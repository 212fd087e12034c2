"""What the `forensics` page says in words and tables, from a `Case` and its `Plan`."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

import pandas as pd

from ledgerlib.checks.report import Report
from ledgerlib.core.markup import Html, banner, table
from ledgerlib.core.text import cell, count
from ledgerlib.forensics.case import Case
from ledgerlib.forensics.repair import Plan
from ledgerlib.forensics.roles import FREE
from ledgerlib.pages.blocks import trimmed

_PARTS = {
    "held": "held by those who made it or got it for nothing",
    "swapped": "with those who gave something for it",
    "in_escrow": "in escrow",
    "sunk": "sunk",
    "on_paper": "on paper only",
}


def subject(given: Mapping[str, Any]) -> dict[str, Any]:
    """What a notebook's parameters ask to follow, as the arguments of `Forensics.case`."""
    asked = {name: given[name] for name in ("start", "end", "kind")}
    if any(asked.values()):
        asked["asset"] = given["asset"]
    asked["ref"] = given["ref"].splitlines()
    asked["finding"] = given["finding"].replace(",", " ").split()
    return {name: value for name, value in asked.items() if value}


def verdict(case: Case) -> Iterator[object]:
    """What happened, in a few sentences."""
    summary = case.summary().head(3).to_dict("records")
    totals = " and ".join(f"{cell(row['excess'])} {row['asset']}" for row in summary)
    if not case.findings:
        text = "This is all that was paid out, faulty or not." if totals else "It paid nothing out."
        yield banner(f"{totals} to follow" if totals else "No excess", text, "quiet")
    else:
        worst, many = case.findings[0], len(case.findings)
        lead = f"From {many:,} findings, of which this is the worst: " if many > 1 else ""
        tone = "fail" if worst.severity == "error" else "warn"
        yield banner(f"{totals} too much" if totals else "No excess", lead + worst.message, tone)
    yield from case.explain()
    for row in summary:
        parts = [f"{cell(row[part])} is {where}" for part, where in _PARTS.items() if row[part]]
        yield f"Of the {cell(row['excess'])} {row['asset']}, {'; '.join(parts)}."


def no_case(report: Report, narrowed: object) -> Html:
    """The verdict where there is no lead, or none for the player or item that was named."""
    if narrowed:
        return banner("No finding to follow", "No error or suspect payout names this.", "quiet")
    ran = sum(check.status != "skipped" for check in report.checks)
    text = f"{count(ran, 'check')} found no error and no value paid twice or out of the ordinary."
    if report.findings:
        text += f" The reconcile report lists {count(len(report.findings), 'lesser warning')}."
    return banner("Nothing to investigate", text, "pass" if ran else "quiet")


def both_methods(case: Case) -> Iterator[Html]:
    """The summary by each method, and those whom only the other one finds."""
    other = case.by("haircut" if case.method == "fifo" else "fifo")
    both = pd.concat({each.method: each.summary() for each in (case, other)}, names=["method"])
    yield table(trimmed(both.reset_index("method")), "By each method")
    # By FIFO, someone who hands a dupe straight to a mule hands over their older, clean units.
    missed = other.holders()
    missed = missed[(missed["role"] == FREE) & ~missed["account"].isin(case.holders()["account"])]
    caption = f"Got it for nothing, but only by {other.method}"
    yield table(missed.drop(columns=["account", "role"]), caption, limit=8)


def recovery(case: Case, plan: Plan, spare_traders: bool) -> Iterator[str]:
    """What a plan supposes, what it recovers, and its proof."""
    if case.chargeable is not case:
        part = "part of the excess" if len(case.chargeable.holdings()) else "the excess"
        yield (
            f"No single entry is at fault for {part}, so no player is asked to pay that back. "
            "Trace the refs you suspect."
        )
    elif len(plan.recovery) and not case.findings:
        yield "This plan supposes that none of the value should have been paid."
    for asset, excess, recovered, share in plan.recovery.head(8).itertuples(index=False):
        yield f"It recovers {cell(recovered)} of {cell(excess)} {asset}, or {share:.0%}."
    if len(plan.entries):
        traders = ", and spares those who gave something" if spare_traders else " or by trade"
        yield (
            f"It takes the value from those who made it or got it for nothing{traders}. Those who "
            "made it also repay what they spent, if they can. Replayed through the fold on the "
            f"closing balances, {count(len(plan.proof), 'entry')} balanced and overdrew nobody. "
            "Applied a second time, nothing changed."
        )


def download(name: str, text: str) -> Html:
    """A link that holds a CSV file, so that the page needs no other."""
    address = f"data:text/csv;base64,{b64encode(text.encode()).decode()}"
    name = escape(name)
    return Html(f'<p>To review: <a download="{name}" href="{address}">{name}</a></p>', name)
