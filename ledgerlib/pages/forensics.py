"""The sections of the `forensics` notebook."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ledgerlib.charts import forensics as charts
from ledgerlib.charts.style import exact
from ledgerlib.checks.findings import Finding
from ledgerlib.core.markup import Html, banner, heading, table, unbroken
from ledgerlib.core.text import count
from ledgerlib.forensics.case import Case
from ledgerlib.forensics.roles import FREE, ON_PAPER
from ledgerlib.journal import Journal
from ledgerlib.pages import inputs
from ledgerlib.pages.blocks import show
from ledgerlib.pages.parameters import is_on, open_journal, read_parameters
from ledgerlib.sources import lookup

_PLACES = {
    "both": "The excess is in both the journal and the stated balances: players really got it.",
    "journal": "The excess is in the journal. The export has no table of balances to compare.",
    "journal only": "The excess is in the journal only: the stated balances never counted it.",
    "stated balances": "The excess is in the stated balances only: no entry created it.",
}
_PARTS = {
    "held": "held by those who made it or got it for nothing",
    "swapped": "with those who gave something for it",
    "in_escrow": "in escrow",
    "sunk": "sunk",
    "on_paper": "on paper only",
}


@dataclass(repr=False)
class File:
    """What was asked for, and the case that it led to, if any."""

    journal: Journal
    given: dict[str, str]
    subject: dict[str, Any]  # the arguments of `case`
    case: Case | None
    account: str | None
    asset: str | None


def open_file(parameters: dict[str, Any]) -> File:
    """Load the export, and follow what the notebook's parameters name, or the worst finding."""
    read_parameters(parameters)
    given = {name: value for name, value in parameters.items() if isinstance(value, str)}
    journal = open_journal(given)
    forensics = journal.forensics
    account = lookup.account(journal.db, given["account"]) if given["account"] else None
    asset = lookup.asset(journal.db, given["asset"]) if given["asset"] else None
    subject: dict[str, Any] = {n: given[n] for n in ("start", "end", "kind") if given[n]}
    if subject and asset:
        subject["asset"] = asset
    if given["ref"]:
        subject["ref"] = given["ref"].splitlines()
    if given["finding"]:
        subject["finding"] = given["finding"].replace(",", " ").split()
    if not subject and (leads := forensics.leads(account, asset)):
        subject["finding"] = forensics.related(leads[0])
    case = forensics.case(**subject, method=given["method"] or "fifo") if subject else None
    return File(journal, given, subject, case, account, asset)


def opening(file: File) -> None:
    """What happened, in a few sentences."""
    if not (case := file.case):
        show(_nothing(file))
    else:
        first = case.findings[0] if case.findings else None
        tone = "quiet" if not first else "fail" if first.severity == "error" else "warn"
        totals = " and ".join(f"{exact(n)} {x}" for x, n, *_ in case.summary().to_numpy()[:3])
        title = f"{totals} {'too much' if first else 'to follow'}" if totals else "No excess"
        text = first.message if first else "This is all that was paid out, faulty or not."
        if len(case.findings) > 1:
            text = f"From {len(case.findings):,} findings, of which this is the worst: {text}"
        show(banner(title, text if totals or first else "That paid nothing out.", tone))
        show(*_account_of(case))
        if first:
            show(table(_findings(case.findings), "The findings in this case", limit=8))
    show(*file.journal.notes)


def player(file: File) -> None:
    """With `account`: that player's timeline, and where their balance came from."""
    if not file.account:
        return
    forensics = file.journal.forensics
    name, timeline = forensics.name(file.account), forensics.timeline(file.account, file.asset)
    show(heading(f"{name}'s timeline", 2))
    if timeline.empty:
        show("The journal has no such postings.")
        return
    asset = file.asset or timeline["asset"].mode().iloc[0]
    show(charts.balance(timeline, name, asset))
    latest = timeline[::-1].drop(columns=["seq", "kind", *["asset"] * bool(file.asset)])
    latest["ref"] = latest["ref"].str.removeprefix(f"{name}/")
    show(table(_trimmed(latest), "Latest first", limit=30))
    origins = forensics.origins(file.account, asset, method=file.given["method"] or "fifo")
    if len(origins):
        sources = origins.assign(account=origins["account"].map(forensics.name))
        show(table(sources, f"Where the {asset} that {name} has now first came from"))


