"""Balances at a moment, and faucets and sinks by period."""

from datetime import date

from ledgerlib.errors import unknown
from ledgerlib.sources.system import Source
from ledgerlib.sql import Queries, Raw
from ledgerlib.text import moment

sql = Queries(__file__)

PERIODS = ("day", "week", "month", "all")


def balances(at: str | date | None) -> str:
    """The query for every holding's balance, now or at a moment."""
    rows = "postings" if at is None else f"({sql('until', at=moment(at))})"
    return sql("balances", rows=Raw(rows))


def entry_flows(source: Source, rows: str = "movements", entry: str | None = None) -> Raw:
    """The query for each entry's faucet or sink: the one definition of both.

    Legs that all go one way net to the same total however they are grouped, so for such `rows`
    a coarser `entry` is as exact and far cheaper.
    """
    return sql("entry_flows", rows=Raw(rows), entry=Raw(entry or source.entry_key))


def flows(source: Source, by: str) -> str:
    if by not in PERIODS:
        raise unknown("period", by, PERIODS)
    start = f"date_trunc('{by}', time)" if by != "all" else "cast(null as timestamp)"
    return sql("flows", entry_flows=entry_flows(source), start=Raw(start), by=by)
