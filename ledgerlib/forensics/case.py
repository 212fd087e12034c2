"""The blast radius of some excess: where it is, who had it, and what they gave for it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from ledgerlib.checks.findings import Finding
from ledgerlib.core.errors import InputError
from ledgerlib.core.frames import frame
from ledgerlib.core.text import digits
from ledgerlib.fold.core import Holding
from ledgerlib.forensics import repayments, taint
from ledgerlib.forensics.books import Books, Row
from ledgerlib.forensics.excess import Excess, Loss, Place, joined, paid_out
from ledgerlib.forensics.repair import Plan, propose
from ledgerlib.forensics.repayments import WRITE_OFF, op_of
from ledgerlib.forensics.roles import FREE, MADE, ON_PAPER, TRADED, Roles, Share
from ledgerlib.forensics.taint import Seed, Trail

_PLACES = {
    "both": "is in both the journal and the stated balances: players really got it.",
    "journal": "is in the journal. The export has no stated balances of it to compare.",
    "journal only": "is in the journal only: the stated balances never counted it.",
    "stated balances": "is in the stated balances only: no entry created it.",
    "moved": "came from other players, so no value was created.",
    "overdrawn": "was paid out of a balance that did not have it.",
}
_MOST_SHARES = 5_000_000  # ops times moves, since by haircut each move may carry every op


class Debt(NamedTuple):
    """Who paid some of a seed's value, and so is owed it back."""

    class_: str
    account: str
    parcel: str | None
    units: int


