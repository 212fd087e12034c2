"""What the `forensics` page says in words and tables, from a `Case` and its `Plan`."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

import pandas as pd

from ledgerlib.checks.html import brief
from ledgerlib.checks.report import Report
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.markup import Html, banner, joined, note, table
from ledgerlib.core.text import cell, count
from ledgerlib.forensics.analyses import Forensics
from ledgerlib.forensics.case import Case
from ledgerlib.forensics.repair import Plan
from ledgerlib.forensics.roles import FREE
from ledgerlib.pages.blocks import trimmed
from ledgerlib.reading.archives import MANIFEST, is_archive

_PARTS = {
    "held": "held by those who made it or got it for nothing",
    "swapped": "with those who gave something for it",
    "in_escrow": "in escrow",
    "sunk": "sunk or repaid",
    "on_paper": "on paper only",
}
_GAINS = {"moved": "paid in error", "overdrawn": "overdrawn", "journal only": "too much on paper"}


def subject(forensics: Forensics, given: Mapping[str, Any]) -> dict[str, Any]:
    """What a notebook's parameters ask to follow, as the arguments of `Forensics.case`.

    Beside an `account`, a period and a kind are of that player's timeline.
    """
    window = {name: given[name] for name in ("start", "end", "kind") if not given["account"]}
    asked = window | {"asset": given["asset"]} if any(window.values()) else {}
    asked["ref"] = given["ref"].splitlines()
    asked["finding"] = given["finding"].replace(",", " ").split()
    if asked := {name: value for name, value in asked.items() if value}:
        return asked
    leads = [] if given["account"] else forensics.leads(asset=given["asset"] or None)
    return {"finding": forensics.related(leads[:1])}


def verdict(
    report: Report, case: Case, asked: Mapping[str, Any], account: str, asset: str
) -> Html | None:
    """What happened, in a few sentences. A page on a player alone has no verdict."""
    if asked == {"finding": []}:
        return None if account else _no_case(report, asset)
    summary = case.summary().head(3).to_dict("records")
    lines = case.explain()
    if not summary and case.findings and (player := case.findings[0].account) and not account:
        lines.append(f"For the postings, give {case.books.name(player)} as the `account`.")
    for row in summary:
        parts = [f"{cell(row[part])} is {where}" for part, where in _PARTS.items() if row[part]]
        lines.append(f"Of the {cell(row['excess'])} {row['asset']}, {'; '.join(parts)}.")
    listed = brief(case.findings if len(case.findings) > 1 else [], "Its findings", limit=3)
    return joined(_banner(case), *map(note, lines), listed)


def _banner(case: Case) -> Html:
    gained, lost = _totals(case.summary(), "excess"), _totals(case.losses(), "short")
    if not case.findings:
        text = (
            "This is all that was paid out, faulty or not." if gained else "Nothing was paid out."
        )
        return banner(f"{gained or 'Nothing'} to follow", text, "quiet")
    worst = min(case.findings, key=lambda finding: (bool(finding.acknowledged), finding.severity))
    many = len(case.findings)
    word, *others = {_GAINS.get(nature, "too much") for nature in case.natures} or [""]
    if any(finding.severity == "warning" for finding in case.findings):
        word, others = "in question", []
    titles = [f"{gained} {'in error' if others else word}"] if gained else []
    if lost and case.natures != {"moved"}:
        titles.append(f"{lost} short")
    title = ", and ".join(titles) or f"{worst.check}: no amount to follow"
    lead = f"From {many:,} findings, led by this one: " if many > 1 else ""
    text = f"{lead}{worst.message} ({worst.check}, {worst.id})"
    if worst.acknowledged:
        return banner(f"Acknowledged: {title}", f"{text} The reason: {worst.acknowledged}", "quiet")
    if worst.severity == "warning":
        return banner(title, f"{text} This is a warning, and proves no fault.", "warn")
    return banner(title, text, "fail")


def _totals(frame: pd.DataFrame, column: str) -> str:
    with exact_decimals():
        totals = frame[column].astype(object).groupby(frame["asset"], sort=False).sum()
    named = [f"{cell(amount)} {asset}" for asset, amount in totals.head(3).items()]
    return " and ".join([*named, "more"] if len(totals) > 3 else named)


def _no_case(report: Report, asset: str) -> Html:
    if asset:
        return banner("No finding to follow", "No error or suspect payout names this.", "quiet")
    ran = sum(check.status != "skipped" for check in report.checks)
    text = f"{count(ran, 'check')} found no error and no value paid twice or out of the ordinary."
    if report.findings:
        text += f" The reconcile report lists {count(len(report.findings), 'lesser warning')}."
    return banner("Nothing to investigate in the checks", text, "pass" if ran else "quiet")


def patterns(rings: pd.DataFrame, loops: pd.DataFrame) -> str:
    """A pointer to the rings and loops, which are no findings."""
    sizes = {"ring": rings["ring"].nunique(), "loop": len(loops)}
    found = " and ".join(count(size, name) for name, size in sizes.items() if size)
    return f"The journal also shows {found}. The evidence is below." if found else ""


def members(forensics: Forensics, rings: pd.DataFrame) -> Html:
    """`Forensics.funnels`, a table a ring."""
    tables = [
        table(named(forensics, own.drop(columns="ring")), f"Ring {number}", limit=30)
        for number, own in rings.groupby("ring")
    ]
    rest = f"And {count(len(tables) - 5, 'more ring')}." if tables[5:] else ""
    return joined(*tables[:5], note(rest))


def cycles(forensics: Forensics, loops: pd.DataFrame) -> Html:
    """`Forensics.loops`, a paragraph a loop."""
    lines = []
    for steps, profit, first, runs, accounts in loops.head(10).itertuples(index=False):
        since = f"; first on {first:%Y-%m-%d}" if pd.notna(first) else ""
        names = ", ".join(map(forensics.name, accounts[:20])) + (", …" if accounts[20:] else "")
        who = f" by {count(len(accounts), 'account')}: {names}" if accounts else ""
        ran = f"It was run {count(runs, 'time')}{who}"
        lines.append(f"{steps}. Each run gains {cell(profit)}. {ran}{since}.")
    return joined(*map(note, lines))


def named(forensics: Forensics, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with each account as its player's name."""
    return frame.assign(account=frame["account"].map(forensics.name))


