"""Seeded games, and the rows that a studio would export of each."""

import random
from collections import defaultdict
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from decimal import Decimal

START = datetime(2026, 1, 20, tzinfo=UTC)
DAYS = 45
QUIET_DAY = 17  # the servers are down, so one period has no postings
ESCROW = ("world/mail", "auction/house")
ITEMS = ("herb", "ore", "silk")


@dataclass(frozen=True)
class Export:
    """How large a game is, and how its journal is written down."""

    shape: str  # legs, transfers, one-sided or one-sided-transfers
    via: str  # csv, daily (a CSV file a day), parquet, frame or archive
    has: str  # which of ref, related, seq, uuid, time, kind, balance and owners it has
    rows: int = 700
    places: int = 0
    order: str = "played"  # or newest-first, or shuffled
    clock: str = "steady"  # skewed runs some entries early; gappy leaves some undated

    @property
    def one_sided(self):
        return self.shape.startswith("one-sided")

    def __contains__(self, column):
        return column in self.has.split()

    def __str__(self):
        values = (getattr(self, field.name) for field in fields(self))
        return "-".join(str(value).replace(" ", "+") for value in values)


class Game:
    """Play that overdraws only through a rare fine. A move is (kind, from, to, asset, amount)."""

    def __init__(self, seed, players, places):
        self.random = random.Random(seed)
        self.places = places
        self.players = [f"p{number:04}" for number in range(players)]
        self.balances = defaultdict(int)
        self.purchases, self.parcels, self.bets = [], [], []
        self.refs = 0

    def gold(self, low, high):
        if not self.places:
            return self.random.randint(low, high)
        unit = 10**self.places
        return Decimal(self.random.randint(low * unit, high * unit)).scaleb(-self.places)

    def play(self, progress):
        """One entry that its players can afford: its ref, related ref, memo and moves."""
        # Players join and leave as time goes on, so that there are cohorts and dormant holders.
        count = len(self.players)
        online = self.players[int(progress * count / 3) : int((1 + progress) * count / 2)]
        while True:
            related, moves = self.attempt(*self.random.sample(online, 2))
            if moves and self.affordable(moves):
                break
        for _, giver, taker, asset, amount in moves:
            self.balances[giver, asset] -= amount
            self.balances[taker, asset] += amount
        self.refs += 1
        kind = moves[0][0]
        ref = f"{kind}:{self.refs}"
        waiting = {"shop": self.purchases, "bet": self.bets, "loot": self.purchases}
        waiting |= {"mail-send": self.parcels, "bid": self.parcels}
        if kind in waiting:
            waiting[kind].append((ref, moves))
        return ref, related, self.random.choice(["north", "south", "east", None]), moves

    def affordable(self, moves):
        return all(
            self.balances[giver, asset] >= amount
            for kind, giver, _, asset, amount in moves
            if kind != "fine" and (giver in ESCROW or not giver.startswith("world/"))
        )

    def attempt(self, player, other):
        item, quantity = self.random.choice(ITEMS), self.random.randint(1, 4)
        price, fee = self.gold(10, 60), self.gold(1, 5)
        toll = self.random.choice([price, fee])  # so that rows cancel in some entries only

        def earn(kind, amount, asset="gold"):
            return kind, f"world/{kind}", player, asset, amount

        def spend(kind, amount, asset="gold"):
            return kind, player, f"world/{kind}", asset, amount

        def purchase(kind, fee_kind):
            return [
                (kind, player, other, "gold", price),
                (kind, other, player, item, quantity),
                (fee_kind, other, "world/market", "gold", fee),
            ]

        roll = self.random.random()
        if roll < 0.04 and self.purchases:
            ref, moves = self.purchases.pop()
            return ref, [("refund", taker, giver, *what) for _, giver, taker, *what in moves]
        if 0.04 <= roll < 0.09 and self.parcels:
            ref, [(kind, _, escrow, asset, amount)] = self.parcels.pop(0)
            return ref, [
                ("settle" if kind == "bid" else "mail-claim", escrow, other, asset, amount)
            ]
        if 0.09 <= roll < 0.11 and self.bets:
            ref, [(_, gambler, house, asset, stake)] = self.bets.pop()
            return ref, [("payout", house, gambler, asset, 2 * stake)]
        if roll > 0.996:
            return None, [spend("fine", price)]
        return None, self.random.choice(
            [
                [earn("bounty", price)],
                [earn("bounty", price + fee)],
                [earn("daily", 25)],
                [earn("quest", price), earn("bonus", fee)],
                [
                    earn("raid", price),
                    ("bonus", "world/bonus", other, "gold", price),
                    spend("toll", toll),
                ],
                [spend("tip-sent", price), ("tip-received", "world/tip", other, "gold", toll)],
                [earn("loot", quantity, item)],
                [spend("repair", price)],
                [spend("bet", fee)],
                [self.random.choice([earn, spend])("dice", price)],
                [("gift", player, other, "gold", price)],
                purchase("trade", "trade"),
                purchase("sale", "sale-fee"),
                [spend("shop", price), earn("shop", quantity, item)],
                [spend("pawn", quantity, item), earn("pawn", fee)],
                [spend("craft", fee), spend("craft", 1, "ore"), earn("craft", 1, "silk")],
                [("mail-send", player, "world/mail", "gold", price)],
                [("bid", player, "auction/house", "gold", price)],
            ]
        )


