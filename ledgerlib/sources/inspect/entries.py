"""Which rows belong together, and which accounts stand outside the economy."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ledgerlib.core.sql import literal
from ledgerlib.reading.expressions import FILENAME
from ledgerlib.sources.inspect.amounts import listed
from ledgerlib.sources.inspect.chains import PROVED
from ledgerlib.sources.inspect.draft import Question, ask
from ledgerlib.sources.inspect.names import rank, suggests
from ledgerlib.sources.inspect.sample import Column, named

ESCROW = "escrow"
_SECONDS_APART = 5
_MOST = 0.8  # of a kind's rows. The first rows may lack the other half of some
_SEVERAL = 4
_ZERO_ADDRESS = "0x" + "0" * 40  # which mints and burns every token


def cancelling(column: Column, moves: pd.DataFrame) -> pd.Series:
    """For each move, whether the moves of its asset that share its value add up to nothing."""
    groups = moves.assign(value=column.texts.reindex(moves.index)).groupby(
        ["value", "asset"], sort=False
    )
    return groups["delta"].transform("sum").abs() < 1e-6


def ref(columns: Sequence[Column], moves: pd.DataFrame, time: Column | None) -> Column | None:
    """What the rows of one op share. An id that returns at other times names something else."""
    ids = sorted(filter(_is_id, columns), key=lambda c: (-rank(c.name, "ref"), -len(c.values)))
    shares = {column: cancelling(column, moves).mean() for column in ids}
    if moves["account"].nunique() > 1 and len(moves) >= _SEVERAL:
        for column in (column for column in ids if shares[column] >= PROVED):
            return column
    pairing = [column for column in ids if shares[column] > 0.01 and column.name != FILENAME]
    return next((c for c in pairing + named(ids, "ref") if _is_momentary(c, time)), None)


def links(
    head: Sequence[Column], spare: Sequence[Column], roles: Mapping[str, Column], lone: pd.DataFrame
) -> dict[str, Any]:
    """What else ties rows together. `lone` is the moves that are to go to the world."""
    op, kind, time = map(roles.get, ("ref", "kind", "time"))
    columns: dict[str, Any] = {}
    if op and "entry" not in roles and not _is_momentary(op, time):
        columns["entry"] = op.setting
    apart = lone[~cancelling(op, lone)] if op else lone
    together = [column for column in head if column is time or column.name == FILENAME]
    if len(apart) == len(lone) and (question := _unlinked(together, kind, lone, op)):
        columns["ref"] = question
    memos = [roles["memo"]] if "memo" in roles else []
    return columns | (_parcels([*spare, *memos], kind, apart) if kind else {})


def _is_momentary(column: Column, time: Column | None) -> bool:
    if not time:
        return len(column.values) * _SEVERAL > len(column.texts)
    times = pd.Series(time.times).groupby(column.texts, sort=False)
    return bool((times.max() - times.min() <= _SECONDS_APART).mean() >= 0.9)


def _unlinked(
    columns: Sequence[Column], kind: Column | None, moves: pd.DataFrame, op: Column | None
) -> Question | None:
    """Transfers with no ref would count as a faucet and a sink."""
    for column in columns:
        if moves["account"].nunique() > 1 and (kinds := _mostly(cancelling(column, moves), moves)):
            own = op.sql if op else "null"
            same = f"if({_is_among(kind, kinds)}, {column.sql}, {own})" if kind else column.sql
            text = (
                f"Rows{f' of {listed(kinds)}' if kind else ''} cancel others of the same "
                f"{column.name}. Are they transfers? If not, they are sinks and faucets."
            )
            return ask(text, [{"sql": same}, op.setting if op else None])
    return None


def _parcels(columns: Sequence[Column], kind: Column, moves: pd.DataFrame) -> dict[str, Any]:
    """Value that leaves and comes back under one id, as in an auction, is no sink or faucet."""
    for column in (c for c in columns if c.times is None):
        if len(kinds := _mostly(cancelling(column, moves), moves)) > 1:
            condition = _is_among(kind, kinds)
            text = (
                f"Rows of {listed(kinds)} cancel out by {column.name}. Is that value held in "
                "between, as by an auction house or the mail? If not, they are sinks and faucets."
            )
            against = {"sql": f"if({condition}, {literal(ESCROW)}, null)"}
            parcel = {"sql": f"if({condition}, {column.sql}, null)"}
            return {"against": ask(text, [against, None]), "parcel": parcel}
    return {}


def world(moves: pd.DataFrame, is_implied: bool) -> tuple[list[str], bool]:
    """The accounts that may be faucets and sinks, and whether that is sure."""
    accounts = [name for name in moves["account"].dropna().unique() if "*" not in name]
    if _ZERO_ADDRESS in accounts:
        return [_ZERO_ADDRESS], True
    if any(name.startswith("world/") for name in accounts):
        return [], True
    likely = [name for name in accounts if suggests(name, "world")]
    if is_implied:
        return likely, not likely
    # A faucet pays out most of what there is, or pays often and is never paid.
    each = moves.groupby("account")["delta"].agg(["sum", "max", "size"]).reindex(accounts)
    pays_most = each["sum"] < each["sum"].clip(upper=0).sum() / 2
    only_pays = (each["max"] < 0) & (each["size"] >= _SEVERAL)
    payers = each[pays_most | only_pays]["sum"].nsmallest(5).index
    return list(dict.fromkeys([*likely, *payers])), False


def opening(moves: pd.DataFrame, time: Column | None, outside: Sequence[str]) -> Question | None:
    """From zero, a log that starts mid-game is all overdrafts."""
    held = moves[~moves["account"].isin(outside) & ~moves["account"].str.startswith("world/")]
    when = pd.Series(time.times)[held.index].array if time else held.index
    held = held.assign(when=when).sort_values(
        ["when", "delta"], ascending=[True, False], ignore_index=True
    )
    holdings = [held["account"], held["asset"]]
    is_short = held["delta"].groupby(holdings).cumsum().groupby(holdings).min() < -1e-6
    if not is_short.mean() > 0.1:
        return None
    text = f"Counted from zero, {is_short.mean():.0%} of holdings go below it. Does the log start "
    return ask(f"{text}mid-game, with its opening balances unknown?", ["unknown", "zero"])


def _is_id(column: Column) -> bool:
    is_word = column.numbers is None and column.times is None and not column.is_class
    return is_word or suggests(column.name, "id", "ref") or column.name == FILENAME


def _mostly(cancels: pd.Series, moves: pd.DataFrame) -> list[str]:
    kinds = cancels.groupby(moves["kind"]).agg(["mean", "sum"])
    return sorted(kinds[(kinds["mean"] >= _MOST) & (kinds["sum"] >= 2)].index)


def _is_among(kind: Column, kinds: Sequence[str]) -> str:
    """Kinds that share a prefix may have rarer siblings, which the first rows lack."""
    prefix = re.sub(r"[^\W_]*$", "", os.path.commonprefix(kinds))  # noqa: RUF071
    if prefix and kinds[1:]:
        return f"starts_with({kind.sql}, {literal(prefix)})"
    return kind.is_in(kinds)