def both_methods(case: Case) -> Html | None:
    """The summary by each method, and those whom only the other one finds."""
    if not case.trail.moves:
        return None
    other = case.by("haircut" if case.method == "fifo" else "fifo")
    both = pd.concat({each.method: each.summary() for each in (case, other)}, names=["method"])
    # By FIFO, someone who hands a dupe straight to a mule hands over their older, clean units.
    missed = other.holders()
    missed = missed[(missed["role"] == FREE) & ~missed["account"].isin(case.holders()["account"])]
    caption = f"Got it for nothing, but only by {other.method}"
    return joined(
        table(trimmed(both.reset_index("method")), "By each method"),
        table(missed.drop(columns=["account", "role"]), caption, limit=8),
    )


def by_role(holders: pd.DataFrame) -> Html:
    """`Case.holders`, a table a role."""
    tables = []
    for role, own in holders.groupby("role", sort=False):
        caption = f"{str(role).capitalize()}: {own['account'].nunique():,}"
        tables.append(table(own.drop(columns=["account", "role"]), caption, limit=10))
    return joined(*tables)


def repair(forensics: Forensics, plan: Plan) -> Html:
    """What a plan leaves out, what it recovers, its proof and its rows."""
    blocks = list(map(note, [*plan.notes, *_recovery(plan)]))
    for part, caption in ("entries", "Compensating entries"), ("corrections", "Rows to correct"):
        if len(rows := getattr(plan, part)):
            shown = trimmed(named(forensics, rows), "kind", "ref", "related_ref")
            blocks += table(shown, caption), _download(f"{part}.csv", plan.to_csv(part))
    return joined(*blocks)


def _recovery(plan: Plan) -> Iterator[str]:
    if len(plan.entries) or len(plan.corrections) or not plan.notes:
        for asset, excess, recovered, share in plan.recovery.head(8).itertuples(index=False):
            yield f"It recovers {cell(recovered)} of {cell(excess)} {asset}, or {share:.0%}."
    if len(plan.entries):
        yield (
            f"Replayed through the fold on the closing balances, {count(len(plan.proof), 'entry')} "
            "balanced and overdrew nobody. Applied a second time, nothing changed."
        )


def save(plan: Plan, folder: str) -> str:
    """Write the plan, if there is one, and say which."""
    if not len(plan.recovery) + len(plan.entries) + len(plan.corrections):
        return "There is no plan, so nothing was written to `plan_folder`."
    return f"Wrote {' and '.join(path.name for path in plan.save(folder))} to `plan_folder`."


def other_leads(forensics: Forensics, case: Case) -> Html:
    """The leads that are no part of the case."""
    taken = {finding.id for finding in case.findings}
    return brief([lead for lead in forensics.leads() if lead.id not in taken], limit=10)


def inputs(forensics: Forensics, source: str, *others: str) -> Html:
    """The files' hashes. An archive stands for its parts by its manifest, which has theirs."""
    manifests = [f"{line}/{MANIFEST}" for line in source.splitlines() if is_archive(line)]
    files = forensics.inputs(*manifests, *others)
    return table(files, limit=len(files), empty="The journal was not read from files.")


def _download(name: str, text: str) -> Html:
    """A link that holds a CSV file, so that the page needs no other."""
    address = f"data:text/csv;base64,{b64encode(text.encode()).decode()}"
    name = escape(name)
    return Html(f'<p>To review: <a download="{name}" href="{address}">{name}</a></p>', name)
