"""The game's second currency, with an experiment and an auction house, as a one-sided log."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import count
from random import Random
from typing import NamedTuple

GEMS = "gems"
COLUMNS = ["id", "time", "txn", "player", "item", "amount", "reason", "listing"]
COSMETICS = {"cape": 20, "hat": 12, "pet": 45}  # what players first pay each other
_CHEST, _SHELF_LIFE = 15, timedelta(days=3)


class Listing(NamedTuple):
    id: str
    time: datetime
    seller: str
    item: str
    price: int


class GemShop:
    """Each login pays gems. From the patch, variant B gets 12 where A still gets 6."""

    def __init__(self, random: Random, variants: Mapping[str, str], patch: datetime) -> None:
        self.random, self.variants, self.patch = random, variants, patch
        self.rows: list[tuple[object, ...]] = []
        self.has: Counter[tuple[str, str]] = Counter()
        self.listings: list[Listing] = []
        self.numbers, self.now = count(1), patch

    def play(self, logins: Iterable[tuple[datetime, str]]) -> list[tuple[object, ...]]:
        for self.now, player in logins:
            while self.listings and self.now - self.listings[0].time > _SHELF_LIFE:
                unsold = self.listings.pop(0)
                self.post([(unsold.seller, unsold.item, 1, "auction-expire")], unsold.id)
            doubled = self.variants[player] == "B" and self.now >= self.patch
            self.post([(player, GEMS, 12 if doubled else 6, "gem-login")])
            self.random.choice([self.open_chest, self.sell, self.buy])(player)
        return self.rows

    def post(self, changes: list[tuple[str, str, int, str]], listing: str | None = None) -> None:
        txn = f"g{next(self.numbers)}"
        for player, item, amount, reason in changes:
            self.has[player, item] += amount
            row = self.now, txn, player, item, amount, reason, None if item == GEMS else listing
            self.rows.append((len(self.rows) + 1, *row))

    def open_chest(self, player: str) -> None:
        [item] = self.random.choices(list(COSMETICS), [3, 5, 1])
        if self.has[player, GEMS] >= _CHEST:
            self.post([(player, GEMS, -_CHEST, "chest"), (player, item, 1, "chest")])

    def sell(self, player: str) -> None:
        if owned := [item for item in COSMETICS if self.has[player, item]]:
            item, rise = self.random.choice(owned), 0.012 * max(0, (self.now - self.patch).days)
            price = round(COSMETICS[item] * (1 + rise) * self.random.lognormvariate(0, 0.1))
            self.listings.append(Listing(f"L{len(self.rows)}", self.now, player, item, price))
            self.post([(player, item, -1, "auction-list")], self.listings[-1].id)

    def buy(self, player: str) -> None:
        gems = self.has[player, GEMS]
        if offers := [lot for lot in self.listings if lot.seller != player and lot.price <= gems]:
            self.listings.remove(lot := self.random.choice(offers))
            bought = [(player, GEMS, -lot.price, "auction"), (player, lot.item, 1, "auction")]
            self.post([*bought, (lot.seller, GEMS, lot.price * 9 // 10, "auction")], lot.id)
