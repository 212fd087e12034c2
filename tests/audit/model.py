"""What the manual says that a journal's figures are, in plain Python.

It is written from the docs, and imports nothing of the library, so that the two share no mistake.
A table is a dictionary from a row's key to its other columns.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise


@dataclass(slots=True)
class Leg:
    entry: object
    ref: str | None
    related_ref: str | None
    kind: str
    memo: str | None
    time: datetime | None
    day: date | None
    account: str
    account_class: str
    asset: str
    delta: int | Decimal
    implied: bool = False
    reversal: bool = False


def chains(rows):
    """Whether each stated balance is the one before it plus the row's delta."""
    balances = defaultdict(int)
    for row in rows:
        if row.get("balance") is not None:
            holding = row["account"], row["asset"]
            balances[holding] += row["delta"]
            if balances[holding] != row["balance"]:
                return False
    return True


def replay_order(files):
    rows = [row for file in files for row in file]
    if isinstance(rows[0].get("seq"), int):
        return sorted(rows, key=lambda row: row["seq"])
    if "time" not in rows[0]:
        return next(filter(chains, [rows, rows[::-1]]), rows)
    oldest_first = []
    for file in files:
        newest_first = all(a["time"] >= b["time"] for a, b in pairwise(file))
        oldest_first += file[::-1] if newest_first and file[0]["time"] > file[-1]["time"] else file
    by_time = sorted(oldest_first, key=lambda row: row["time"])
    return next(filter(chains, [by_time, rows, rows[::-1]]), by_time)


def net_one_sided(legs):
    """Of an entry's legs in one asset, those that the world answers, each with its amount."""
    rest = []
    for leg in legs:
        opposite = next((n for n, other in enumerate(rest) if other.delta == -leg.delta), None)
        if opposite is None:
            rest.append(leg)
        else:
            del rest[opposite]
    if len({leg.delta > 0 for leg in rest}) < 2:
        return [(leg, leg.delta) for leg in rest]
    total = sum(leg.delta for leg in rest)
    if total == 0:
        return []
    same_side = [leg for leg in rest if (leg.delta > 0) == (total > 0)]
    return [(max(same_side, key=lambda leg: abs(leg.delta)), total)]


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def totals(legs, key):
    sums = defaultdict(int)
    for leg in legs:
        sums[key(leg)] += leg.delta
    return sums


def holding_of(leg):
    return leg.account, leg.asset


def period_of(day, by):
    if by == "all":
        return "all"
    if day is None:
        return "undated"
    if by == "week":
        day -= timedelta(days=day.weekday())
    elif by == "month":
        day = day.replace(day=1)
    elif by == "year":
        day = day.replace(month=1, day=1)
    return day.isoformat()


def within(day, start, end):
    if start is None and end is None:
        return True
    return day is not None and (start or day) <= day <= (end or day)


class Books:
    """A journal's legs, from the rows of its files."""

    def __init__(self, files, one_sided, escrow, owners):
        self.escrow, self.owners = escrow, owners
        self.exported = [
            leg
            for number, row in enumerate(replay_order(files))
            for leg in self.legs_of(row, number, one_sided)
        ]
        self.entries = grouped(self.exported, lambda leg: leg.entry)
        if one_sided:
            for legs in self.entries.values():
                legs += self.implied_by(legs)
        self.mark_reversals()
        self.legs = [leg for legs in self.entries.values() for leg in legs]
        self.owned = [leg for leg in self.legs if leg.account_class != "world"]
        self.days = sorted({leg.day for leg in self.legs} - {None})
        self.world_flows = list(self.read_flows())

    def holder(self, account):
        return self.owners.get(account, account)

    def class_of(self, account):
        if account in self.escrow:
            return "escrow"
        return "world" if account.startswith("world/") else "holder"

    def legs_of(self, row, number, one_sided):
        if "from" in row:
            sides = [(row["from"], -row["amount"]), (row["to"], row["amount"])]
            sides = [(account, delta) for account, delta in sides if account]
        else:
            sides = [(row["account"], row["delta"])]
        ref, time = row.get("ref"), row.get("time")
        if "kind" in row:
            kind = row["kind"]
        elif ref:
            kind = ref.partition(":")[0]
        elif one_sided:
            kind = "credit" if row["delta"] > 0 else "debit"
        else:
            kind = None
        entry = (ref, time) if ref else number
        for account, delta in sides:
            account_class = self.class_of(account)
            yield Leg(
                entry=entry,
                ref=ref,
                related_ref=row.get("related_ref"),
                kind=kind or (account if account.startswith("world/") else "transfer"),
                memo=row["memo"],
                time=time,
                day=time and time.date(),
                account=account,
                account_class=account_class,
                asset=row["asset"],
                delta=delta,
            )

    def implied_by(self, legs):
        return [
            replace(
                leg, account=f"world/{leg.kind}", account_class="world", delta=-amount, implied=True
            )
            for of_asset in grouped(legs, lambda leg: leg.asset).values()
            for leg, amount in net_one_sided(of_asset)
        ]

    def mark_reversals(self):
        """An entry that names an earlier one and undoes its faucet or sink takes its kind."""
        earlier = {}
        for legs in self.entries.values():
            world = (leg for leg in legs if leg.account_class == "world")
            given = totals(world, lambda leg: leg.asset)
            kind, undone = earlier.get(legs[0].related_ref, (None, None))
            if undone and given == {asset: -amount for asset, amount in undone.items()}:
                for leg in (leg for leg in legs if undone.get(leg.asset)):
                    leg.kind, leg.reversal = kind, True
            if legs[0].ref:
                earlier[legs[0].ref] = legs[0].kind, given

    def read_flows(self):
        """(a world leg, faucet, sink) for what each entry takes from the world or gives it, net."""
        for legs in self.entries.values():
            world = [leg for leg in legs if leg.account_class == "world"]
            for same in grouped(world, lambda leg: (leg.asset, leg.kind)).values():
                given = sum(leg.delta for leg in same)
                if (given > 0) != same[0].reversal:
                    yield same[0], 0, given
                else:
                    yield same[0], -given, 0

    def flows(self, key, keep=lambda leg: True):
        table = defaultdict(lambda: {"faucet": 0, "sink": 0})
        for leg, faucet, sink in self.world_flows:
            if keep(leg):
                row = table[key(leg)]
                row["faucet"] += faucet
                row["sink"] += sink
        return {key: row | {"net": row["faucet"] - row["sink"]} for key, row in table.items()}

    def happened(self, at):
        """The legs up to a moment. An undated one counts once a later one has."""
        if at is None:
            return self.legs
        counted, reached = set(), set()
        for leg in reversed(self.exported):
            if leg.time is not None and leg.time <= at:
                reached.add(leg.account)
                counted.add(leg.entry)
            elif leg.time is None and leg.account in reached:
                counted.add(leg.entry)
        return [leg for leg in self.legs if leg.entry in counted]

    def balances(self, at=None):
        return totals(self.happened(at), holding_of)

    def periods(self, by, start=None, end=None):
        """The days of each period, quiet ones included."""
        if not self.days:
            return {}
        first, last = start or self.days[0], end or self.days[-1]
        days = [first + timedelta(days=n) for n in range((last - first).days + 1)]
        return grouped(days, lambda day: period_of(day, by))
