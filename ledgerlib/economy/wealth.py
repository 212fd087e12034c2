"""Who holds an asset, and how unequally."""

from datetime import date
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import moment
from ledgerlib.economy import flows
from ledgerlib.economy.flows import period, step_start
from ledgerlib.economy.segments import Segment, whole_of
from ledgerlib.economy.standings import standings
from ledgerlib.economy.tables import Day, Selection
from ledgerlib.sources import lookup

sql = Queries(__file__)

PERCENTILES = {"p10": 10, "p25": 25, "median": 50, "p75": 75, "p90": 90, "p99": 99}
COLUMNS = ["holders", "total", "mean", *PERCENTILES, "richest", "gini", "top_tenth_share"]

Balances = NDArray[Any]


def top(selection: Selection, at: Day = None, most: int = 15) -> pd.DataFrame:
    query = sql("top", holdings=_holdings(selection, at), most=most, names=selection.tables.names)
    return selection.tables.db.frame(query)


def summary(selection: Selection, at: Day = None) -> pd.DataFrame:
    """One row, or one for each value of the segment's split."""
    tables = selection.tables
    tables.need_one_machine("The spread of wealth")
    if isinstance(tables, Segment) and tables.split:
        return _summaries(selection, sql("grouped", holdings=_holdings(selection, at)), ["segment"])
    return pd.DataFrame([_summary(_balances(selection, at))], columns=COLUMNS)


def lorenz(selection: Selection, at: Day = None) -> pd.DataFrame:
    selection.tables.need_one_machine("The spread of wealth")
    owned = np.sort(_balances(selection, at).astype(float).clip(0))
    if not owned.sum():
        return pd.DataFrame({"holders_share": [], "wealth_share": []})
    running = np.concatenate([[0], owned.cumsum()])
    counts = np.unique(np.linspace(0, len(owned), 101).round().astype(int))
    return pd.DataFrame(
        {"holders_share": counts / len(owned), "wealth_share": running[counts] / running[-1]}
    )


def history(selection: Selection, by: str | None = None, moves: str | None = None) -> pd.DataFrame:
    """The summary at the end of each step. One pass brings each holder's change in each step."""
    by = selection.step(by, most=30)
    tables, periods = selection.tables, selection.periods(by)
    tables.need_one_machine("The spread of wealth")
    if isinstance(tables, Segment):
        query = sql("grouped_steps", standings=standings(selection, by))
        frame = _summaries(selection, query, ["day", "segment"])
        return frame if tables.split else frame.drop(columns="segment")
    values = {"asset": selection.asset, "through": selection.through(), "start": step_start(by)}
    starts = [label for label, _, _ in periods if label != "all"]
    changes = tables.db.frame(
        sql("steps", moves=Raw(moves or tables.moves), starts=starts, **values)
    )
    holders, deltas = changes["holder"].to_numpy(), _exact(changes["delta"])
    balances = np.zeros(holders.max(initial=0) + 1, deltas.dtype)
    seen = np.zeros(len(balances), bool)
    rows: list[tuple[date, ...]] = []
    with exact_decimals():
        for step, (_, _, last) in enumerate(periods):
            now = changes["step"].to_numpy() == step
            balances[holders[now]] += deltas[now]
            seen[holders[now]] = True
            rows.append((last, *_summary(balances[seen])))
    return pd.DataFrame([row for row in rows if row[1]], columns=["day", *COLUMNS])


def player(selection: Selection, given: str, by: str | None = None) -> pd.DataFrame:
    tables = selection.tables
    tables.need_one_machine("A player's balance")
    account = tables.db.value(
        sql("owner", accounts=tables.accounts, names=tables.names, given=given)
    )
    query = sql(
        "player",
        moves=tables.moves,
        accounts=tables.accounts,
        account=account or lookup.account(tables.source, given),
        asset=selection.asset,
        during=selection.during,
        through=selection.through(),
        period=period(selection.step(by)),
    )
    return tables.db.frame(query)


def _holdings(selection: Selection, at: Day) -> Raw:
    """A table of each account's balance at a moment, or else at the end of the selection."""
    tables = whole_of(selection)
    legs, counted = tables.moves, selection.through(at)
    if at and selection.undated_share:
        legs = sql("until", rows=flows.sql("until", at=moment(at)), accounts=tables.accounts)
        counted = Raw("true")
    query = sql("holdings", legs=legs, asset=selection.asset, counted=counted)
    holdings = tables.once("holdings", query)
    if selection.tables is tables:
        return holdings
    return sql("in_segment", holdings=holdings, standings=standings(selection, "all", at))


def _summaries(selection: Selection, balances: Raw, keys: list[str]) -> pd.DataFrame:
    groups = selection.tables.db.frame(balances).groupby(keys)["balance"]
    rows = [(*key, *_summary(_exact(part))) for key, part in groups]
    return pd.DataFrame(rows, columns=[*keys, *COLUMNS])


def _balances(selection: Selection, at: Day) -> Balances:
    query = sql("balances", holdings=_holdings(selection, at))
    return _exact(selection.tables.db.frame(query)["balance"])


def _exact(amounts: "pd.Series[Any]") -> Balances:
    """An array in which no sum of these amounts can overflow."""
    fits = amounts.dtype == "int64" and amounts.astype(float).abs().sum() < 2**62
    return amounts.to_numpy(dtype="int64" if fits else object)


def _summary(balances: Balances) -> tuple[Any, ...]:
    """A percentile is by nearest rank, so it is an amount that somebody holds.

    NumPy does a history in half the time of `quantile_disc`, and holds one step at a time.
    """
    if not (n := len(balances)):
        return 0, 0, nan, *[None] * len(PERCENTILES), None, nan, nan
    floats = balances.astype(float)
    # Comparing Python's numbers is slow, but quick once floats have all but sorted them.
    nearly = balances[floats.argsort()] if balances.dtype == object else balances
    ordered = np.sort(nearly, kind="stable" if balances.dtype == object else None)
    with exact_decimals():
        total = np.asarray(ordered.sum()).item()
    ranks = [-(-n * percent // 100) - 1 for percent in PERCENTILES.values()]
    owned = np.sort(floats).clip(0)
    whole = owned.sum() or nan
    gini = (owned * (2 * np.arange(n) + 1 - n)).sum() / (n * whole)
    top_tenth = owned[n * 9 // 10 :].sum() / whole
    return n, total, float(total) / n, *ordered[[*ranks, -1]].tolist(), gini, top_tenth
