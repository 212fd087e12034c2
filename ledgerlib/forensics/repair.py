"""A repair to review: compensating entries, proved on the fold, and rows to correct."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import fill
from ledgerlib.fold.core import Core, Holding
from ledgerlib.fold.verdict import APPLIED, REPLAYED
from ledgerlib.forensics.books import Balance
from ledgerlib.forensics.excess import Correction
from ledgerlib.forensics.frames import frame
from ledgerlib.forensics.roles import MADE
from ledgerlib.output import write_csv

if TYPE_CHECKING:
    from ledgerlib.forensics.case import Case

KIND = "compensation"
WRITE_OFF = f"world/{KIND}"  # takes back value that no account paid

Creditor = tuple[str, str | None]  # an account, and the parcel in it
Entries = dict[str, list[tuple[str, str, int, str | None]]]  # ref: account, asset, units, parcel


@dataclass(frozen=True, repr=False)
class Plan:
    entries: pd.DataFrame  # ref, kind, account, asset, delta, related_ref, memo: a row a leg
    corrections: pd.DataFrame  # record, account, asset, column, change, reason, rows
    recovery: pd.DataFrame  # asset, excess, recovered, share
    proof: pd.DataFrame  # ref, and the fold's verdict on it the first time and the second

    def to_csv(self, part: str = "entries") -> str:
        """The "entries" or the "corrections"."""
        table, text = getattr(self, part), StringIO()
        rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
        write_csv(text, list(table.columns), rows)
        return text.getvalue()

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write `entries.csv` and `corrections.csv`."""
        paths = [Path(folder, f"{part}.csv") for part in ("entries", "corrections")]
        texts = [self.to_csv(path.stem).encode() for path in paths]
        try:
            for path, text in zip(paths, texts, strict=True):
                if path.exists() and path.read_bytes() != text:
                    raise InputError(f"{path} exists and differs. Move it, or give another folder.")
            Path(folder).mkdir(parents=True, exist_ok=True)
            for path, text in zip(paths, texts, strict=True):
                path.write_bytes(text)
        except OSError as error:
            raise InputError(f"Cannot write the plan to {folder}: {error.strerror}.") from None
        return paths

    def __repr__(self) -> str:
        return f"<Plan: {len(self.proof)} entries, {len(self.corrections)} corrections>"


def propose(whole: Case, spare_traders: bool) -> Plan:
    """Plan for the part that some entry is at fault for. What it recovers is a share of all."""
    case = whole.chargeable
    books, excess = case.books, case.excess
    # Followed apart, so that who has overdrawn value never pays for another finding's excess.
    made, lent = case.part(lambda seed: not seed.borrowed), case.part(lambda seed: seed.borrowed)
    owed, overdrawn = _owed(made), _owed(lent)
    creditors = {(a, asset) for each in (owed, overdrawn) for asset in each for a, _ in each[asset]}
    balances = books.balances({*made.shares, *lent.shares, *case.ends, *creditors})
    # An applied plan can blur who was at fault, so look for it under the whole case's refs too.
    prefix, done = _prefix(case), _already_taken(case)
    if _prefix(whole) != prefix:
        done += _already_taken(whole)
    left = Counter({asset: debts.total() for asset, debts in owed.items()}) - _by_asset(done)
    standing, takings = Counter[str](), Counter[Holding]()
    for asset, debts in overdrawn.items():
        for (lender, parcel), units in debts.items():
            short = min(units, max(-_least(balances[lender, asset]), 0))
            owed[asset][lender, parcel] += short
            standing[asset] += short
    _take(made, balances, left, done, spare_traders, takings)
    _take(lent, balances, standing, done, spare_traders, takings)
    corrections = [*excess.corrections, *_uncover(case, takings)]
    totals, recovered = _by_asset(whole.ends), _by_asset(takings + done)
    for _, asset, units in excess.phantoms:
        recovered[asset] += units
    for holding in _appeared(case):
        takings.pop(holding, None)

    entries: Entries = {}
    for (account, asset), units in takings.items():
        legs = entries[prefix + _digest(f"{account}\0{asset}")] = [(account, asset, -units, None)]
        for (creditor, parcel), due in owed[asset].items():
            if part := min(units, due):
                legs.append((creditor, asset, part, parcel))
                owed[asset][creditor, parcel] -= part
                units -= part

    amount, memo = books.amount, f"Takes back the excess of {case.first and case.first.ref}"
    return Plan(
        frame(
            [
                (ref, KIND, account, asset, amount(units), parcel, memo)
                for ref, legs in entries.items()
                for account, asset, units, parcel in legs
            ],
            "ref kind account asset delta related_ref memo",
        ),
        frame(
            [(*c[:4], amount(c.change), c.reason, "; ".join(c.rows)) for c in corrections],
            "record account asset column change reason rows",
        ),
        frame(
            [(x, amount(n), amount(recovered[x]), recovered[x] / n) for x, n in totals.items()],
            "asset excess recovered share",
        ),
        _prove(case, entries, balances),
    )


