"""Real history, replayed under other rules. Players do as they did, wherever they still can."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from math import nan

import pandas as pd

from ledgerlib.core import progress
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import decimal_places
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.economy import kinds, wealth
from ledgerlib.economy.flows import entry_flows, period
from ledgerlib.economy.refusals import Refusal
from ledgerlib.economy.tables import Selection

sql = Queries(__file__)

Rates = Mapping[str, float | Decimal | str]
LISTED_REFUSALS = 1000
LARGEST_FACTOR = 1_000_000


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
    sink_ratio: float  # under the new rules, from `start` to `end`

    def __repr__(self) -> str:
        moved = self.assets["difference"][self.assets["asset"] == self.asset].sum()
        refused = self.unaffordable["entries"].sum()
        return f"<WhatIf: {self.asset} supply {moved:+,}, {refused:,} entries refused>"


def what_if(selection: Selection, scale: Rates, tax: Rates) -> WhatIf:
    with selection.tables.db.scratch() as db:
        return _outcome(db, selection, *_replay(db, selection, scale, tax))


def totals(selection: Selection, scale: Rates) -> tuple[float, float]:
    """The faucet and sink of a what-if, without the work of its frames."""
    with selection.tables.db.scratch() as db:
        return _totals(selection, *_replay(db, selection, scale, {}))


def _replay(db: Database, selection: Selection, scale: Rates, tax: Rates) -> tuple[Raw, Raw]:
    """Tables of the legs that change, and of the entries that are refused."""
    tables = selection.tables
    tables.need_one_machine("A what-if")
    places = decimal_places(tables.source.amount_type)
    changes = db.table("changes", _changes(selection, scale, tax, places))
    progress.step("Replaying the history")
    refusals: Iterable[Refusal] = ()
    # With unknown openings nobody's balance is known, so nobody can be called short.
    if tables.source.opening != "unknown" and db.rows(f"from {changes} limit 1"):
        refusals = tables.by_holding.refused(db.arrow(sql("by_leg", changes=changes)))
    columns = {"entry": "ubigint", "holding": "ubigint", "needed": "hugeint", "had": "hugeint"}
    amounts = {name: _amount(name, places) for name in ("needed", "had")}
    rows = db.put("refused_units", columns, refusals)
    return changes, db.view("refused", sql("refused", rows=rows, **amounts))


def _amount(units: str, places: int) -> Raw:
    """SQL for a count of the smallest unit as an amount."""
    unit = Decimal(1).scaleb(-places)
    return Raw(f"cast({units} as decimal(38, 0)) * {unit:f}" if places else units)


def _totals(selection: Selection, changes: Raw, refused: Raw) -> tuple[float, float]:
    tables = selection.tables
    values = {"asset": selection.asset, "refused": refused, "during": selection.during}
    legs = f"(from {_outside(selection)} semi join {refused} using (entry))"
    undone = entry_flows(tables.source, legs, "entry")
    values |= {"flows": tables.flows, "moves": tables.moves, "changes": changes}
    [(faucet, sink)] = tables.db.rows(sql("totals", refused_flows=undone, **values))
    return float(faucet), float(sink)


def _outside(selection: Selection) -> Raw:
    """A table of the world's legs in the asset, so that a second what-if reads no file."""
    tables = selection.tables
    return tables.once("outside", sql("outside", entry=tables.entry, asset=selection.asset))


def _changes(selection: Selection, scale: Rates, tax: Rates, places: int) -> str:
    """The query for what each leg gains or loses. It rounds towards zero, in whole units."""
    tables = selection.tables
    units = "replace(cast(delta as varchar), '.', '')" if places else "delta"
    values: dict[str, object] = {"units": Raw(f"cast({units} as hugeint)"), "moves": tables.moves}
    values |= {"where": selection.where, "outside": _outside(selection)}
    queries, able = [sql("nothing")], changeable(selection)
    for verb, rates, most in ("scaled", scale, LARGEST_FACTOR), ("taxed", tax, 1):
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
            for kind in found:
                own = values | {"kind": kind, "asset": selection.asset}
                if verb == "scaled":  # who bears it is the same at any factor
                    own["parties"] = tables.once(f"parties_{len(queries)}", sql("parties", **own))
                queries.append(sql(verb, **fraction, **own))
    changes = " union all ".join(f"({query})" for query in queries)
    return sql("changes", changes=Raw(changes), amount=_amount("units", places))


def changeable(selection: Selection) -> dict[str, list[str]]:
    """The kinds that can be `scaled`, those that can be `taxed`, and the `transfers` among them."""
    tables = selection.tables
    rows = tables.db.rows(sql("changeable", days=tables.days, asset=selection.asset))
    uses = enumerate(("scaled", "taxed", "transfers"), 1)
    return {use: [row[0] for row in rows if row[at]] for at, use in uses}


def rate(name: str, given: object, most: int = LARGEST_FACTOR) -> Decimal:
    """A factor such as 0.5, or a percentage such as "50%", to twelve decimal places."""
    text = str(given).strip()
    with suppress(ArithmeticError):
        value = Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 <= value <= most:
            return round(value, 12)
    raise InputError(f"{name} is given {text!r}. Write a number from 0 to {most:,}: 0.5, or 50%.")


def _outcome(db: Database, selection: Selection, changes: Raw, refused: Raw) -> WhatIf:
    tables, whole = selection.tables, replace(selection, start=None, end=None)
    faucet, sink = _totals(selection, changes, refused)
    values: dict[str, object] = {"moves": tables.moves, "refused": refused, "names": tables.names}
    refusals = db.table("refusals", sql("refusals", asset=whole.asset, **values))
    values["refusals"] = refusals
    values["differences"] = db.table("differences", sql("differences", changes=changes, **values))

    def compared(key: str, where: str = whole.where) -> Raw:
        return sql("compared", key=Raw(key), where=Raw(where), **values)

    histories = {"actual": tables.moves, "what if": sql("moves", **values)}
    spreads = [wealth.history(whole, moves=m).assign(history=h) for h, m in histories.items()]
    first = f"select seq from {refusals} order by seq limit {LISTED_REFUSALS}"
    [(low, high)] = db.rows(f"select min(seq), max(seq) from ({first})")
    return WhatIf(
        whole.asset,
        db.frame(sql("supply", compared=compared(f"{period(whole.step())} as period"))),
        pd.concat(spreads, ignore_index=True),
        db.frame(
            sql("kinds", days=tables.days, asset=whole.asset, outside=_outside(whole), **values)
        ),
        db.frame(f"from ({compared('asset', 'true')}) order by abs(difference) desc, asset"),
        db.frame(sql("holders", compared=compared("holder"), **values)),
        db.frame(sql("unaffordable", **values)),
        db.frame(sql("first_refusals", most=LISTED_REFUSALS, low=low, high=high, **values)),
        sink / faucet if faucet > 0 else nan,
    )
