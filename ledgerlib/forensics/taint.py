"""Follow marked value through the journal, forwards or backwards, losing and making none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import NamedTuple

from ledgerlib.core.model import ESCROW, HOLDER, UNSEEN
from ledgerlib.fold.core import Holding
from ledgerlib.forensics.books import Books, Row
from ledgerlib.forensics.lots import Inventory, Lot, inventory_for

_SOURCE = -1  # the tag of value that has been in nobody's hands yet


class Seed(NamedTuple):
    """Value to follow: part of what a leg paid in, or what `appeared` in its balance before it."""

    row: Row
    units: int
    appeared: bool = False
    borrowed: bool = False  # it was overdrawn, so it is owed only while the debt stands
    blameless: bool = False  # no one entry is at fault, so nobody can be asked to pay


class Move(NamedTuple):
    """Traced value changing hands. Escrow is passed through, so `giver` is whoever put it there."""

    entry: int | None  # None for value that is still in escrow
    giver: str | None  # None where it first appears
    taker: str
    asset: str
    units: int


@dataclass
class Trail:
    ends: dict[Holding, int]
    moves: list[Move]
    classes: dict[str, str]


class _Leg(NamedTuple):
    row: int
    subaccount: int
    class_: int
    delta: int


def forwards(books: Books, seeds: Sequence[Seed], method: str) -> Trail:
    """Where the seeds' value is at the end of the journal."""
    walk = _Walk(books, {seed.row.asset for seed in seeds}, method, 1)
    positions = walk.index.locate({seed.row.id for seed in seeds})
    for seed in seeds:
        row = positions[seed.row.id]
        (walk.appearing if seed.appeared else walk.marks)[row] += seed.units * walk.fine
        walk.visit(row)
    return walk.run()


def backwards(books: Books, last: Row, method: str) -> Trail:
    """Where the balance after this leg entered the game.

    Both conventions read the same with time reversed, so this is the same walk.
    """
    walk = _Walk(books, {last.asset}, method, -1)
    row = walk.index.locate({last.id})[last.id]
    walk.appearing[row] = max(walk.index.place(row).after, 0) * walk.fine
    walk.visit(row)
    return walk.run()