def item(file: File) -> None:
    """With `asset` alone: its chain of custody."""
    if file.asset and not file.account and not {"ref", "asset"} & set(file.subject):
        chain = file.journal.forensics.custody(file.asset, last=40)
        show(heading(f"Custody of {file.asset}", 2))
        show(table(_trimmed(chain.drop(columns=["seq", "account"])), "The latest moves", limit=60))


def spread(file: File) -> None:
    """The flow diagram, the timeline of moves, and the two methods side by side."""
    if not (case := file.case) or (moves := case.moves()).empty:
        return
    asset = str(file.asset if file.asset in set(moves["asset"]) else moves["asset"].mode().iloc[0])
    holders = case.holders().query("asset == @asset")
    roles = {
        a: r for a, r in zip(holders["account"], holders["role"], strict=True) if r != ON_PAPER
    }
    own = moves[moves["asset"] == asset]
    show(heading("Where it went", 2), charts.flow(own, roles, asset))
    show(charts.whereabouts(own, roles, asset))
    listed = moves.drop(columns=["kind", "giver", "taker", *["asset"] * (len(own) == len(moves))])
    show(table(_trimmed(listed), "The first moves", limit=15))
    other = "haircut" if case.method == "fifo" else "fifo"
    second = case.by(other)
    both = pd.concat({each.method: each.summary() for each in (case, second)}, names=["method"])
    show(
        "Units have no serial numbers, so which units left a mixed balance is a convention. "
        "By FIFO the oldest leave first. By haircut each payment carries its share. What both "
        "agree on is the safer ground.",
        table(_trimmed(both.reset_index("method")), "By each method"),
    )
    # By FIFO, someone who hands a dupe straight to a mule hands over their older, clean units.
    missed = second.holders()
    missed = missed[(missed["role"] == FREE) & ~missed["account"].isin(case.holders()["account"])]
    if len(missed):
        missed = missed.drop(columns=["account", "role"])
        show(table(missed, f"Got it for nothing, but only by {other}", limit=8))


def people(file: File) -> None:
    """Who had it, in which role and on what evidence, and what they got for it."""
    if not (case := file.case) or (holders := case.holders()).empty:
        return
    show(
        heading("Who had it", 2),
        "A role says how someone came by the value. It proves no intent. Value that left and "
        "came back counts as received each time.",
    )
    for role, group in holders.groupby("role", sort=False):
        caption = f"{count(group['account'].nunique(), 'player')} who {role}"
        caption = caption.replace("players who has", "players who have")
        show(table(group.drop(columns=["account", "role"]), caption, limit=10))
    if len(proceeds := case.proceeds()):
        show(
            heading("Proceeds"),
            "What was got in exchange. It is no part of the excess, and the plan leaves it alone. "
            "The share is how much of the price was traced value.",
            table(proceeds.drop(columns="account"), limit=10),
        )