@dataclass(eq=False, repr=False)
class Case:
    """Some excess, followed to the end of the journal. Every frame is exact."""

    books: Books
    excess: Excess
    method: str
    findings: Sequence[Finding] = ()
    proved: Excess = field(default_factory=Excess)  # the part that open errors prove
    named: bool = False  # it was opened on refs, which the investigator holds to be bad
    # The excess of the journal's findings on some refs, whether or not they are in this case.
    excess_of: Callable[[set[str]], list[Excess]] = lambda _: []

    @cached_property
    def first(self) -> Row | None:
        """A leg of the first bad op."""
        rows = [seed.row for seed in self.excess.payments]
        return min(rows, key=lambda row: row.seq, default=None)

    @cached_property
    def repaid(self) -> dict[Row, str | None]:
        assets = {seed.row.asset for seed in self.excess.payments}
        return repayments.applied(self.books, assets) if assets else {}

    @cached_property
    def trail(self) -> Trail:
        return taint.forwards(self.books, self.excess.seeds, self.method, self.repaid)

    @cached_property
    def deals(self) -> dict[int, list[Row]]:
        moved = {move.entry for move in self.trail.moves if move.entry is not None}
        own = {seed.row.entry for seed in self.excess.payments}
        return self.books.deals(moved | own)

    @cached_property
    def roles(self) -> Roles:
        return Roles(self.books, self.excess.seeds, self.trail, self.deals)

    @cached_property
    def ends(self) -> Counter[Holding]:
        ends = Counter(self.trail.ends)
        for account, asset, units, _ in self.excess.phantoms:
            ends[account, asset] += units
        return ends

    @property
    def place(self) -> Place | None:
        """Which record has the excess, or None if there is none."""
        places = {each.place for each in self.excess.phantoms}
        places |= {self._record_of(seed) for seed in self.excess.seeds}
        return "both" if len(places) > 1 else next(iter(places), None)

    @cached_property
    def natures(self) -> set[str]:
        """Each way in which some of the excess arose, as a key of `_PLACES`."""
        found = {"journal only" if p.place == "journal" else p.place for p in self.excess.phantoms}
        for seed in self.excess.seeds:
            if seed.borrowed:
                found.add("overdrawn")
            else:
                payers = {debt.class_ for debt in self.debts(seed)}
                found.add("moved" if payers == {"holder"} else self._record_of(seed))
        return found

    def explain(self) -> list[str]:
        """Sentences that say which record has the excess, who is short, and where it began."""
        subject = "Some of it" if len(self.natures) > 1 else "The value"
        lines = [f"{subject} {text}" for key, text in _PLACES.items() if key in self.natures]
        for name, asset, short, how in self.losses().head(3).iloc[:, 1:].to_numpy():
            size = f"{digits(short, ',')} {asset}"
            lines.append(f"{name} is {size} short. {how}" if name else f"{size} is gone. {how}")
        lines += self.excess.notes[:3]
        if not lines and self.excess.corrections:
            lines.append("No value was created: a record is wrong.")
        if self.findings and not (self.place or self.excess.corrections or self.excess.charges):
            lines.append(self.findings[0].next_step)
        if first := self.first:
            op = "bad op" if self.proved == self.excess else "op"
            when = f", at {first.time:%Y-%m-%d %H:%M:%S} UTC" if first.time else ""
            lines.append(f"The first {op} is {self.books.short_ref(first)}{when} ({first.origin}).")
        return lines

    def holdings(self) -> pd.DataFrame:
        """`account, asset, amount`: where all of it is now, world accounts included."""
        ends = self.ends.copy()
        for row, units, *_ in self.excess.charges:
            ends[row.holding] += units
        rows = [(*holding, self.books.amount(units)) for holding, units in ends.items()]
        return frame(rows, "account asset amount")

    def losses(self) -> pd.DataFrame:
        """`account, name, asset, short, how`: who was left with less by the findings."""
        gains = [seed for seed in self.excess.seeds if self.findings and not seed.borrowed]
        payments = {
            "They were charged in error.": self.excess.charges,
            "Another player got it.": gains,
        }
        paid = [
            Loss(debt.account, seed.row.asset, debt.units, how)
            for how, seeds in payments.items()
            for seed in seeds
            for debt in self.debts(seed)
            if debt.class_ == "holder"
        ]
        totals: Counter[tuple[str | None, str, str]] = Counter()
        for account, asset, units, how in (*self.excess.losses, *paid):
            totals[account, asset, how] += units
        rows = [
            (account, self.books.name(account or ""), asset, self.books.amount(units), how)
            for (account, asset, how), units in totals.most_common()
        ]
        return frame(rows, "account name asset short how")

    def summary(self) -> pd.DataFrame:
        """For each asset, the `excess`, and its parts.

        `held` is with those who made it or got it for nothing, `swapped` with those who traded
        for it, `in_escrow` on its way, `sunk` back in the world and `on_paper` in one record only.
        """
        parts = ["held", "swapped", "in_escrow", "sunk", "on_paper"]
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for (account, asset), units in self.trail.ends.items():
            if (class_ := self.trail.classes[account]) == "holder":
                unearned = self.roles.unearned((account, asset))
                totals[asset].update(held=unearned, swapped=units - unearned)
            else:
                totals[asset]["in_escrow" if class_ == "escrow" else "sunk"] += units
        for _, asset, units, _ in self.excess.phantoms:
            totals[asset]["on_paper"] += units
        rows = [
            (asset, *map(self.books.amount, [total.total(), *(total[part] for part in parts)]))
            for asset, total in totals.items()
        ]
        return frame(rows, " ".join(["asset", "excess", *parts]))

    def holders(self) -> pd.DataFrame:
        """Everyone who had any of it, with their `role` and the `evidence` for it."""
        shares = dict(self.roles.shares)
        for account, asset, units, place in self.excess.phantoms:
            shares.setdefault((account, asset), Share(units, place=place))
        order, rows = [MADE, ON_PAPER, FREE, TRADED], []
        for (account, asset), share in sorted(
            shares.items(), key=lambda s: (order.index(s[1].role), -s[1].received, s[0])
        ):
            who = account, self.books.name(account), share.role
            amounts = map(self.books.amount, (share.received, self.ends[account, asset]))
            rows.append((*who, asset, *amounts, self.roles.evidence(share)))
        return frame(rows, "account name role asset received holds evidence")

    def moves(self) -> pd.DataFrame:
        """Each time that it changed hands, in order. `giver` is empty where it first appeared."""
        rows = []
        for move in self.trail.moves:
            leg = None if move.entry is None else self.deals[move.entry][0]
            where = (leg.time, self.books.short_ref(leg), leg.kind) if leg else (None, None, None)
            giver = move.giver and self.books.name(move.giver)
            parties = giver, self.books.name(move.taker), move.asset
            own = bool(move.giver and self.books.same_owner(move.giver, move.taker))
            detail = self.roles.how(move), own, move.giver, move.taker
            rows.append((*where, *parties, self.books.amount(move.units), *detail))
        return frame(rows, "time ref kind from to asset amount how same_owner giver taker")

    def proceeds(self) -> pd.DataFrame:
        """What was got for it. `share` is the part of the price that was traced value."""
        spent: Counter[tuple[int, str, str]] = Counter()
        for move in self.trail.moves:
            if move.entry is not None and move.giver:
                spent[move.entry, move.giver, move.asset] += move.units
        rows, amount = [], self.books.amount
        for (entry, account, asset), units in spent.items():
            leg, nets = self.deals[entry][0], self.roles.nets(entry)[account]
            where = leg.time, self.books.short_ref(leg), account, self.books.name(account)
            share = min(units / max(-nets[asset], 1), 1.0)
            rows += [
                (*where, amount(units), asset, amount(net), other, share)
                for other, net in nets.items()
                if net > 0 and other != asset
            ]
        return frame(rows, "time ref account name spent spent_asset got got_asset share")

    def plan(self, spare_traders: bool = True, unproved: bool | None = None) -> Plan:
        """Compensating entries and corrected rows to review. Nothing is written anywhere.

        It covers open errors. With `unproved`, which is the default only for a case on refs, it
        also covers warnings, acknowledged findings and whatever else was followed.
        """
        whole = self.named if unproved is None else unproved
        return propose(self, self.excess if whole else self.proved, spare_traders)

    def by(self, method: str) -> Case:
        """The same excess, followed by another method."""
        return replace(self, method=method)

    def by_op(self, excess: Excess) -> Iterator[tuple[str, Case]]:
        """A case for each op at fault, which is the same whatever other ops are planned with it."""
        ops: dict[str, Excess] = defaultdict(Excess)
        settled = set(self.repaid.values())  # a repaid parcel may read as an overdrawn pool
        for seed in excess.seeds:
            if (op := op_of(seed.row)) in settled or not seed.blameless:
                ops[op].seeds.append(seed)
        seeds = [seed for each in ops.values() for seed in each.seeds]
        for charge in excess.charges:
            ops[op_of(charge.row)].charges.append(charge)
        if self.method == "haircut" and len(ops) * len(self.trail.moves) > _MOST_SHARES:
            raise InputError("That is too many ops to plan by haircut. Use fifo, or fewer ops.")
        rivals = self._rivals({seed.row.asset for seed in seeds}, settled) if seeds else []
        trails = taint.forwards_by_op(self.books, rivals + seeds, self.method, self.repaid)
        moved = {move.entry for op in ops for move in trails[op].moves if move.entry is not None}
        deals = self.deals | self.books.deals(moved - self.deals.keys())
        for op, own in ops.items():
            part = Case(self.books, own, self.method)
            part.trail, part.deals = trails[op], deals
            yield op, part

    def _rivals(self, assets: set[str], settled: set[str | None]) -> list[Seed]:
        """The other bad ops that passed this value on, since their own plans take it back."""
        passed = {move.entry for move in self.trail.moves if move.giver and move.entry is not None}
        legs = [leg for entry in passed for leg in self.deals[entry] if leg.asset in assets]
        parts = [paid_out(leg for leg in legs if settled and op_of(leg) in settled)]
        parts += self.excess_of({leg.ref for leg in legs}) if legs else []
        return [s for s in joined(parts).seeds if s.row.asset in assets and not s.blameless]

    def debts(self, seed: Seed) -> list[Debt]:
        """Who paid it: first a leg of the same size, then the largest."""
        row, units, debts = seed.row, seed.units, []
        legs = [r for r in self.deals[row.entry] if (r.entry, r.asset) == (row.entry, row.asset)]
        if seed.appeared or sum(leg.delta for leg in legs) > 0:  # it came from nowhere
            return [Debt("world", WRITE_OFF, None, units)]
        for leg in sorted(legs, key=lambda leg: (leg.delta != -row.delta, leg.delta)):
            if (part := min(units, -leg.delta)) > 0:
                account = WRITE_OFF if leg.class_ == "unseen" else leg.account
                debts.append(Debt(leg.class_, account, leg.parcel, part))
                units -= part
        return debts

    def _record_of(self, seed: Seed) -> Place:
        if seed.appeared:
            return "stated balances"
        return "both" if seed.row.asset in self.books.stated_assets else "journal"
