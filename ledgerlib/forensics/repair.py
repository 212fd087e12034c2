"""A repair to review: compensating entries, proved on the fold, and rows to correct."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.core.frames import frame
from ledgerlib.core.model import COMPENSATION
from ledgerlib.fold.core import Core, Holding
from ledgerlib.fold.verdict import APPLIED, REPLAYED
from ledgerlib.forensics.books import Balance, Row
from ledgerlib.forensics.excess import Correction, Excess
from ledgerlib.forensics.repayments import ref_for
from ledgerlib.forensics.roles import MADE
from ledgerlib.forensics.taint import Seed
from ledgerlib.output import write_csv

if TYPE_CHECKING:
    from ledgerlib.forensics.case import Case

Legs = list[tuple[str, str, int, str | None]]  # account, asset, units, parcel
Owed = Counter[tuple[str, str | None]]  # by account and parcel
_CREDITORS = ["holder", "escrow", "world", "unseen"]  # in the order in which they are repaid


@dataclass(frozen=True, repr=False)
class Plan:
    entries: pd.DataFrame  # ref, kind, account, asset, delta, related_ref, memo: a row a leg
    corrections: pd.DataFrame  # record, account, asset, column, change, reason, rows
    recovery: pd.DataFrame  # asset, excess, recovered, share
    proof: pd.DataFrame  # ref, and the fold's verdict on it the first time and the second
    notes: list[str]  # what it leaves out, and why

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
        counts = f"<Plan: {len(self.proof)} entries, {len(self.corrections)} corrections>"
        return "\n".join([counts, *self.notes])


def propose(case: Case, excess: Excess, spare_traders: bool) -> Plan:
    """Plan for this part of a case's excess, op by op. What it recovers is a share of all."""
    books, parts = case.books, dict(case.by_op(excess))
    holdings = {holding for part in parts.values() for holding in part.roles.shares}
    for part in parts.values():
        for seed in part.excess.payments:
            holdings |= {(debt.account, seed.row.asset) for debt in part.debts(seed)}
    balances = books.balances(holdings)
    planner = _Planner(case, balances, spare_traders)
    for op, part in parts.items():
        planner.settle(op, part)
    totals, recovered, amount = Counter[str](), planner.recovered, books.amount
    for (_, asset), units in case.ends.items():
        totals[asset] += units
    for _, asset, units, _ in excess.phantoms:
        recovered[asset] += units
    return Plan(
        frame(
            [
                (ref, COMPENSATION, account, asset, amount(units), parcel, planner.memos[ref])
                for ref, legs in planner.entries.items()
                for account, asset, units, parcel in legs
            ],
            "ref kind account asset delta related_ref memo",
        ),
        frame(
            [
                (*c[:4], amount(c.change), c.reason, "; ".join(c.rows))
                for c in (*excess.corrections, *planner.corrections)
            ],
            "record account asset column change reason rows",
        ),
        frame(
            [(x, amount(n), amount(recovered[x]), recovered[x] / n) for x, n in totals.items()],
            "asset excess recovered share",
        ),
        _prove(planner.entries, balances, {charge.row.account for charge in excess.charges}),
        list(_left_out(case, excess, planner.earlier)),
    )


def _left_out(case: Case, excess: Excess, earlier: Counter[str]) -> Iterator[str]:
    if excess != case.excess:
        yield (
            "A plan is proposed only for open errors: a warning, an acknowledged finding or a "
            "payment that was merely followed proves no debt. Set `unproved` to plan for those too."
        )
    if any(seed.blameless for seed in excess.seeds):
        yield (
            "No single entry is at fault for a high total or an overdrawn pool, so no player is "
            "asked to pay that back. Trace the refs you suspect."
        )
    for asset, units in (+earlier).items():
        size = case.books.digits(units)
        yield f"Earlier plans have settled {size} {asset}, which nobody is asked for again."


