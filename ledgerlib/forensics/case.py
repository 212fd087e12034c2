"""The blast radius of some excess: where it is, who had it, and what they gave for it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from ledgerlib.checks.findings import Finding
from ledgerlib.core.text import count, digits
from ledgerlib.fold.core import Holding
from ledgerlib.forensics import taint
from ledgerlib.forensics.books import Books, Row
from ledgerlib.forensics.excess import Excess
from ledgerlib.forensics.frames import frame
from ledgerlib.forensics.repair import Plan, propose
from ledgerlib.forensics.roles import FREE, MADE, ON_PAPER, TRADED, Share
from ledgerlib.forensics.taint import Move, Seed, Trail

_PLACES = {
    "both": "The excess is in both the journal and the stated balances: players really got it.",
    "journal": "The excess is in the journal. The export has no table of balances to compare.",
    "journal only": "The excess is in the journal only: the stated balances never counted it.",
    "stated balances": "The excess is in the stated balances only: no entry created it.",
}


class Case:
    """Some excess, followed to the end of the journal. Every frame is exact."""

    def __init__(
        self, books: Books, excess: Excess, method: str, findings: Sequence[Finding] = ()
    ) -> None:
        self.books, self.excess, self.method, self.findings = books, excess, method, findings
        # Where the excess is: "journal", "stated balances", "both", or None if there is none.
        self.place = excess.place
        self.first = min((seed.row for seed in excess.seeds), key=lambda r: r.seq, default=None)
        seeds = excess.seeds
        self.trail = taint.forwards(books, seeds, method) if seeds else Trail({}, [], {})

    @cached_property
    def ends(self) -> Counter[Holding]:
        ends = Counter(self.trail.ends)
        for account, asset, units in self.excess.phantoms:
            ends[account, asset] += units
        return ends

    def explain(self) -> list[str]:
        """Sentences that say which record has the excess, and where it first appeared."""
        if not self.place:
            return [f"No value was created. {each.next_step}" for each in self.findings[:1]]
        stated = self.books.source.has_statements or self.excess.phantoms
        place = "journal only" if self.place == "journal" and stated else self.place
        lines = [_PLACES[place]] if self.findings else []
        if first := self.first:
            op, ref = "bad op" if self.findings else "op", self.books.short_ref(first)
            when = f", at {first.time:%Y-%m-%d %H:%M:%S} UTC" if first.time else ""
            lines.append(f"The first {op} is {ref}{when} ({first.origin}).")
        return lines

    def holdings(self) -> pd.DataFrame:
        """`account, asset, amount`: where all of it is now, world accounts included."""
        rows = [(*holding, self.books.amount(units)) for holding, units in self.ends.items()]
        return frame(rows, "account asset amount")

    def summary(self) -> pd.DataFrame:
        """For each asset, the `excess`, and its parts.

        `held` is with those who made it or got it for nothing, `swapped` with those who traded
        for it, `in_escrow` on its way, `sunk` back in the world and `on_paper` in one record only.
        """
        parts = ["held", "swapped", "in_escrow", "sunk", "on_paper"]
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for (account, asset), units in self.trail.ends.items():
            if (class_ := self.trail.classes[account]) == "holder":
                unearned = self.unearned((account, asset))
                totals[asset].update(held=unearned, swapped=units - unearned)
            else:
                totals[asset]["in_escrow" if class_ == "escrow" else "sunk"] += units
        for _, asset, units in self.excess.phantoms:
            totals[asset]["on_paper"] += units
        rows = [
            (asset, *map(self.books.amount, [total.total(), *(total[part] for part in parts)]))
            for asset, total in totals.items()
        ]
        return frame(rows, " ".join(["asset", "excess", *parts]))

    def holders(self) -> pd.DataFrame:
        """Everyone who had any of it, with their `role` and the `evidence` for it."""
        shares = dict(self.shares)
        for account, asset, units in self.excess.phantoms:
            shares.setdefault((account, asset), Share(units))
        roles, amount = [MADE, ON_PAPER, FREE, TRADED], self.books.amount
        ranked = sorted(
            shares.items(), key=lambda s: (roles.index(s[1].role), -s[1].received, s[0])
        )
        rows = [
            (
                *(account, self.books.name(account), share.role, asset),
                *(amount(share.received), amount(self.ends[account, asset]), self._evidence(share)),
            )
            for (account, asset), share in ranked
        ]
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
            detail = self._how(move), own, move.giver, move.taker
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
            leg, nets = self.deals[entry][0], self._nets(entry)[account]
            where = leg.time, self.books.short_ref(leg), account, self.books.name(account)
            share = min(units / max(-nets[asset], 1), 1.0)
            rows += [
                (*where, amount(units), asset, amount(net), other, share)
                for other, net in nets.items()
                if net > 0 and other != asset
            ]
        return frame(rows, "time ref account name spent spent_asset got got_asset share")

    def plan(self, spare_traders: bool = True) -> Plan:
        """Compensating entries and corrected rows to review. Nothing is written anywhere."""
        return propose(self, spare_traders)

    @cached_property
    def chargeable(self) -> Case:
        """The part of the case for which some entry is at fault. Usually that is all of it."""
        return self.part(lambda seed: not seed.blameless)

    def by(self, method: str) -> Case:
        """The same excess, followed by another method."""
        return Case(self.books, self.excess, method, self.findings)

    def part(self, keep: Callable[[Seed], bool]) -> Case:
        """The case with only some of its seeds followed."""
        seeds = list(filter(keep, self.excess.seeds))
        if len(seeds) == len(self.excess.seeds):
            return self
        return Case(self.books, replace(self.excess, seeds=seeds), self.method)

    def unearned(self, holding: Holding) -> int:
        """How much of what a holder has now was never paid for."""
        share, held = self.shares.get(holding, Share()), self.trail.ends.get(holding, 0)
        return held if share.role == MADE else max(held - share.earned, 0)

    @cached_property
    def deals(self) -> dict[int, list[Row]]:
        moved = {move.entry for move in self.trail.moves if move.entry is not None}
        return self.books.deals(moved | {seed.row.entry for seed in self.excess.seeds})

    @cached_property
    def shares(self) -> dict[Holding, Share]:
        """Once someone has paid for the value, it stays paid for, whoever they give it to."""
        shares: dict[Holding, Share] = defaultdict(Share)
        for move in self.trail.moves:
            how, earned = self._how(move), 0
            if move.giver:
                giver = shares[move.giver, move.asset]
                unearned = min(move.units, giver.unearned)
                earned = min(move.units - unearned, giver.earned)
                giver.unearned -= unearned
                giver.earned -= earned
                if how in (TRADED, "sunk"):
                    giver.spent += unearned
            if self.trail.classes[move.taker] == "holder":
                taker = shares[move.taker, move.asset]
                taker.received += move.units
                earned = move.units if how == TRADED else earned
                taker.earned += earned
                taker.unearned += move.units - earned
                taker.moves[how].append(move)
        return dict(shares)

    @cached_property
    def _payouts(self) -> set[tuple[int | None, str, str]]:
        """The entry, account and asset of each move in which the value first appears."""
        return {(m.entry, m.taker, m.asset) for m in self.trail.moves if m.giver is None}

    def _how(self, move: Move) -> str:
        if move.entry is None:
            return "in escrow"
        if self.trail.classes[move.taker] != "holder":
            return "sunk"
        if move.giver is None:
            at_fault = (move.entry, move.taker, move.asset) in self.chargeable._payouts
            return MADE if at_fault and not self._other_actor(move) else FREE
        swapped = self._others(move, move.taker, -1) and self._others(move, move.giver, 1)
        return TRADED if swapped and not self.books.same_owner(move.giver, move.taker) else FREE

    def _other_actor(self, move: Move) -> str | None:
        """Who made the bad entry, if it was another party to it than the one whom it paid."""
        legs = self.deals[move.entry or 0]
        actor = legs[0].actor
        return actor if actor != move.taker and any(r.account == actor for r in legs) else None

    def _nets(self, entry: int) -> dict[str, Counter[str]]:
        nets: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self.deals[entry]:
            nets[row.account][row.asset] += row.delta
        return nets

    def _others(self, move: Move, account: str, sign: int) -> list[str]:
        """The other assets that an account got (+1) or gave (-1) in the same deal."""
        return [
            f"{digits(self.books.amount(abs(net)), ',')} {asset}"
            for asset, net in self._nets(move.entry or 0)[account].items()
            if asset != move.asset and net * sign > 0
        ]

    def _evidence(self, share: Share) -> str:
        if not share.moves:
            return f"Only the {self.place} {'shows' if self.place == 'journal' else 'show'} it."
        moves = share.moves[share.role]
        move, name = max(moves, key=lambda each: each.units), self.books.name
        ref = self.books.short_ref(self.deals[move.entry or 0][0])
        size = digits(self.books.amount(move.units), ",")
        if share.role == TRADED:
            given = " and ".join(self._others(move, move.taker, -1))
            text = f"Gave {given} to {name(move.giver or '')} for {size} of it, in {ref}"
        elif move.giver:
            same = self.books.same_owner(move.giver, move.taker)
            own = ", a character of the same account," if same else ""
            text = f"Got {size} from {name(move.giver)}{own} in {ref}"
        elif self.place == "stated balances":
            text = f"{size} appeared in their balance before {ref}"
        else:
            actor = self._other_actor(move)
            text = f"Was paid {size} by {ref}" + (f", which {name(actor)} made" if actor else "")
        if len(moves) > 1:
            text += f", and {count(len(moves) - 1, 'more such move')}"
        return f"{text}."
