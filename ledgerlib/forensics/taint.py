"""Follow marked value through the journal, forwards or backwards, losing and making none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

from ledgerlib.core.model import ESCROW, HOLDER, UNSEEN
from ledgerlib.fold.core import Holding
from ledgerlib.forensics.books import Books, Row
from ledgerlib.forensics.lots import Inventory, Lot, inventory_for
from ledgerlib.forensics.repayments import WRITE_OFF, op_of

_SOURCE = -1  # the hands of value that has been in nobody's yet
_ALL = ""  # the op of a trace that does not tell ops apart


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
    ends: dict[Holding, int] = field(default_factory=dict)
    moves: list[Move] = field(default_factory=list)
    classes: dict[str, str] = field(default_factory=dict)


class _Leg(NamedTuple):
    row: int
    subaccount: int
    class_: int
    delta: int


def forwards(
    books: Books, seeds: Sequence[Seed], method: str, repaid: Mapping[Row, str | None]
) -> Trail:
    """Where the seeds' value is at the end of the journal, less what those legs `repaid`."""
    ops = {None, *(op_of(seed.row) for seed in seeds)} if repaid else set()
    together = {row: _ALL if op in ops else op for row, op in repaid.items()}
    return _follow(books, dict.fromkeys(seeds, _ALL), method, together)[_ALL]


def forwards_by_op(
    books: Books, seeds: Sequence[Seed], method: str, repaid: Mapping[Row, str | None]
) -> dict[str, Trail]:
    """A trail for each op. Value that two ops paid out in turn belongs to the later alone."""
    return _follow(books, {seed: op_of(seed.row) for seed in seeds}, method, repaid)


def _follow(
    books: Books, seeds: Mapping[Seed, str], method: str, repaid: Mapping[Row, str | None]
) -> dict[str, Trail]:
    if not seeds:
        return defaultdict(Trail)
    walk = _Walk(books, {seed.row.asset for seed in seeds}, method, 1)
    positions = walk.index.locate({seed.row.id for seed in seeds} | {row.id for row in repaid})
    walk.repaying = {positions.get(row.id): op for row, op in repaid.items()}
    for seed, op in seeds.items():
        row = positions[seed.row.id]
        (walk.appearing if seed.appeared else walk.marks)[row] = seed.units * walk.fine, op
        walk.visit(row)
    return walk.run()


def backwards(books: Books, last: Row, method: str) -> Trail:
    """Where the balance after this leg entered the game.

    Both conventions read the same with time reversed, so this is the same walk.
    """
    walk = _Walk(books, {last.asset}, method, -1)
    row = walk.index.locate({last.id})[last.id]
    walk.appearing[row] = max(walk.index.place(row).after, 0) * walk.fine, _ALL
    walk.visit(row)
    return walk.run()[_ALL]


