"""The two conventions for which units leave a balance that is partly tainted."""

from collections import deque
from collections.abc import Iterable

from ledgerlib.core.errors import unknown

Tag = tuple[int, str]  # whose hands it was last in, and the op that it came from
Lot = tuple[int, Tag | None]  # an amount, with no tag if it is clean


class Fifo:
    """The oldest units leave first."""

    fine = 1  # parts to a unit

    def __init__(self) -> None:
        self.balance = self.tainted = 0
        self._lots: deque[Lot] = deque()

    def put(self, lots: Iterable[Lot]) -> None:
        for amount, tag in lots:
            self.balance += amount
            if tag is not None:
                self.tainted += amount
            if self._lots and self._lots[-1][1] == tag:
                amount += self._lots.pop()[0]
            if amount:
                self._lots.append((amount, tag))

    def take(self, amount: int) -> list[Lot]:
        """At most the balance."""
        taken = []
        while amount and self._lots:
            size, tag = self._lots.popleft()
            if size > amount:
                self._lots.appendleft((size - amount, tag))
                size = amount
            taken.append((size, tag))
            amount -= size
            self.balance -= size
            if tag is not None:
                self.tainted -= size
        return taken


class Haircut:
    """Whatever leaves is as tainted as the whole. Rounding leaves taint behind, and makes none."""

    fine = 10**9

    def __init__(self) -> None:
        self.balance = self.tainted = 0
        self._shares: dict[Tag, int] = {}

    def put(self, lots: Iterable[Lot]) -> None:
        for amount, tag in lots:
            self.balance += amount
            if tag is not None:
                self.tainted += amount
                self._shares[tag] = self._shares.get(tag, 0) + amount

    def take(self, amount: int) -> list[Lot]:
        """At most the balance."""
        amount = min(amount, self.balance)
        taken: list[Lot] = []
        # Each share is taken of what remains, so that the parts always sum to the amount.
        left, whole = amount, self.balance
        for tag, share in list(self._shares.items()):
            part = share * left // whole
            left, whole = left - part, whole - share
            if part:
                taken.append((part, tag))
                self._shares[tag] -= part
            if part == share:
                del self._shares[tag]
        self.balance -= amount
        self.tainted -= amount - left
        return [*taken, (left, None)] if left else taken


Inventory = Fifo | Haircut
METHODS: dict[str, type[Inventory]] = {"fifo": Fifo, "haircut": Haircut}


def inventory_for(method: str) -> type[Inventory]:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    return METHODS[method]