class _Planner:
    """Settles one op after another, out of what each holder has left."""

    def __init__(self, case: Case, balances: dict[Holding, Balance], spare_traders: bool) -> None:
        self.entries: dict[str, Legs] = {}
        self.memos: dict[str, str] = {}
        self.corrections: list[Correction] = []
        self.recovered, self.earlier = Counter[str](), Counter[str]()
        self._balances, self._spare_traders = balances, spare_traders
        self._taken, self._returned = Counter[Holding](), Counter[Holding]()
        self._repaid: dict[str | None, Counter[Row]] = {}
        for row, op in case.repaid.items():
            self._repaid.setdefault(op, Counter())[row] = -row.delta

    def settle(self, op: str, part: Case) -> None:
        """Take back what an op paid out. Once all of that is back, refund what it charged."""
        paid, assets = self._paid(op, part), sorted({seed.row.asset for seed in part.excess.seeds})
        outstanding = [self._collect(op, part, asset, paid) for asset in assets]
        for charge in () if any(outstanding) else part.excess.charges:
            if charge.row.holding not in paid:
                owed = self._owed(part, [charge], 0)
                self._enter(op, charge.row.holding, owed.total(), owed, f"Refunds {charge.row.ref}")

    def _collect(self, op: str, part: Case, asset: str, paid: Counter[Holding]) -> int:
        """First the value where it is, then what its makers spent. Gives what is still owed."""
        seeds = [seed for seed in part.excess.seeds if seed.row.asset == asset]
        appeared = {seed.row.holding: seed for seed in seeds if seed.appeared}
        shares = {
            holding: share for holding, share in part.roles.shares.items() if holding[1] == asset
        }
        before = sum(paid[holding] for holding in shares)
        owed = self._owed(part, seeds, before)
        held = part.roles.unearned if self._spare_traders else lambda h: part.trail.ends.get(h, 0)
        claims = [(holding, min(held(holding), s.received)) for holding, s in shares.items()]
        claims += [(holding, s.spent) for holding, s in shares.items() if s.role == MADE]
        left, takings = owed.total(), Counter[Holding]()
        for holding, claim in claims:
            unrecorded = appeared[holding].units if holding in appeared else 0
            units = min(claim, left, self._spendable(holding, unrecorded))
            if units > 0 and holding not in paid:
                takings[holding] += units
                self._taken[holding] += units
                left -= units
        self.recovered[asset] += before + takings.total()
        for holding, seed in appeared.items():
            self.corrections += _uncover(seed, takings.pop(holding, 0))
        for holding, units in takings.items():
            self._enter(op, holding, units, owed, f"Takes back the excess of {seeds[0].row.ref}")
        return left

    def _paid(self, op: str, part: Case) -> Counter[Holding]:
        """What each has paid for this op. A later compensation that names no op may be for it."""
        paid = Counter[Holding]()
        for row, units in self._repaid.get(op, {}).items():
            paid[row.holding] += units
        unnamed, first = self._repaid.get(None, Counter()), part.first
        received = {holding: share.received for holding, share in part.roles.shares.items()}
        received |= {c.row.holding: c.units for c in part.excess.charges}
        for row in unnamed:
            if (holding := row.holding) in received and first and row.seq > first.seq:
                units = min(unnamed[row], received[holding])
                paid[holding] += units
                unnamed[row] -= units
        for (_, asset), units in paid.items():
            self.earlier[asset] += units
        return paid

    def _owed(self, part: Case, seeds: list[Seed], repaid: int) -> Owed:
        """What each account or parcel is still owed. A lender is, while its overdraft stands."""
        debts = [(debt, seed) for seed in seeds for debt in part.debts(seed)]
        owed = Owed()
        for debt, seed in sorted(debts, key=lambda each: _CREDITORS.index(each[0].class_)):
            units, repaid = max(debt.units - repaid, 0), max(repaid - debt.units, 0)
            if seed.borrowed:
                lender = debt.account, seed.row.asset
                units = min(units, max(-_least(self._balances[lender]) - self._returned[lender], 0))
            owed[debt.account, debt.parcel] += units
        return owed

    def _spendable(self, holding: Holding, unrecorded: int) -> int:
        balance = self._balances[holding]
        has = _least(balance._replace(journalled=balance.journalled + unrecorded))
        return has - balance.held - self._taken[holding]

    def _enter(self, op: str, holding: Holding, units: int, owed: Owed, memo: str) -> None:
        ref, asset = ref_for(op, holding), holding[1]
        legs = self.entries.setdefault(ref, [])
        legs.append((*holding, -units, None))
        self.memos[ref] = memo
        for (creditor, parcel), due in owed.items():
            if part := min(units, due):
                legs.append((creditor, asset, part, parcel))
                owed[creditor, parcel] -= part
                self._returned[creditor, asset] += part
                units -= part


def _least(balance: Balance) -> int:
    return balance.journalled if balance.stated is None else min(balance.journalled, balance.stated)


def _uncover(seed: Seed, taken: int) -> Iterator[Correction]:
    """Value that appeared with no row is taken back with no row. The rest is put on the record."""
    holding, rows = seed.row.holding, [seed.row.origin]
    if taken:
        reason = "It appeared in the balance with no entry."
        yield Correction("stated balances", *holding, "balance", -taken, reason, rows)
    if seed.units > taken:
        reason = "This much appeared and was passed on. Add a row, so that the journal agrees."
        yield Correction("journal", *holding, "delta", seed.units - taken, reason, rows)


def _prove(
    entries: dict[str, Legs], balances: dict[Holding, Balance], world: set[str]
) -> pd.DataFrame:
    """Apply the entries twice to the closing balances, in the fold that refuses any overdraft."""
    ledger = Core(is_world=world.__contains__, history=False)
    ledger.balances = {holding: _least(balance) for holding, balance in balances.items()}
    ledger.held = {holding: balance.held for holding, balance in balances.items()}

    def apply_all() -> list[object]:
        return [
            ledger.apply(ref, [leg[:3] for leg in legs], COMPENSATION)
            for ref, legs in entries.items()
        ]

    first, once = apply_all(), dict(ledger.balances)
    second = apply_all()
    if set(first) - {APPLIED} or set(second) - {REPLAYED} or ledger.balances != once:
        raise AssertionError(f"The fold did not accept the plan: {first}, then {second}.")
    return frame(zip(entries, map(str, first), map(str, second), strict=True), "ref first second")