class _Walk:
    def __init__(self, books: Books, assets: set[str], method: str, direction: int) -> None:
        self.books, self.direction, self.new_inventory = books, direction, inventory_for(method)
        self.index, self.fine = books.index(frozenset(assets)), self.new_inventory.fine
        self.marks: Counter[int] = Counter()
        self.appearing: Counter[int] = Counter()
        self._due: list[int] = []
        self._lots: dict[int, Inventory] = {}
        self._debts: dict[int, int] = {}
        self._ends: Counter[int] = Counter()
        self._lost: Counter[int] = Counter()  # by the subaccount that it left
        self._escrows: set[int] = set()
        self._met: dict[int, int] = {}  # a row of each subaccount, by which to find its name
        self._moves: Counter[tuple[int | None, int, int]] = Counter()  # entry, giver, taker

    def visit(self, row: int) -> None:
        heappush(self._due, self.index.step(row) * self.direction)

    def run(self) -> Trail:
        done = None
        while self._due:
            if (step := heappop(self._due)) != done:
                self._take_step(abs(step))
                done = step
        for key, held in self._lots.items():
            # Going back, what is left at a subaccount's first row was there before the journal.
            (self._ends if self.direction > 0 else self._lost)[key] += held.tainted
            if key in self._escrows:
                self._record(None, key, held.take(held.balance))
        return self._trail()

    def _take_step(self, step: int) -> None:
        index, scale = self.index, self.fine * self.direction
        low, high = index.bounds[step : step + 2].tolist()
        columns = (
            column[low:high].tolist() for column in (index.subaccount, index.class_, index.delta)
        )
        legs = [
            _Leg(row, subaccount, class_, delta * scale)
            for row, subaccount, class_, delta in zip(range(low, high), *columns, strict=True)
        ][:: self.direction]
        entry, following = int(index.entry[low]), {}
        for leg in legs:
            self._met.setdefault(leg.subaccount, leg.row)
            if leg.class_ <= ESCROW:
                place = index.place(leg.row)
                self._open(entry, leg, place.after, first=leg.subaccount not in following)
                following[leg.subaccount] = place.next if self.direction > 0 else place.previous
        for payers, payees in sorted(_payments(legs), key=self._waits):
            between = self.new_inventory()
            for leg in payers:
                between.put(self._pay(leg))
            for leg in payees:
                self._receive(entry, leg, self._marked(_filled(between, leg.delta), leg.row))
            if between.tainted:  # the entry does not balance
                self._lost[payers[0].subaccount] += between.tainted
        for key, row in following.items():
            if not self._lots[key].tainted:
                del self._lots[key], self._debts[key]
            elif row is not None:
                self.visit(row)

    def _waits(self, payment: tuple[list[_Leg], list[_Leg]]) -> bool:
        """Escrow refunds what it already has before it takes more in, so that bids do not mix."""
        return not all(
            leg.class_ == ESCROW and self._lots[leg.subaccount].balance >= -leg.delta
            for leg in payment[0]
        )

    def _open(self, entry: int, leg: _Leg, after: int, first: bool) -> None:
        """Have an inventory for the leg, with as much in it as the leg says that there was."""
        level = after * self.fine - (leg.delta if self.direction > 0 else 0)
        appeared = self.appearing.get(leg.row, 0)
        if leg.subaccount not in self._lots:
            self._lots[leg.subaccount] = self.new_inventory()
            self._debts[leg.subaccount] = max(appeared - level, 0)
        known = self._lots[leg.subaccount].balance - self._debts[leg.subaccount]
        if first and level - appeared > known:
            self._receive(entry, leg, [(level - appeared - known, None)])
        if appeared:
            self._receive(entry, leg, [(appeared, _SOURCE)])

    def _pay(self, leg: _Leg) -> list[Lot]:
        if leg.class_ > ESCROW:
            return [(-leg.delta, None)]
        held = self._lots[leg.subaccount]
        self._debts[leg.subaccount] += max(-leg.delta - held.balance, 0)
        return _filled(held, -leg.delta)

    def _marked(self, lots: list[Lot], row: int) -> list[Lot]:
        """Taint a seed's share of the clean units, from the last. No unit is counted twice."""
        if not (left := self.marks.get(row)):
            return lots
        marked: list[Lot] = []
        for size, tag in reversed(lots):
            part = min(size, left) if tag is None else 0
            left -= part
            marked += [(part, _SOURCE), (size - part, tag)]
        return [lot for lot in reversed(marked) if lot[0]]

    def _receive(self, entry: int, leg: _Leg, lots: list[Lot]) -> None:
        key = leg.subaccount
        if leg.class_ == ESCROW:
            self._escrows.add(key)
        else:
            self._record(entry, key, lots)
        if leg.class_ > ESCROW:
            self._ends[key] += sum(size for size, tag in lots if tag is not None)
            return
        if leg.class_ == HOLDER:
            lots = [(size, None if tag is None else key) for size, tag in lots]
        held = self._lots[key]
        held.put(lots)
        if self._debts[key]:  # what pays off an overdraft goes no further
            repaid = held.take(self._debts[key])
            self._debts[key] -= sum(size for size, _ in repaid)
            self._ends[key] += sum(size for size, tag in repaid if tag is not None)

    def _record(self, entry: int | None, taker: int, lots: list[Lot]) -> None:
        for size, giver in lots:
            if giver is not None and giver != taker:
                self._moves[entry, giver, taker] += size

    def _trail(self) -> Trail:
        fine, found = (
            self.fine,
            self.books.subaccounts(self.index.seq[[*self._met.values()]].tolist()),
        )
        holdings = {key: (account, asset) for key, account, asset, _ in found}
        ends: Counter[Holding] = Counter()
        for key, size in self._ends.items():
            ends[holdings[key]] += size
        for key, size in self._lost.items():
            ends[UNSEEN, holdings[key][1]] += size
        moves = [
            Move(entry, None if giver == _SOURCE else holdings[giver][0], *holdings[taker], units)
            for (entry, giver, taker), size in self._moves.items()
            if (units := (size + fine // 2) // fine)
        ]
        classes = {UNSEEN: "unseen"} | {account: class_ for _, account, _, class_ in found}
        return Trail(_rounded(ends, fine), moves, classes)


def _filled(held: Inventory, amount: int) -> list[Lot]:
    """Take the amount, making up any shortfall with clean units."""
    short = amount - held.balance
    return [*held.take(amount), (short, None)] if short > 0 else held.take(amount)


def _payments(legs: list[_Leg]) -> Iterator[tuple[list[_Leg], list[_Leg]]]:
    """Who paid whom: legs of equal size pair off, and the rest are pooled.

    Netting would not do. A bid that refunds the last bidder would seem to pay them directly.
    """
    payers, payees = [leg for leg in legs if leg.delta < 0], [leg for leg in legs if leg.delta > 0]
    if len(payers) < 2 or len(payees) < 2:
        yield payers, payees
        return
    by_size = defaultdict(list)
    for payee in payees:
        by_size[payee.delta].append(payee)
    pooled = []
    for payer in payers:
        alike = by_size[-payer.delta]
        if match := next((leg for leg in alike if leg.subaccount != payer.subaccount), None):
            alike.remove(match)
            yield [payer], [match]
        else:
            pooled.append(payer)
    yield pooled, sorted(leg for alike in by_size.values() for leg in alike)


def _rounded(ends: Mapping[Holding, int], fine: int) -> dict[Holding, int]:
    """Whole units with each asset's total unchanged: the largest remainders round up."""
    spare: Counter[str] = Counter()
    for (_, asset), size in ends.items():
        spare[asset] += size % fine
    whole = {}
    for holding in sorted(ends, key=lambda each: (-(ends[each] % fine), each)):
        whole[holding] = ends[holding] // fine
        if spare[holding[1]] >= fine:
            spare[holding[1]] -= fine
            whole[holding] += 1
    largest_first = sorted(whole, key=lambda each: (each[1], -whole[each], each[0]))
    return {holding: whole[holding] for holding in largest_first if whole[holding]}
