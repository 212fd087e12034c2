"""The supply bridge: from what existed to what exists, with nothing left over."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import date
from math import nan
from typing import NamedTuple

import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries
from ledgerlib.economy.flows import UNDATED, period, step_start
from ledgerlib.economy.tables import Selection

sql = Queries(__file__)

VELOCITY_DAYS = 30
COLUMNS = (
    *("period", "opening", "faucet", "sink", "unseen", "unexplained", "closing"),
    *("circulating", "dormant", "escrow"),
    *("active_holders", "sink_ratio", "velocity", "net_per_holder"),
)


class _Sums(NamedTuple):
    """What one day, or many, added to each line."""

    moved: Amount = 0
    opened: Amount = 0
    unseen: Amount = 0
    escrow: Amount = 0
    spent: Amount = 0
    faucet: Amount = 0
    sink: Amount = 0
    dormant: Amount = 0


_Days = dict[date | None, _Sums]


def _total(sums: Iterable[_Sums]) -> _Sums:
    return _Sums(*map(sum, zip(*sums, strict=True)))


def bridge(selection: Selection, by: str | None = None) -> pd.DataFrame:
    """A row a step. Undated postings come before the first day, so the last row is the truth."""
    tables, by = selection.tables, selection.step(by)
    labels = {"start": step_start(by), "period": period(by)}
    query = sql("active", moves=tables.moves, where=selection.where, **labels)
    active, rows = dict(tables.db.rows(query)), list[tuple[object, ...]]()
    spans = {label: span for label, *span in selection.periods(by)}
    with exact_decimals():
        level, steps = _steps(selection, by)
        for label, days in steps.items():
            step = _total(days.values())
            # Opening balances dated later than the start are value from outside the export.
            starting = () if rows else {None, tables.first_day}
            opened = sum(days[day].opened for day in starting if day in days)
            opening, unseen = level.moved + opened, step.unseen + step.opened - opened
            velocity = nan if None in days else _velocity(level.moved, days, *spans[label])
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


def _steps(selection: Selection, by: str) -> tuple[_Sums, dict[str, _Days]]:
    """What came before the selection, and the days of each step in it."""
    daily, periods = _daily(selection), selection.periods(by)
    steps: dict[str, _Days] = {}
    if not (selection.start or selection.end) and (selection.undated_share or not periods):
        steps[by if by == "all" else UNDATED] = {None: daily.pop(None, _Sums())}
    steps |= {label: steps.get(label, {}) for label, _, _ in periods}
    firsts, before = [first for _, first, _ in periods], []
    for day, sums in daily.items():
        if not day or not periods or day < firsts[0]:
            before.append(sums)
        elif day <= periods[-1][2]:
            steps[periods[bisect_right(firsts, day) - 1][0]][day] = sums
    return _total(before), steps


def _daily(selection: Selection) -> _Days:
    tables = selection.tables
    if (days := tables.config.economy.dormant_days) < 1:
        raise InputError(f"[economy] dormant_days is {days}. It must be at least 1.")
    away = sql("dormant", moves=tables.moves, days=days, last_day=tables.last_day)
    dormant = tables.once("dormant", away)
    query = sql("daily", asset=selection.asset, flows=tables.flows, dormant=dormant)
    return {day: _Sums(*sums) for day, *sums in tables.db.rows(query)}


def _velocity(opening: Amount, days: _Days, first: date, last: date) -> float:
    """How many times the average closing supply is spent in 30 days."""
    changes = [(first, opening), *((day, sums.moved) for day, sums in days.items() if day)]
    supply_days = sum(change * ((last - day).days + 1) for day, change in changes)
    return ratio(VELOCITY_DAYS * _total(days.values()).spent, supply_days)


def ratio(part: Amount, whole: Amount) -> float:
    return float(part) / float(whole) if whole > 0 else nan


def stated(selection: Selection) -> Amount | None:
    """The supply by the game's own table of balances, if the export has one."""
    table = selection.tables.once("stated", sql("stated", asset=selection.asset))
    total: Amount | None = selection.tables.db.value(f"select supply from {table}")
    return total


def by_export(selection: Selection) -> pd.DataFrame:
    """`time, supply` as each export of Roblox records found it. Other systems give no rows."""
    if not selection.tables.db.has("export_supply"):
        return pd.DataFrame({"time": [], "supply": []})
    return selection.tables.db.frame(sql("exports", asset=selection.asset))