def rows_of(moves, shape):
    if shape == "transfers":
        names = ("kind", "from", "to", "asset", "amount")
        return [dict(zip(names, move, strict=True)) for move in moves]
    if shape == "one-sided-transfers":
        return [
            row | {side: None for side in ("from", "to") if row[side].startswith("world/")}
            for row in rows_of(moves, "transfers")
        ]
    # A trade's seller has one row, net of the fee. A sale's fee has its own kind and row.
    legs = defaultdict(int)
    for kind, giver, taker, asset, amount in moves:
        legs[kind, giver, asset] -= amount
        legs[kind, taker, asset] += amount
    return [
        {"kind": kind, "account": account, "asset": asset, "delta": delta}
        for (kind, account, asset), delta in legs.items()
        if shape == "legs" or not account.startswith("world/")
    ]


def generate(export, seed):
    """The rows of each day played, in the order of their file, and each account's owner."""
    game = Game(f"{export} {seed}", players=12 + export.rows // 100, places=export.places)
    days, balances, written = defaultdict(list), defaultdict(int), 0
    while written < export.rows:
        progress = written / export.rows
        ref, related, memo, moves = game.play(progress)
        time = START + timedelta(seconds=int(progress * DAYS * 86400))
        if (time - START).days >= QUIET_DAY:
            time += timedelta(days=1)
        if game.random.random() < 0.3 and export.rows < 5000:
            time = max(time.replace(minute=0, second=0), time - timedelta(minutes=30))
        day = days[time.date()]
        if export.clock != "steady" and game.random.random() < 0.1:
            time = None if export.clock == "gappy" else time - timedelta(hours=30)
        for row in rows_of(moves, export.shape):
            written += 1
            row["memo"] = memo
            if "kind" not in export:
                del row["kind"]
            if "ref" in export:
                row["ref"] = ref
            if "related" in export:
                row["related_ref"] = related
            if "seq" in export:
                row["seq"] = written
            if "uuid" in export:
                row["seq"] = f"id-{game.random.getrandbits(64):016x}"
            if "time" in export:
                row["time"] = time
            if "balance" in export:
                holding = row["account"], row["asset"]
                balances[holding] += row["delta"]
                row["balance"] = None if holding[0].startswith("world/") else balances[holding]
            day.append(row)
    files = list(days.values())
    if export.via not in ("daily", "archive"):
        files = [[row for day in files for row in day]]
    for rows in files:
        if export.order == "newest-first":
            rows.reverse()
        if export.order == "shuffled":
            game.random.shuffle(rows)
    owners = {}
    if "owners" in export:
        owners = {player: f"user-{n * 2 // 3}" for n, player in enumerate(game.players)}
    return files, owners
