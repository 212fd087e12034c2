"""What a finding says was gained or lost, and in which record."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from ledgerlib.checks.findings import Cause, Finding
from ledgerlib.core.sql import fill
from ledgerlib.fold.core import Holding
from ledgerlib.forensics.books import Books, Row
from ledgerlib.forensics.taint import Seed

Place = Literal["journal", "stated balances", "both"]

_UNDERPAID = "They were overcharged, or not paid in full."
_VANISHED = "It left one account and reached no other."
_UNSTATED = "The journal gives it to them, and the table of balances does not."
_FELL = "Their stated balance fell with no row to explain it."


class Phantom(NamedTuple):
    """Value that only one record shows. No entry moved it, so there is nothing to follow."""

    account: str
    asset: str
    units: int
    place: Place


class Loss(NamedTuple):
    """Value that someone is short of. Nobody is named if the rows do not show who."""

    account: str | None
    asset: str
    units: int
    how: str


class Correction(NamedTuple):
    """A row to put right: by how much, in which record, and where to find it."""

    record: Literal["journal", "stated balances"]
    account: str
    asset: str
    column: str
    change: int
    reason: str
    rows: Sequence[str]


@dataclass
class Excess:
    seeds: list[Seed] = field(default_factory=list)
    charges: list[Seed] = field(default_factory=list)  # what bad ops paid to the world
    phantoms: list[Phantom] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what could not be followed

    @property
    def payments(self) -> list[Seed]:
        return [*self.seeds, *self.charges]


def joined(parts: Iterable[Excess]) -> Excess:
    """Where two findings are about one leg, its value counts once."""
    total = Excess()
    for part in parts:
        for name, items in vars(part).items():
            getattr(total, name).extend(items)
    for seeds in total.seeds, total.charges:
        ranked = sorted(seeds, key=lambda seed: (not seed.blameless, seed.units))
        once = {(seed.row.id, seed.appeared): seed for seed in ranked}
        seeds[:] = sorted(once.values(), key=lambda seed: seed.row.seq)
    return total


def paid_out(rows: Iterable[Row]) -> Excess:
    """All that these legs paid in to anyone."""
    return Excess([Seed(row, row.delta) for row in rows if row.delta > 0])


def of_causes(books: Books, causes: Sequence[Cause], every: Sequence[Finding]) -> list[Excess]:
    """The excess of each of these findings, out of `every` finding on the journal."""
    gaps: dict[str, Counter[Holding]] = {"balance-drift": Counter(), "broken-chain": Counter()}
    for finding in every:
        if finding.check in gaps:
            gaps[finding.check][_holding(finding)] += _units(books, finding, "gap")
    readings = _READINGS | {
        "balance-drift": partial(_drift, breaks=gaps["broken-chain"]),
        "broken-chain": partial(_broken_chain, drifts=gaps["balance-drift"]),
    }
    refs = {ref for finding, _ in causes for ref in finding.refs}
    named = books.of_refs(refs)
    by_ref: dict[str, list[Row]] = {ref: [] for ref in refs}
    # The halves of a transfer have a ref each, and belong together.
    endings = books.source.half_endings
    halves = books.entries({row.entry for row in named if row.ref.endswith(endings)})
    for row in named:
        by_ref[row.ref] += [row, *(r for r in halves.get(row.entry, ()) if r.ref != row.ref)]

    def read(fault: Cause) -> Excess:
        if fault.finding.facts.get("of_setup"):  # the export is misread, so no amount is true
            return Excess()
        own = {row.id: row for ref in fault.finding.refs for row in by_ref[ref]}
        rows = sorted(own.values(), key=lambda row: row.seq)
        check = "" if fault.finding.facts.get("received") else fault.finding.check
        return readings.get(check, _reported)(books, fault, rows)

    return list(map(read, causes))


def _units(books: Books, finding: Finding, fact: Literal["gap", "held_gap", "excess"]) -> int:
    return books.units(finding.facts.get(fact) or 0)


def _holding(finding: Finding) -> Holding:
    return str(finding.account), str(finding.asset)


def _entry_at(finding: Finding, rows: list[Row]) -> list[Row]:
    entries = {row.entry for row in rows if row.seq == finding.seq}
    return [row for row in rows if row.entry in entries]


def _last(rows: Sequence[Row], asset: str | None, units: int) -> Excess:
    """The last units that these legs paid in. Players' legs count before the world's."""
    seeds = []
    ranked = sorted(rows, key=lambda row: row.class_ in ("holder", "escrow"))
    for row in reversed(ranked):
        if row.asset == asset and row.delta > 0 and units > 0:
            seeds.append(Seed(row, min(row.delta, units)))
            units -= row.delta
    return Excess(sorted(seeds, key=lambda seed: seed.row.seq))


def _misrecorded(books: Books, cause: Cause) -> Excess | None:
    """If the stated balances never followed the bad rows, it is the rows that are wrong."""
    finding, consequences = cause
    gaps = {}
    for check in ("broken-chain", "balance-drift"):
        for each in consequences:
            if each.check == check and each.facts.get("gap"):
                gaps[_holding(each)] = books.units(each.facts["gap"])
    if not gaps:
        return None
    reason = "The stated balance never followed this entry, so a row was edited, lost or copied."
    phantoms = [Phantom(*holding, -gap, "journal") for holding, gap in gaps.items() if gap < 0]
    corrections = [
        Correction("journal", *holding, "delta", gap, reason, finding.rows)
        for holding, gap in gaps.items()
    ]
    return Excess(phantoms=phantoms, corrections=corrections)


def _reported(books: Books, cause: Cause, rows: list[Row]) -> Excess:
    """For a finding that says how much its account got too much or, below zero, too little."""
    finding = cause.finding
    units = _units(books, finding, "excess") if finding.asset else 0
    if units < 0:
        return Excess(losses=[Loss(finding.account, str(finding.asset), -units, _UNDERPAID)])
    if units and finding.seq not in (None, *(row.seq for row in rows)):
        at = fill("seq = $seq and account = $account", seq=finding.seq, account=finding.account)
        rows = [*{row.id: row for row in (*rows, *books.rows(at))}.values()]
    own = [row for row in rows if finding.account in (None, row.account)]
    found = _last(sorted(own, key=lambda row: row.seq), finding.asset, units)
    if (missing := units - sum(seed.units for seed in found.seeds)) > 0:
        size = f"{books.digits(missing)} {finding.asset}"
        found.notes.append(f"{size} of {finding.id} is in no row that it names, so is left out.")
    return _sorted_out(found)


def _unbalanced(books: Books, cause: Cause, rows: list[Row]) -> Excess:
    finding = cause.finding
    units = books.units(finding.found or 0) - books.units(finding.expected or 0)
    paid = _last(_entry_at(finding, rows), finding.asset, units)
    if units < 0:
        paid.losses.append(Loss(None, str(finding.asset), -units, _VANISHED))
    return _misrecorded(books, cause) or paid


def _copies(books: Books, cause: Cause, rows: list[Row]) -> Excess:
    finding = cause.finding
    if finding.check == "repeated-ref":
        rows = [row for row in rows if row.entry != rows[0].entry]
    else:
        rows = _entry_at(finding, rows)
    return _misrecorded(books, cause) or _sorted_out(paid_out(rows))


def _sorted_out(paid: Excess) -> Excess:
    """What went to the world is nobody's gain. It is a charge."""
    gains = [seed for seed in paid.seeds if seed.row.class_ in ("holder", "escrow")]
    charges = [seed for seed in paid.seeds if seed.row.class_ == "world"]
    return Excess(gains, charges, notes=paid.notes)


