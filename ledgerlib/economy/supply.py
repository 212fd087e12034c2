"""The supply bridge: from what existed to what exists, with nothing left over."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from datetime import date, timedelta
from decimal import localcontext
from math import nan

import pandas as pd

from ledgerlib.economy.tables import UNDATED, Selection, period
from ledgerlib.errors import InputError
from ledgerlib.fold.core import DIGITS
from ledgerlib.model import Amount
from ledgerlib.sql import Queries

sql = Queries(__file__)

VELOCITY_DAYS = 30
COLUMNS = (
    *("period", "opening", "faucet", "sink", "unseen", "unexplained", "closing"),
    *("circulating", "dormant", "escrow"),
    *("active_holders", "sink_ratio", "velocity", "net_per_holder"),
)


@dataclass(frozen=True)
class _Sums:
    """What one day, or many, added to each line."""

    moved: Amount = 0
    opened: Amount = 0
    unseen: Amount = 0
    escrow: Amount = 0
    spent: Amount = 0
    faucet: Amount = 0
    sink: Amount = 0
    dormant: Amount = 0


def _total(sums: Iterable[_Sums]) -> _Sums:
    return _Sums(*map(sum, zip(*map(astuple, sums), strict=True)))


def bridge(selection: Selection, by: str) -> pd.DataFrame:
    """A row a step. Undated postings come before the first day, so the last row is the truth."""
    daily = _daily(selection)
    active = dict(
        selection.tables.db.rows(
            sql("active", period=period(by), moves=selection.tables.moves, where=selection.where)
        )
    )
    steps: list[tuple[str, list[date | None]]] = [
        (label, [first + timedelta(n) for n in range((last - first).days + 1)])
        for label, first, last in selection.periods(by)
    ]
    if not (selection.start or selection.end) and (selection.undated_share or not steps):
        if by == "all":
            steps = [(by, [None, *(steps[0][1] if steps else [])])]
        else:
            steps.insert(0, (UNDATED, [None]))
    counted = {day for _, days in steps for day in days}
    first_day = selection.days[0] if selection.days else date.max
    rows = []
    with localcontext(prec=DIGITS):
        level = _total(
            s for d, s in daily.items() if d not in counted and not (d and d > first_day)
        )
        for label, days in steps:
            sums = [daily.get(day, _Sums()) for day in days]
            step = _total(sums)
            # Opening balances dated later than the start are value from outside the export.
            starting = (None, selection.tables.first_day)
            opened = sum(s.opened for day, s in zip(days, sums, strict=True) if day in starting)
            opened = 0 if rows else opened
            opening, unseen = level.moved + opened, step.unseen + step.opened - opened
            velocity = nan if None in days else _velocity(level.moved, sums)
            level = _total([level, step])
            net, holders = step.faucet - step.sink, active.get(label, 0)
            unexplained = level.moved - opening - net - unseen
            circulating = level.moved - level.dormant - level.escrow
            rows.append(
                (
                    *(label, opening, step.faucet, step.sink, unseen, unexplained, level.moved),
                    *(circulating, level.dormant, level.escrow, holders),
                    *(ratio(step.sink, step.faucet), velocity, ratio(net, holders)),
                )
            )
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _daily(selection: Selection) -> dict[date | None, _Sums]:
    tables = selection.tables
    if (days := tables.config.economy.dormant_days) < 1:
        raise InputError(f"[economy] dormant_days is {days}. It must be at least 1.")
    away = sql("dormant", moves=tables.moves, days=days, last_day=tables.last_day)
    dormant = tables.once("economy_dormant", away)
    query = sql("daily", asset=selection.asset, flows=tables.flows, dormant=dormant)
    return {day: _Sums(*sums) for day, *sums in tables.db.rows(query)}


def _velocity(supply: Amount, days: list[_Sums]) -> float:
    """How many times the average supply is spent in 30 days."""
    supply_days: Amount = 0
    for day in days:
        supply += day.moved
        supply_days += supply
    return ratio(VELOCITY_DAYS * sum(day.spent for day in days), supply_days)


def ratio(part: Amount, whole: Amount) -> float:
    return float(part) / float(whole) if whole > 0 else nan


def stated(selection: Selection) -> Amount | None:
    """The supply by the game's own table of balances, if the export has one."""
    total: Amount | None = selection.tables.db.value(sql("stated", asset=selection.asset))
    return total


def by_export(selection: Selection) -> pd.DataFrame:
    """`time, supply` as each export of Roblox records found it. Other systems give no rows."""
    if not selection.tables.db.has("export_supply"):
        return pd.DataFrame({"time": [], "supply": []})
    return selection.tables.db.frame(sql("exports", asset=selection.asset))
