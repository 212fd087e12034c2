"""Money printers: cycles of fixed-rate exchanges that end with more than they began."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from math import gcd, lcm
from typing import Any, NamedTuple

import pandas as pd

from ledgerlib.core.database import Database
from ledgerlib.core.exact import EXACT
from ledgerlib.core.frames import frame
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import cell

sql = Queries(__file__)

FEWEST_REPEATS, LONGEST_CHAIN = 2, 6
MANY_RUNS = 50
_NEVER, _SMALL_SHOP = 2**63 - 1, 30


@dataclass(frozen=True, eq=False)
class Exchange:
    """A fixed rate, on offer from the `seq` at which it `opened` to that at which it `closed`."""

    rate: int
    kind: str
    opened: int
    closed: int
    first: datetime | None
    gives: Mapping[str, Fraction]
    gets: Mapping[str, Fraction]


class Route(NamedTuple):
    """A way to get something: its cost, and how many times it takes each exchange, in order."""

    cost: Fraction
    steps: Mapping[Exchange, Fraction]


def loops(db: Database, asset: str, period: Raw) -> pd.DataFrame:
    """`steps, profit, first, runs, accounts`, among the rows that meet the condition `period`."""
    with db.scratch() as work:
        made = work.table("exchanges", sql("exchanges", period=period))
        legs = work.rows(sql("rates", exchanges=made, fewest_repeats=FEWEST_REPEATS))
        exchanges = [_exchange(list(own)) for _, own in groupby(legs, lambda leg: leg[0])]
        found = {
            frozenset(loop.steps): loop
            for offered in _offered_together(exchanges)
            for loop in _profitable(offered, asset)
            if max(step.opened for step in loop.steps) <= min(step.closed for step in loop.steps)
        }
        rows = [_described(work, made, loop) for loop in found.values()]
    rows.sort(key=lambda row: (-row[1] * row[3], row[0]))
    table = frame(rows, "steps profit first runs accounts")
    return table.assign(first=pd.to_datetime(table["first"], utc=True))


def _exchange(legs: Sequence[Any]) -> Exchange:
    """In its lowest terms, so that 30 herbs for 150 is a herb for 5."""
    rate, kind, opened, closed, first, *_ = legs[0]
    deltas = {asset: Fraction(delta) for *_, asset, delta in legs}
    whole = all(delta.denominator == 1 for delta in deltas.values())
    lot = gcd(*map(int, deltas.values())) if whole else 1
    gives = {asset: -delta / lot for asset, delta in deltas.items() if delta < 0}
    gets = {asset: delta / lot for asset, delta in deltas.items() if delta > 0}
    return Exchange(rate, kind, opened, _NEVER if closed is None else closed, first, gives, gets)


def _offered_together(exchanges: Sequence[Exchange]) -> Iterator[list[Exchange]]:
    """What was on offer just before each rate closed, and at the end. They come as they opened."""
    offered: list[Exchange] = []
    for at, exchange in enumerate(exchanges):
        # A large shop is searched once for several changes, or the work would be their product.
        if at % (len(offered) // _SMALL_SHOP + 1) == 0:
            still = [each for each in offered if each.closed >= exchange.opened]
            if len(still) < len(offered):
                yield offered
                offered = still
        offered.append(exchange)
    yield offered


def _profitable(exchanges: Sequence[Exchange], asset: str) -> Iterator[Route]:
    """Find the cheapest route from the asset to each thing, then each sale that beats its cost."""
    cheapest = {asset: Route(Fraction(1), {})}
    for _ in range(LONGEST_CHAIN):
        before = dict(cheapest)
        for exchange in exchanges:
            if route := _through(exchange, before):
                for thing, amount in exchange.gets.items():
                    cost = route.cost / amount
                    if thing != asset and (thing not in cheapest or cost < cheapest[thing].cost):
                        cheapest[thing] = _scaled(route, 1 / amount)
        if cheapest == before:
            break
    for sale in exchanges:
        route = _through(sale, cheapest) if asset in sale.gets else None
        if route and route.cost < sale.gets[asset]:
            loop = Route(route.cost - sale.gets[asset], route.steps)
            yield _scaled(loop, Fraction(lcm(*(n.denominator for n in loop.steps.values()))))


def _through(exchange: Exchange, cheapest: Mapping[str, Route]) -> Route | None:
    """The route that buys all that the exchange takes, and then makes it once."""
    if not all(thing in cheapest for thing in exchange.gives):
        return None
    parts = [_scaled(cheapest[thing], amount) for thing, amount in exchange.gives.items()]
    steps: dict[Exchange, Fraction] = defaultdict(Fraction)
    for part in parts:
        for step, times in part.steps.items():
            steps[step] += times
    if exchange in steps:  # a cycle of other things, which is a loop of one of those
        return None
    return Route(sum((part.cost for part in parts), Fraction()), {**steps, exchange: Fraction(1)})


def _scaled(route: Route, factor: Fraction) -> Route:
    return Route(route.cost * factor, {step: n * factor for step, n in route.steps.items()})


def _described(db: Database, made: Raw, loop: Route) -> tuple[str, Amount, Any, int, list[str]]:
    last = max(loop.steps, key=lambda step: step.opened)
    needed = {
        step.rate: times * min(*step.gives.values(), *step.gets.values())
        for step, times in loop.steps.items()
    }
    enough_for = defaultdict(list)
    for account, rate, size in sorted(db.rows(sql("uses", exchanges=made, rates=list(needed)))):
        enough_for[account].append(Fraction(size) // needed[rate])
    made_by = {who: min(each) for who, each in enough_for.items() if len(each) == len(needed)}
    # Ordinary play takes each step too, a few times.
    fewest = max(1, min(MANY_RUNS, max(made_by.values(), default=0) / 10))
    runs = Counter({account: n for account, n in made_by.items() if n >= fewest})
    steps = "; ".join(
        f"{step.kind}: {_listed(step.gives, times)} for {_listed(step.gets, times)}"
        for step, times in loop.steps.items()
    )
    return steps, _amount(-loop.cost), last.first, runs.total(), [a for a, _ in runs.most_common()]


def _listed(amounts: Mapping[str, Fraction], times: Fraction) -> str:
    return " and ".join(f"{cell(_amount(n * times))} {thing}" for thing, n in amounts.items())


def _amount(value: Fraction) -> Amount:
    whole = value.denominator == 1
    return int(value) if whole else EXACT.divide(Decimal(value.numerator), value.denominator)