def _drift(books: Books, cause: Cause, rows: list[Row], breaks: Counter[Holding]) -> Excess:
    finding = cause.finding
    holding = _holding(finding)
    gap, held_gap = (_units(books, finding, name) for name in ("gap", "held_gap"))
    if gap > breaks[holding] > 0 or gap < breaks[holding] < 0:
        gap -= breaks[holding]  # that much belongs to the breaks in its chain
    reason = "No entry accounts for the difference."
    corrections = [
        Correction("stated balances", *holding, column, -change, reason, finding.rows)
        for column, change in (("balance", gap), ("held", held_gap))
        if change
    ]
    return Excess(
        phantoms=[Phantom(*holding, gap, "stated balances")] if gap > 0 else [],
        losses=[Loss(*holding, -gap, _UNSTATED)] if gap < 0 else [],
        corrections=corrections,
    )


def _broken_chain(books: Books, cause: Cause, rows: list[Row], drifts: Counter[Holding]) -> Excess:
    finding, consequences = cause
    holding, gap = _holding(finding), books.units(finding.facts["gap"])
    undone = [each for each in consequences if each.check == "broken-chain"]
    agrees = books.source.has_statements and not drifts[holding]
    if agrees or any(each.account == finding.account for each in undone):
        reason = "Later balances agree with the entries, so only this row's is wrong."
        return Excess(
            corrections=[Correction("journal", *holding, "balance", -gap, reason, finding.rows)]
        )
    if gap < 0 or undone:
        reason = "The stated balance moved between two rows, so a row is missing or edited."
        lost = [
            Correction("journal", str(f.account), holding[1], "delta", change, reason, f.rows)
            for f in (finding, *undone)
            for change in [books.units(f.facts["gap"])]
        ]
        return Excess(losses=[] if undone else [Loss(*holding, -gap, _FELL)], corrections=lost)
    at = [r for r in rows if r.seq == finding.seq and r.holding == holding]
    return Excess([Seed(row, gap, appeared=True) for row in at[:1]])


