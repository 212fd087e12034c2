"""Prices read from swaps, and an index of them."""

from math import sqrt

import pandas as pd

from ledgerlib.core.sql import Queries
from ledgerlib.economy.flows import UNDATED, period
from ledgerlib.economy.segments import whole_of
from ledgerlib.economy.tables import Selection
from ledgerlib.sources.lookup import last_part

sql = Queries(__file__)

# Gems for gold have the shape of ore for gold, so only the kind or the config can tell them apart.
_EXCHANGE = "exchange|conver[st]"


def prices(selection: Selection, by: str | None = None) -> pd.DataFrame:
    tables, by = selection.tables, selection.step(by, most=30)
    tables.need_one_machine("Reading prices")
    whole = whole_of(selection)
    named = [tables.config.economy.currency, *tables.config.economy.currencies]
    # The config may name a currency that this export does not have.
    known = {name: asset for asset in tables.assets["asset"] for name in (asset, last_part(asset))}
    currencies = [selection.asset, *(known[name] for name in named if name in known)]
    values = {"currency": selection.asset, "currencies": currencies, "exchange": _EXCHANGE}
    swaps = sql("trades", moves=whole.moves, **values)
    trades = tables.once("trades", swaps)
    if tables is not whole:
        trades = sql("in_segment", trades=trades, moves=tables.moves)
    return tables.db.frame(sql("prices", trades=trades, period=period(by), during=selection.during))


def index(prices: pd.DataFrame) -> pd.DataFrame:
    """A chained Fisher index for each market, from 100.

    Each link compares the items traded both in a period and in the last one that has a value.
    A period that shares no item with that one has no value.
    """
    rows = []
    for market, sales in prices[prices["period"] != UNDATED].groupby("market"):
        level = 100.0
        old: dict[str, tuple[float, float]] = {}
        for label, sold in sales.groupby("period"):
            amounts = zip(sold["price"], sold["quantity"].astype(float), strict=True)
            new = dict(zip(sold["item"], amounts, strict=True))
            if pairs := [(*old[item], *new[item]) for item in new if item in old]:
                laspeyres = sum(p * q0 for _, q0, p, _ in pairs) / sum(
                    p0 * q0 for p0, q0, *_ in pairs
                )
                paasche = sum(p * q for *_, p, q in pairs) / sum(p0 * q for p0, _, _, q in pairs)
                level *= sqrt(laspeyres * paasche)
            if pairs or not old:
                rows.append((label, market, level, len(pairs or new)))
                old = new
    return pd.DataFrame(rows, columns=["period", "market", "index", "items"])