def _owed(case: Case) -> dict[str, Counter[Creditor]]:
    """For each asset, who paid the excess: players first, then escrow, then the world."""
    debts: list[tuple[int, str, str, str | None, int]] = []
    for row, units, appeared, *_ in case.excess.seeds:
        legs = [r for r in case.deals[row.entry] if (r.entry, r.asset) == (row.entry, row.asset)]
        payers = [leg for leg in legs if leg.delta < 0]
        if appeared or sum(leg.delta for leg in legs) > 0:  # it came from nowhere
            debts.append((2, row.asset, WRITE_OFF, None, units))
            continue
        for leg in sorted(payers, key=lambda leg: (leg.delta != -row.delta, leg.delta)):
            rank = {"holder": 0, "escrow": 1}.get(leg.class_, 2)
            account = WRITE_OFF if leg.class_ == "unseen" else leg.account
            if part := min(units, -leg.delta):
                debts.append((rank, row.asset, account, leg.parcel, part))
                units -= part
    owed: dict[str, Counter[Creditor]] = defaultdict(Counter)
    for _, asset, account, parcel, units in sorted(debts, key=lambda debt: debt[0]):
        owed[asset][account, parcel] += units
    return owed


def _by_asset(amounts: Counter[Holding]) -> Counter[str]:
    totals = Counter[str]()
    for (_, asset), units in amounts.items():
        totals[asset] += units
    return totals


def _prefix(case: Case) -> str:
    return f"{KIND}:{_digest(case.first.ref if case.first else '')}:"


def _already_taken(case: Case) -> Counter[Holding]:
    """What an earlier plan for this case took, if the journal shows it as applied."""
    taken: Counter[Holding] = Counter()
    if case.first:
        applied = fill("contains(ref, $prefix) and delta < 0", prefix=_prefix(case))
        for row in case.books.rows(applied):
            taken[row.account, row.asset] -= row.delta
    return taken


def _take(
    case: Case,
    balances: dict[Holding, Balance],
    left: Counter[str],
    done: Counter[Holding],
    spare_traders: bool,
    takings: Counter[Holding],
) -> None:
    """First the value where it is. Then, from those who made it, as much as they spent of it.

    It adds to `takings`, and uses up `left`, which is what is owed of each asset.
    """
    appeared = _appeared(case)

    def take(holding: Holding, units: int, from_world: bool = False) -> None:
        balance = balances[holding]
        has = _least(balance._replace(journalled=balance.journalled + appeared[holding]))
        most = units if from_world else has - balance.held - takings[holding]
        if holding not in done and (units := min(units, most, left[holding[1]])) > 0:
            takings[holding] += units
            left[holding[1]] -= units

    for holding in case.shares:
        take(holding, case.unearned(holding) if spare_traders else case.trail.ends.get(holding, 0))
    for holding, share in case.shares.items():
        if share.role == MADE:
            take(holding, share.spent)
    # What a repeated entry charged is refunded, once all that it gave has been taken back.
    charges = [seed for seed in case.excess.seeds if seed.row.class_ == "world"]
    given = {seed.row.asset for seed in case.excess.seeds} - {seed.row.asset for seed in charges}
    if case.excess.copied and not any(left[asset] > 0 for asset in given):
        for row, units, *_ in charges:
            take((row.account, row.asset), units, from_world=True)


def _appeared(case: Case) -> Counter[Holding]:
    appeared: Counter[Holding] = Counter()
    for row, units, *_ in (seed for seed in case.excess.seeds if seed.appeared):
        appeared[row.account, row.asset] += units
    return appeared


def _least(balance: Balance) -> int:
    return balance.journalled if balance.stated is None else min(balance.journalled, balance.stated)


def _uncover(case: Case, takings: dict[Holding, int]) -> list[Correction]:
    """Value that appeared with no row is taken back with no row. The rest is put on the record."""
    corrections = []
    for holding, units in _appeared(case).items():
        rows = [s.row.origin for s in case.excess.seeds if (s.row.account, s.row.asset) == holding]
        if taken := takings.get(holding, 0):
            reason = "It appeared in the balance with no entry."
            corrections.append(
                Correction("stated balances", *holding, "balance", -taken, reason, rows)
            )
        if units > taken:
            reason = "This much appeared and was passed on. Add a row, so that the journal agrees."
            corrections.append(
                Correction("journal", *holding, "delta", units - taken, reason, rows)
            )
    return corrections


def _prove(case: Case, entries: Entries, balances: dict[Holding, Balance]) -> pd.DataFrame:
    """Apply the entries twice to the closing balances, in the fold that refuses any overdraft."""
    classes = case.trail.classes
    ledger = Core(is_world=lambda account: classes.get(account) == "world", history=False)
    ledger.balances = {holding: _least(balance) for holding, balance in balances.items()}
    ledger.held = {holding: balance.held for holding, balance in balances.items()}

    def apply_all() -> list[object]:
        return [ledger.apply(ref, [leg[:3] for leg in legs], KIND) for ref, legs in entries.items()]

    first, once = apply_all(), dict(ledger.balances)
    second = apply_all()
    if set(first) - {APPLIED} or set(second) - {REPLAYED} or ledger.balances != once:
        raise AssertionError(f"The fold did not accept the plan: {first}, then {second}.")
    return frame(zip(entries, map(str, first), map(str, second), strict=True), "ref first second")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
