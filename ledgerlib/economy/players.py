"""How players get on: by level or age, towards a price, and in an experiment."""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from math import nan, pi, sqrt, tan

import numpy as np
import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.economy import kinds
from ledgerlib.economy.segments import AGE, NONE, in_order, named, segment_of, whole_of
from ledgerlib.economy.tables import Selection

sql = Queries(__file__)

CONFIDENCE = 0.95
_NO_AGES = "No posting has a time, so no player has an age."
_RESULTS = ("activity", "segment", "players", "per_player", "difference", "low", "high")


def progress(selection: Selection, over: str) -> pd.DataFrame:
    segment = segment_of(selection)
    if over == AGE and not selection.days:
        raise InputError(_NO_AGES)
    query = sql(
        "progress",
        wallets=segment.of(_wallets(selection), "wallets", also=over),
        shares=segment.of(segment.shares, "shares", also=over),
        during=selection.during,
        none=NONE,
    )
    return named(segment.db.frame(query), over, "also")


def time_to_afford(selection: Selection, price: Decimal) -> pd.DataFrame:
    """Kaplan and Meier's estimate. One who left stays in it, as never affording the price."""
    segment = segment_of(selection)
    if not selection.days:
        raise InputError(_NO_AGES)
    query = sql(
        "time_to_afford",
        firsts=segment.firsts(Raw("true")),
        wallets=_wallets(selection),
        moves=segment.whole.moves,
        price=price,
        last=selection.days[1],
        first=selection.days[0],
    )
    shares = segment.db.frame(query)
    if shares.empty and not segment.split:
        raise InputError(
            "No such player is known to have begun in this period. One with an opening balance "
            "or an undated posting does not count."
        )
    return shares


def experiment(selection: Selection, column: str) -> pd.DataFrame:
    """Welch's interval, over each player's own total. One who had none of an activity is a zero."""
    segment = segment_of(selection)
    members = segment.firsts(selection.during, also=column)
    query = sql(
        "experiment",
        members=members,
        shares=segment.shares,
        during=selection.during,
        activity=kinds.activity_sql(selection),
        none=NONE,
    )
    found = {(activity, group): rest for activity, group, *rest in segment.db.rows(query)}
    groups, rows = in_order({group for _, group in found}), []
    if len(groups) == 1 and not segment.split:
        raise InputError(f"Every player has the {column} {groups[0]}, so there is no comparison.")
    for activity in sorted({activity for activity, _ in found}):
        control = found[activity, groups[0]]
        for group in groups:
            players, mean, _ = found[activity, group]
            margin = nan if group == groups[0] else _margin(found[activity, group], control)
            difference = mean - control[1]
            bounds = difference - margin, difference + margin
            rows.append((activity, group, players, mean, difference, *bounds))
    frame = named(pd.DataFrame(rows, columns=list(_RESULTS)), "group")
    frame.insert(0, "activity", frame.pop("activity"))
    return frame.sort_values("activity", kind="stable", ignore_index=True)


def _margin(*groups: list[float]) -> float:
    """Half the interval of a difference, from each group's size, mean and variance."""
    if min(players for players, _, _ in groups) < 2:
        return nan
    noises = [(variance / players, players - 1) for players, _, variance in groups]
    if not (total := sum(noise for noise, _ in noises)):
        return 0.0
    freedom = 1 / sum((noise / total) ** 2 / degrees for noise, degrees in noises)
    return _student(freedom) * sqrt(total)


def _student(freedom: float) -> float:
    """Student's t. Written as sqrt(freedom) * tan(angle), its density is a power of the cosine."""
    freedom, edges = min(freedom, 10_000), np.linspace(0, pi / 2, 20_001)
    area = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return sqrt(freedom) * tan(np.interp(CONFIDENCE * area[-1], area, edges[1:]))


def _wallets(selection: Selection) -> Raw:
    """A table of the holders' legs, each with what its holder had once its entry was done."""
    whole = whole_of(selection)
    query = sql("wallets", moves=whole.moves, asset=selection.asset, kept=whole.each_kept("$kept"))
    return whole.once("wallets", query)


def amount_of(price: object) -> Decimal:
    """A price, which may have commas between its thousands, as the pages print it."""
    with suppress(InvalidOperation):
        if 0 < (amount := Decimal(re.sub(r",(?=\d{3}\b)", "", str(price)))) < 10**38:
            return amount
    raise InputError(f"The price is {price!r}. Write a number above zero, such as 5000.")