def _overdraft(books: Books, cause: Cause, rows: list[Row]) -> Excess:
    finding = cause.finding
    if parcel := finding.facts.get("parcel"):
        over, paid = _units(books, finding, "excess"), rows
        # The finding counts what a plan put back as taken in, which hides its earlier releases.
        subaccount = _holding(finding), parcel
        if back := [row for row in books.compensations if (row.holding, row.parcel) == subaccount]:
            over += sum(row.delta for row in back)
            moved = books.deals({back[0].entry})[back[0].entry]
            released = {r.entry for r in moved if r.parcel == parcel and r.delta < 0}
            paid = [row for legs in books.entries(released).values() for row in legs]
        return _last([row for row in paid if row.account != finding.account], finding.asset, over)
    # Each entry that took the holding to a new low paid out that much that was not there.
    pool = books.statement(*_holding(finding), parcels=False)
    levels = {row.entry: row.balance or 0 for row in pool}
    lowest, short = 0, {}
    for entry, level in levels.items():
        if level < lowest:
            short[entry], lowest = lowest - level, level
    total = joined(
        _last([row for row in legs if row.account != finding.account], finding.asset, short[entry])
        for entry, legs in books.entries(short).items()
    )
    # Whoever finds a pool empty need not be the one who drained it.
    blameless = any(row.class_ == "escrow" for row in pool)
    total.seeds = [seed._replace(borrowed=True, blameless=blameless) for seed in total.seeds]
    return total


def _oversupply(books: Books, cause: Cause, rows: list[Row]) -> Excess:
    """The last units that the world paid in from the first bad op on."""
    finding = cause.finding
    if finding.seq is None or not rows:
        return Excess()
    first = min(row.seq for row in rows)
    since = books.rows(fill("asset = $asset and seq >= $seq", asset=finding.asset, seq=first))
    minting = {row.entry for row in since if row.delta < 0 and row.class_ in ("world", "unseen")}
    minted = [r for r in since if r.entry in minting and r.class_ in ("holder", "escrow")]
    over = books.units(finding.found or 0) - books.units(finding.expected or 0)
    return _last(minted or rows, finding.asset, over)


def _outlier(books: Books, cause: Cause, rows: list[Row]) -> Excess:
    finding, facts = cause.finding, cause.finding.facts
    if not (seqs := set(facts.get("seqs", ()))):  # an older archive did not keep them
        return _reported(books, cause, rows)
    bad = [r for r in rows if r.seq in seqs and r.class_ == "holder" and r.asset == finding.asset]
    if facts["level"] != "entry":
        beyond = _last(bad, finding.asset, books.units(facts["excess"]))
        beyond.seeds = [seed._replace(blameless=facts["level"] == "total") for seed in beyond.seeds]
        return beyond
    typical = books.units(facts["typical"])
    return Excess([Seed(r, r.delta - typical) for r in bad if r.delta > typical])


_READINGS: dict[str, Callable[[Books, Cause, list[Row]], Excess]] = {
    "unbalanced": _unbalanced,
    "repeated-ref": _copies,
    "retry-twin": _copies,
    "overdraft": _overdraft,
    "oversupply": _oversupply,
    "outlier": _outlier,
}
