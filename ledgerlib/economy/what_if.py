"""Real history, replayed under other rules. Players do as they did, wherever they still can."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import pandas as pd

from ledgerlib.core import progress
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import decimal_places, exact_decimals
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.economy import kinds, wealth
from ledgerlib.economy.flows import period
from ledgerlib.economy.tables import Selection
from ledgerlib.fold.core import Core
from ledgerlib.fold.verdict import APPLIED

sql = Queries(__file__)

Rates = Mapping[str, float | Decimal | str]
LISTED_REFUSALS = 1000
_LARGEST_FACTOR = 1_000_000
_WORLD = -1
_TABLES = ("legs", "changes", "assets", "running", "refused", "refusals", "differences")


@dataclass(frozen=True)
class WhatIf:
    """What happened (`actual`) beside what would have (`what_if`), with behaviour held fixed."""

    asset: str
    supply: pd.DataFrame  # at the end of each period
    wealth: pd.DataFrame  # `Economy.wealth_history`, for each `history`
    kinds: pd.DataFrame  # what each kind added to the supply
    assets: pd.DataFrame  # the closing supply of every asset
    holders: pd.DataFrame  # closing balances, and how many entries each was refused
    unaffordable: pd.DataFrame  # all refusals, by kind and by the asset that ran short
    refusals: pd.DataFrame  # the first 1,000

    def __repr__(self) -> str:
        moved = self.assets["difference"][self.assets["asset"] == self.asset].sum()
        refused = self.unaffordable["entries"].sum()
        return f"<WhatIf: {self.asset} supply {moved:+,}, {refused:,} entries refused>"


def what_if(selection: Selection, scale: Rates, tax: Rates) -> WhatIf:
    tables, db = selection.tables, selection.tables.db
    tables.need_one_machine("A what-if")
    query = partial(
        sql, moves=tables.moves, accounts=tables.accounts, assets=len(tables.assets) + 1
    )
    amount = db.columns("movements")["delta"]
    amount = re.sub(r"\(\d+", "(38", amount) if amount.startswith("decimal") else "hugeint"
    try:
        db.table("what_if_changes", _changes(selection, scale, tax, amount))
        progress.step("Replaying the history")
        numbered = "select asset, row_number() over () as number from economy_days group by asset"
        db.table("what_if_assets", numbered)
        db.view("what_if_legs", query("legs"))
        # With unknown openings nobody's balance is known, so nobody can be called short.
        may_refuse = tables.source.opening != "unknown" and db.rows("from what_if_changes limit 1")
        doubtful = _doubtful(db, amount) if may_refuse else ()
        columns = {"entry": "ubigint", "holding": "bigint", "needed": amount, "had": amount}
        with exact_decimals():
            db.put("what_if_refused", columns, _refused(doubtful))
        db.table("what_if_refusals", query("refusals"))
        db.table("what_if_differences", query("differences"))
        return _outcome(replace(selection, start=None, end=None))
    finally:
        for name in _TABLES:
            db.drop(f"what_if_{name}")


def _changes(selection: Selection, scale: Rates, tax: Rates, amount: str) -> str:
    """The query for what each leg gains or loses. It rounds towards zero, in whole units."""
    tables = selection.tables
    places = decimal_places(amount)
    units = "replace(cast(delta as varchar), '.', '')" if places else "delta"
    values = {"units": Raw(f"cast({units} as hugeint)"), "where": selection.where}
    values |= {"moves": tables.moves, "entry": tables.entry}
    queries, able = [sql("nothing")], changeable(selection)
    for verb, rates, most in ("scaled", scale, _LARGEST_FACTOR), ("taxed", tax, 1):
        done: set[str] = set()
        for name, given in rates.items():
            numerator, denominator = rate(name, given, most).as_integer_ratio()
            if not (found := set(able[verb]) & set(kinds.named(selection, name))):
                lack = "is no faucet or sink of" if verb == "scaled" else "pays no holder any"
                raise InputError(f"{name} {lack} {selection.asset}, so it cannot be {verb}.")
            if twice := done & found:
                raise InputError(f"{min(twice)} is {verb} twice: once as part of an activity.")
            done |= found
            fraction = {"numerator": numerator, "denominator": denominator}
            queries += [
                sql(verb, kind=kind, asset=selection.asset, **fraction, **values) for kind in found
            ]
    back = f"cast(units as decimal(38, 0)) * {Decimal(1).scaleb(-places):f}" if places else "units"
    changes = " union all ".join(f"({query})" for query in queries)
    return sql("changes", changes=Raw(changes), amount=Raw(back))


def changeable(selection: Selection) -> dict[str, list[str]]:
    """The kinds that can be `scaled`, those that can be `taxed`, and the `transfers` among them."""
    rows = selection.tables.db.rows(sql("changeable", asset=selection.asset))
    uses = enumerate(("scaled", "taxed", "transfers"), 1)
    return {use: [row[0] for row in rows if row[at]] for at, use in uses}


def rate(name: str, given: object, most: int = _LARGEST_FACTOR) -> Decimal:
    """A factor such as 0.5, or a percentage such as "50%", to twelve decimal places."""
    text = str(given).strip()
    try:
        value = Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 <= value <= most:
            return round(value, 12)
    except ArithmeticError:
        pass
    raise InputError(f"{name} is given {text!r}. Write a number from 0 to {most:,}: 0.5, or 50%.")


def _doubtful(db: Database, amount: str) -> Iterable[tuple[Any, ...]]:
    """The legs of the entries that might be refused, in order."""
    db.table("what_if_running", sql("running"))
    [(any_short, is_small)] = db.rows(sql("outlook"))
    # Python reads a bigint several times quicker than a hugeint.
    quickest = "bigint" if amount == "hugeint" and is_small else amount
    return db.stream(sql("doubtful", amount=Raw(quickest))) if any_short else ()


def _refused(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    """Put the doubtful entries to the fold, in order. Gives those that it refuses, and why.

    Each leg comes with the balance after it if nothing had been refused. Less what refusals have
    cost that holding so far, this brings the fold up to date without the entries in between.
    """
    fold: Any = Core(is_world=lambda holding: holding == _WORLD, history=False)  # type: ignore[comparison-overlap]
    balances, refs = fold.balances, set()
    lost: dict[int, Amount] = {}
    for entry, group in groupby(rows, itemgetter(0)):
        legs, total, short, own, orphan = [], 0, None, [], False
        for _, holding, delta, room, overdraft, ref, related in group:
            balances[holding, ""] = available = room - delta - lost.get(holding, 0)
            legs.append((holding, "", delta))
            own.append(ref)
            total += delta
            orphan = orphan or related in refs
            if delta < 0 and available < -delta:
                short = holding, -delta, available - overdraft
        # An entry that leaves nobody short needs no verdict.
        if orphan or (short and fold.apply(None, [*legs, (_WORLD, "", -total)]) is not APPLIED):
            refs.update(own)
            for holding, _, delta in legs:
                lost[holding] = lost.get(holding, 0) + delta
            yield (entry, *short) if short and not orphan else (entry, None, None, None)


def _outcome(whole: Selection) -> WhatIf:
    tables, db = whole.tables, whole.tables.db

    def compared(key: str, where: str = whole.where) -> Raw:
        return sql("compared", moves=tables.moves, key=Raw(key), where=Raw(where))

    histories = {"actual": tables.moves, "what if": sql("moves", moves=tables.moves)}
    spreads = [wealth.history(whole, moves=m).assign(history=h) for h, m in histories.items()]
    first = f"select seq from what_if_refusals order by seq limit {LISTED_REFUSALS}"
    [(low, high)] = db.rows(f"select min(seq), max(seq) from ({first})")
    return WhatIf(
        whole.asset,
        db.frame(sql("supply", compared=compared(f"{period(whole.step())} as period"))),
        pd.concat(spreads, ignore_index=True),
        db.frame(sql("kinds", asset=whole.asset, entry=tables.entry)),
        db.frame(f"from ({compared('asset', 'true')}) order by abs(difference) desc, asset"),
        db.frame(sql("holders", compared=compared("holder"), names=tables.names)),
        db.frame(sql("unaffordable")),
        db.frame(
            sql("first_refusals", most=LISTED_REFUSALS, low=low, high=high, names=tables.names)
        ),
    )
