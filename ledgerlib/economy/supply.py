"""The supply bridge: from what existed to what exists, with nothing left over."""

import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw, fill
from ledgerlib.economy.flows import period, step_start
from ledgerlib.economy.segments import Segment
from ledgerlib.economy.standings import standings, steps
from ledgerlib.economy.tables import Selection

sql = Queries(__file__)

VELOCITY_DAYS = 30


def bridge(selection: Selection, by: str | None = None) -> pd.DataFrame:
    """A row a step. Undated postings come before the first day, so the last row is the truth."""
    tables, by = selection.tables, selection.step(by)
    if (dormant_days := tables.config.economy.dormant_days) < 1:
        raise InputError(f"[economy] dormant_days is {dormant_days}. It must be at least 1.")
    if isinstance(tables, Segment):
        return _segment_bridge(selection, by, dormant_days)
    away = sql("dormant", moves=tables.moves, days=dormant_days, last_day=tables.last_day)
    starts: list[object] = [first for _, first, _ in selection.periods(by)]
    if undated := selection.has_undated_step:
        starts.append(None)
    daily = sql(
        "daily",
        days=tables.days,
        flows=tables.flows,
        dormant=tables.once("dormant", away),
        asset=selection.asset,
        starts=Raw(", ".join(fill("($day)", day=day) for day in starts)),
    )
    first, last = selection.days or (None, None)
    query = sql(
        "bridge",
        daily=daily,
        active=sql("active", moves=tables.moves, where=selection.where, start=step_start(by)),
        period=period(by),
        first=first,
        last=last,
        undated=undated,
        opening_day=tables.first_day if by == "all" or not undated else None,
        velocity_days=VELOCITY_DAYS,
    )
    return tables.db.frame(query)


def _segment_bridge(selection: Selection, by: str, dormant_days: int) -> pd.DataFrame:
    tables = selection.tables
    query = sql(
        "segment_bridge",
        steps=steps(selection, by),
        standings=standings(selection, by),
        flows=tables.flows,
        moves=tables.moves,
        where=selection.where,
        period=period(by),
        days=dormant_days,
    )
    return tables.db.frame(query)


def closings(selection: Selection) -> "pd.Series[float]":
    """The supply at the end of each day, from the asset's first. A segment has the same days."""
    tables = selection.tables
    query = sql("closings", days=tables.days, asset=selection.asset, through=selection.through())
    moved = tables.db.frame(query).set_index("day")["supply"].astype(float)
    if moved.empty or not selection.days:
        return moved
    days = pd.date_range(moved.index[0], selection.days[1]).date
    if isinstance(tables, Segment):
        held = tables.db.frame(sql("segment_closings", standings=standings(selection, "day")))
        return held.set_index("day")["supply"].astype(float).reindex(days, fill_value=0)
    return moved.reindex(days).ffill()


def stated(selection: Selection) -> Amount | None:
    """The supply by the game's own table of balances, if the export has one."""
    table = selection.tables.once("stated", sql("stated", asset=selection.asset))
    total: Amount | None = selection.tables.db.value(f"select supply from {table}")
    return total


def by_export(selection: Selection) -> pd.DataFrame:
    """`time, supply` as each export found it, where the system keeps that."""
    if not (supplies := selection.tables.source.supply_by_export):
        return pd.DataFrame({"time": [], "supply": []})
    return selection.tables.db.frame(sql("exports", rows=Raw(supplies), asset=selection.asset))
