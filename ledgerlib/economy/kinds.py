"""Which faucets and sinks matter, and which of them changed."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, compress
from math import nan

import pandas as pd

from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw, literal, matches
from ledgerlib.economy.flows import period
from ledgerlib.economy.tables import Selection

sql = Queries(__file__)

SPLITS = ("kind", "memo", "label")
_CHANGES = (
    *("activity", "net_before", "net_after", "change_a_day", "from_players", "from_per_player"),
    *("players_before", "players_after", "per_player_before", "per_player_after"),
)


def activity_sql(selection: Selection) -> Raw:
    """SQL for a kind's activity: the first in the config that matches, or else the kind itself."""
    cases = [
        f"when {matches('kind', patterns)} then {literal(name)}"
        for name, patterns in selection.tables.config.activities.items()
    ]
    return Raw(f"case {' '.join(cases)} else kind end" if cases else "kind")


def _query(name: str, selection: Selection, **values: object) -> str:
    values |= {"days": selection.tables.days, "flows": selection.tables.flows}
    values |= {"asset": selection.asset, "where": selection.where}
    return sql(name, activity=activity_sql(selection), **values)


def flows(selection: Selection, by: str | None = None) -> pd.DataFrame:
    return selection.tables.db.frame(_query("flows", selection, period=period(selection.step(by))))


def ranking(selection: Selection) -> pd.DataFrame:
    return selection.tables.db.frame(_query("ranking", selection))


def named(selection: Selection, name: str) -> list[str]:
    """The kinds that move the asset and are meant by the name of a kind or an activity."""
    pairs = selection.tables.db.rows(_query("names", selection))
    if kinds := [kind for kind, activity in pairs if name in (kind, activity)]:
        return kinds
    raise unknown(f"kind of {selection.asset} entry", name, set(chain.from_iterable(pairs)))


def main_faucet(selection: Selection) -> str | None:
    """The largest net faucet that keeps paying. A welcome gift only grows with the players."""
    tables, ranked = selection.tables, ranking(selection)
    faucets: list[str] = ranked["activity"][ranked["net"] > 0].tolist()[:3]
    for name in faucets:
        query = _query("repeats", selection, moves=tables.moves, kinds=named(selection, name))
        repeats = tables.once("repeats", query)
        if tables.db.value(f"select repeats from {repeats}"):
            return name
    return next(iter(faucets), None)


def splits(selection: Selection, name: str) -> list[str]:
    """The `SPLITS` for which these entries have values."""
    query = _query("splits", selection, kinds=named(selection, name))
    return list(compress(SPLITS, selection.tables.db.rows(query)[0]))


def breakdown(selection: Selection, name: str, by: str, most: int) -> pd.DataFrame:
    if by not in SPLITS:
        raise unknown("column to split by called", by, SPLITS)
    tables, kinds = selection.tables, named(selection, name)
    rows = sql("split_rows", by=Raw(by), asset=selection.asset, kinds=kinds)
    one_way = len(kinds) == 1 and kinds[0] not in tables.two_way_kinds
    netted = tables.entry_flows(rows, one_way)
    parts = tables.once("parts", sql("daily_parts", entry_flows=netted))
    return tables.db.frame(
        sql("split", parts=parts, during=selection.during, by=Raw(by), most=most)
    )


def by_size(selection: Selection) -> list[str]:
    """Every activity of the whole journal: the main asset's, largest first, then the others'."""
    tables = selection.tables
    return tables.db.values(_query("by_size", selection, main=tables.asset(None)))


def daily(selection: Selection) -> tuple[pd.DataFrame, pd.DataFrame, "pd.Series[float]"]:
    """By day: each activity's net, its players, and the players of any."""
    db, moves = selection.tables.db, selection.tables.moves

    def by_day(query: str) -> pd.DataFrame:
        rows = pd.DataFrame(db.rows(query), columns=["day", "activity", "value"]).dropna()
        rows = rows.astype({"day": "datetime64[s]", "value": float})
        return rows.pivot_table("value", "day", "activity", "sum", fill_value=0)

    everyone = sql("visits", activity="", moves=moves, where=selection.where)
    active = by_day(everyone).sum(axis="columns")
    nets = by_day(_query("daily_net", selection)).reindex(active.index, fill_value=0)
    players = by_day(_query("visits", selection, moves=moves))
    # Where only the world's leg names the kind, everyone who was active stands in.
    return nets, pd.DataFrame({name: players.get(name, active) for name in nets}), active


def around(selection: Selection, patch: date) -> tuple[Selection, Selection]:
    """Equal periods before and from a day: whole weeks where there is room, and at most four."""
    first, last = _span(selection)
    room = min((patch - first).days, (last - patch).days + 1, 28)
    if room < 1:
        raise InputError(f"A patch on {patch} needs days on both sides, in {first} to {last}.")
    length, one = timedelta(room // 7 * 7 or room), timedelta(1)
    before = replace(selection, start=patch - length, end=patch - one)
    return before, replace(selection, start=patch, end=patch + length - one)


def compare(before: Selection, after: Selection) -> pd.DataFrame:
    """Net flow a day is players a day times net per player. Each takes half of their overlap."""
    rows = []
    old, new = _rates(before), _rates(after)
    for name in sorted(old.keys() | new.keys()):
        net0, daily0, players0 = old.get(name, (0, 0.0, 0.0))
        net1, daily1, players1 = new.get(name, (0, 0.0, 0.0))
        each0 = daily0 / players0 if players0 else nan
        each1 = daily1 / players1 if players1 else nan
        change = daily1 - daily0
        both = players0 and players1
        headcount = (players1 - players0) * (each0 + each1) / 2 if both else change
        split = change, headcount, change - headcount
        rows.append((name, net0, net1, *split, players0, players1, each0, each1))
    return pd.DataFrame(sorted(rows, key=lambda row: -abs(row[3])), columns=list(_CHANGES))


def _span(selection: Selection) -> tuple[date, date]:
    if not selection.days:
        raise InputError("No posting has a time, so periods cannot be compared.")
    return selection.days


def _rates(selection: Selection) -> dict[str, tuple[Amount, float, float]]:
    """Each activity's net, its net a day, and its players a day."""
    first, last = _span(selection)
    days, visits = (last - first).days + 1, daily(selection)[1].sum()
    nets = {name: net for name, _, _, net in selection.tables.db.rows(_query("ranking", selection))}
    return {name: (n, float(n) / days, visits.get(name, 0) / days) for name, n in nets.items()}