def repair(file: File) -> None:
    """The plan, what it recovers, and its proof."""
    if not (case := file.case) or not (case.ends or case.excess.corrections):
        return
    spare = is_on("spare_traders", file.given["spare_traders"] or "true")
    plan, name = case.plan(spare), file.journal.forensics.name
    show(heading("The proposed repair", 2))
    if case.chargeable is not case:
        part = "part of the excess" if case.chargeable.ends else "the excess"
        show(
            f"No single entry is at fault for {part}, so no player is asked to pay "
            "that back. Trace the refs you suspect."
        )
    elif not case.findings:
        show("This plan supposes that none of the value should have been paid.")
    for asset, excess, recovered, share in plan.recovery.to_numpy()[:8]:
        show(f"It recovers {exact(recovered)} of {exact(excess)} {asset}, or {share:.0%}.")
    if len(plan.entries):
        show(
            "It takes the value from those who made it or got it for nothing"
            + (", and spares those who gave something" if spare else " or by trade")
            + ". Those who made it also repay what they spent, if they can.",
            f"Replayed through the fold on the closing balances, {count(len(plan.proof), 'entry')} "
            "balanced and overdrew nobody. Applied a second time, nothing changed.",
        )
    for part, caption in (("entries", "Compensating entries"), ("corrections", "Rows to correct")):
        if len(rows := getattr(plan, part)):
            rows = rows.assign(account=rows["account"].map(name))
            show(table(_trimmed(rows.drop(columns=["kind", "memo"], errors="ignore")), caption))
            data = b64encode(plan.to_csv(part).encode()).decode()
            link = f'<a download="{part}.csv" href="data:text/csv;base64,{data}">{part}.csv</a>'
            show(Html(f"<p>To review: {link}</p>", f"{part}.csv"))
    if file.given["plan_folder"]:
        plan.save(file.given["plan_folder"])
    show("Nothing has been changed: ledgerlib never writes to a game's database.")


def record(file: File) -> None:
    """The leads that this case leaves open, and the hash of each input."""
    journal, taken = file.journal, {f.id for f in (file.case.findings if file.case else ())}
    if others := [lead for lead in journal.forensics.leads() if lead.id not in taken]:
        show(
            heading("Other leads", 2),
            "To open one, run this page again with its id as the finding.",
        )
        show(table(_findings(others), limit=10))
    settings = [Path(file.given[name]) for name in ("config", "reducer") if file.given[name]]
    show(heading("Inputs", 2))
    if len(hashes := inputs.hashed(journal.source, settings)):
        show(table(hashes, limit=len(hashes)))
    else:
        show("The journal was not read from files, so there is nothing to hash.")


def _nothing(file: File) -> Html:
    report = file.journal.forensics.report
    if file.account or file.asset:
        return banner("No finding to follow", "No error or suspect payout names this.", "quiet")
    ran = sum(check.status != "skipped" for check in report.checks)
    text = f"{count(ran, 'check')} found no error and no value paid twice or out of the ordinary."
    if report.findings:
        text += f" The reconcile report lists {count(len(report.findings), 'lesser warning')}."
    return banner("Nothing to investigate", text, "pass" if ran else "quiet")


def _account_of(case: Case) -> list[str]:
    if not case.place:
        return [f"No value was created. {each.next_step}" for each in case.findings[:1]]
    stated = case.reader.source.has_statements or case.excess.phantoms
    lines = [_PLACES["journal only" if case.place == "journal" and stated else case.place]]
    lines = lines if case.findings else []
    if first := case.first:
        when = f", at {first.time:%Y-%m-%d %H:%M:%S} UTC" if first.time else ""
        ref = case.reader.short_ref(first)
        lines.append(f"The first {'bad ' * bool(case.findings)}op is {ref}{when} ({first.origin}).")
    for row in case.summary().head(3).to_dict("records"):
        parts = [f"{exact(row[part])} is {where}" for part, where in _PARTS.items() if row[part]]
        lines.append(f"Of the {exact(row['excess'])} {row['asset']}, {'; '.join(parts)}.")
    return lines


def _findings(findings: Sequence[Finding]) -> pd.DataFrame:
    rows = [(finding.id, unbroken(finding.check), finding.message) for finding in findings]
    return pd.DataFrame(rows, columns=["id", "check", "what"])


def _trimmed(frame: pd.DataFrame) -> pd.DataFrame:
    """Ready to read: without the columns that say nothing, or the "no" of a yes or no."""
    frame = frame.loc[:, [frame.empty or any(map(bool, frame[name].dropna())) for name in frame]]
    if "same_owner" in frame:
        frame = frame.assign(same_owner=frame["same_owner"].map({True: "yes", False: ""}))
    return frame