class _Walk:
    def __init__(self, books: Books, assets: set[str], method: str, direction: int) -> None:
        self.books, self.direction, self.new_inventory = books, direction, inventory_for(method)
        self.index, self.fine = books.index(frozenset(assets)), self.new_inventory.fine
        self.marks: dict[int, tuple[int, str]] = {}  # by row, the units and their op
        self.appearing: dict[int, tuple[int, str]] = {}
        self.repaying: dict[int | None, str | None] = {}  # by row, the op that it compensates
        self._due: list[int] = []
        self._lots: dict[int, Inventory] = {}
        self._debts: dict[int, int] = {}
        # By op and subaccount, and the world account that it left that subaccount for, if any.
        self._ends: Counter[tuple[str, int, str | None]] = Counter()
        self._escrows: set[int] = set()
        self._met: dict[int, int] = {}  # a row of each subaccount, by which to find its name
        # By op, entry, giver and taker. What is repaid has no taker.
        self._moves: Counter[tuple[str, int | None, int, int | None]] = Counter()

    def visit(self, row: int) -> None:
        heappush(self._due, self.index.step(row) * self.direction)

    def run(self) -> dict[str, Trail]:
        done = None
        while self._due:
            if (step := heappop(self._due)) != done:
                self._take_step(abs(step))
                done = step
        for key, held in self._lots.items():
            # Going back, what is left at a subaccount's first row was there before the journal.
            lots = held.take(held.balance)
            self._end(lots, key, None if self.direction > 0 else UNSEEN)
            if key in self._escrows:
                self._record(None, key, lots)
        return self._trails()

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
                between.put(self._pay(entry, leg))
            for leg in payees:
                self._receive(entry, leg, self._marked(_filled(between, leg.delta), leg.row))
            if between.tainted:  # the entry does not balance
                self._end(between.take(between.balance), payers[0].subaccount, UNSEEN)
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
        appeared, op = self.appearing.get(leg.row, (0, _ALL))
        if leg.subaccount not in self._lots:
            self._lots[leg.subaccount] = self.new_inventory()
            self._debts[leg.subaccount] = max(appeared - level, 0)
        known = self._lots[leg.subaccount].balance - self._debts[leg.subaccount]
        if first and level - appeared > known:
            self._receive(entry, leg, [(level - appeared - known, None)])
        if appeared:
            self._receive(entry, leg, [(appeared, (_SOURCE, op))])

    def _pay(self, entry: int, leg: _Leg) -> list[Lot]:
        if leg.class_ > ESCROW:
            return [(-leg.delta, None)]
        held = self._lots[leg.subaccount]
        self._debts[leg.subaccount] += max(-leg.delta - held.balance, 0)
        if leg.row not in self.repaying:
            return _filled(held, -leg.delta)
        # The trail ends here, or whoever is refunded would seem to have got it for nothing.
        returned = _repaid(held, -leg.delta, self.repaying[leg.row])
        self._record(entry, None, returned)
        self._end(returned, leg.subaccount, WRITE_OFF)
        return [(-leg.delta, None)]

    def _marked(self, lots: list[Lot], row: int) -> list[Lot]:
        """Taint a seed's share of the units, from the last. No unit is counted twice."""
        if row not in self.marks:
            return lots
        left, op = self.marks[row]
        marked: list[Lot] = []
        for size, tag in reversed(lots):
            part = min(size, left) if tag is None or tag[1] != op else 0
            left -= part
            marked += [(part, (_SOURCE, op)), (size - part, tag)]
        return [lot for lot in reversed(marked) if lot[0]]

    def _receive(self, entry: int, leg: _Leg, lots: list[Lot]) -> None:
        key = leg.subaccount
        if leg.class_ == ESCROW:
            self._escrows.add(key)
        else:
            self._record(entry, key, lots)
        if leg.class_ > ESCROW:
            self._end(lots, key)
            return
        if leg.class_ == HOLDER:
            lots = [(size, tag and (key, tag[1])) for size, tag in lots]
        held = self._lots[key]
        held.put(lots)
        if self._debts[key]:  # what pays off an overdraft goes no further
            repaid = held.take(self._debts[key])
            self._debts[key] -= sum(size for size, _ in repaid)
            self._end(repaid, key)

    def _end(self, lots: list[Lot], key: int, left_for: str | None = None) -> None:
        for size, tag in lots:
            if tag:
                self._ends[tag[1], key, left_for] += size

    def _record(self, entry: int | None, taker: int | None, lots: list[Lot]) -> None:
        for size, tag in lots:
            if tag and tag[0] != taker:
                self._moves[tag[1], entry, tag[0], taker] += size

    def _trails(self) -> dict[str, Trail]:
        found = self.books.subaccounts(self.index.seq[[*self._met.values()]].tolist())
        holdings = {key: (account, asset) for key, account, asset, _ in found}
        classes = {UNSEEN: "unseen", WRITE_OFF: "world"}
        classes |= {account: class_ for _, account, _, class_ in found}
        trails: dict[str, Trail] = defaultdict(lambda: Trail(classes=classes))
        ends: dict[str, Counter[Holding]] = defaultdict(Counter)
        for (op, key, left_for), size in self._ends.items():
            account, asset = holdings[key]
            ends[op][left_for or account, asset] += size
        for op, sizes in ends.items():
            trails[op].ends = _rounded(sizes, self.fine)
        for (op, entry, giver, taker), size in self._moves.items():
            if units := (size + self.fine // 2) // self.fine:
                to = (WRITE_OFF, holdings[giver][1]) if taker is None else holdings[taker]
                sender = None if giver == _SOURCE else holdings[giver][0]
                trails[op].moves.append(Move(entry, sender, *to, units))
        return trails


def _repaid(held: Inventory, amount: int, op: str | None) -> list[Lot]:
    """Take first the units of the op that is repaid, then clean ones, and only then another's."""
    lots, taken = held.take(held.balance), []
    turns = [1 if tag is None else 0 if op in (None, tag[1]) else 2 for _, tag in lots]
    for at in sorted(range(len(lots)), key=turns.__getitem__):
        size, tag = lots[at]
        part = min(size, amount)
        taken.append((part, tag))
        lots[at], amount = (size - part, tag), amount - part
    held.put(lot for lot in lots if lot[0])
    return taken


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
