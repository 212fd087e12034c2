"""Balances at a moment, and faucets and sinks by period."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from ledgerlib.core.sql import Queries, Raw, fill
from ledgerlib.core.text import moment
from ledgerlib.sources import summaries
from ledgerlib.sources.postings import named_as_world
from ledgerlib.sources.source import Source

if TYPE_CHECKING:
    import pandas as pd

sql = Queries(__file__)

PERIODS = ("day", "week", "month", "all")
UNDATED = "undated"


def balances(at: str | date | None) -> str:
    """The query for every holding's balance, now or at a moment."""
    rows = "postings" if at is None else f"({sql('until', at=moment(at))})"
    return sql("balances", rows=Raw(rows))


def entry_flows(source: Source, rows: str, entry: str | None = None, shown: str = "") -> Raw:
    """The query for each entry's faucet or sink: the one definition of both.

    Legs that all go one way net to the same total however they are grouped, so for such `rows`
    a coarser `entry` is as exact and far cheaper. `shown` goes first in the select list.
    """
    return sql(
        "entry_flows", rows=Raw(rows), entry=Raw(entry or source.entry_key), shown=Raw(shown)
    )


def two_way_kinds(source: Source, days: Raw) -> list[str]:
    """The kinds that both take from the world and give to it, by a table of the query `days`."""
    return [kind for (kind,) in source.db.rows(sql("two_way_kinds", days=days))]


def daily(source: Source, days: Raw, two_way: list[str]) -> Raw:
    """The query for `day, asset, kind, faucet, sink`. Only two-way kinds are netted by entry."""
    netted = fill("kind in ($kinds)", kinds=two_way) if two_way else Raw("false")
    by_day = entry_flows(source, sql("one_way_rows", days=days, two_way=netted), "day")
    by_entry = entry_flows(source, f"(select * from movements where {netted})")
    return sql("daily", one_way=by_day, two_way=by_entry)


def flows(source: Source, by: str) -> pd.DataFrame:
    """Each period's faucets and sinks."""
    totals = source.summaries.by_day(summaries.totals, named_as_world(source.config, source))
    with source.db.scratch() as db:
        days = db.table("days", f"select * from {totals} as totals where class = 'world'")
        by_day = daily(source, days, two_way_kinds(source, days))
        return db.frame(sql("flows", daily=by_day, period=period(by)))


def step_start(by: str) -> Raw:
    """SQL for the first day of the step that `day` falls in."""
    whole = "cast(null as date)" if by == "all" else f"cast(date_trunc('{by}', day) as date)"
    return Raw("day" if by == "day" else whole)


def period(by: str) -> Raw:
    """SQL for the label of the step that `day` falls in."""
    start = f"cast({step_start(by)} as varchar)"
    return Raw("'all'" if by == "all" else f"coalesce({start}, '{UNDATED}')")
