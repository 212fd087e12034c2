"""What would have happened, beside what did."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.charts.economy import supply_title
from ledgerlib.charts.shapes import Drawing, asset_of, caveats, no_timeline
from ledgerlib.core.markup import note
from ledgerlib.core.text import short

_HISTORIES = {"actual": "actual", "what_if": "what if"}
_COLOURS = ["#6e7781", style.SERIES[6]]


def supply(frame: pd.DataFrame, asset: str = "") -> Drawing:
    """`WhatIf.supply`."""
    asset, values = asset_of(frame, asset), shapes.long(frame, _HISTORIES)
    return no_timeline(frame) or shapes.lines(
        values, supply_title(frame, asset), asset, *caveats(frame), colours=_COLOURS
    )


def wealth(frame: pd.DataFrame, asset: str = "") -> Drawing:
    """`WhatIf.wealth`: the median balance and the Gini coefficient."""
    if reason := no_timeline(frame):
        return reason
    asset = asset_of(frame, asset)
    days = shapes.dated(frame).rename(columns={"history": "series"})
    charts = [
        shapes.lines(days.assign(value=days[name]), heading, unit, colours=_COLOURS, width=300)
        for name, heading, unit in [("median", "Median balance", asset), ("gini", "Gini", "Gini")]
    ]
    return alt.HConcatChart(
        hconcat=charts, title=shapes.title(f"Wealth in {asset}", *caveats(frame))
    )


def kinds(frame: pd.DataFrame, asset: str = "", most: int = 15) -> Drawing:
    """`WhatIf.kinds`: how much more or less each kind added to the supply."""
    if (rows := frame[frame["difference"] != 0].head(most)).empty:
        return note("No kind of entry would have added more or less to the supply.")
    rows = rows.rename(columns={"kind": "name", "difference": "value"})
    rows["series"] = ["more supply" if value > 0 else "less supply" for value in rows["value"]]
    return shapes.bars(
        rows,
        {n: short(value, "+") for n, value in zip(rows["name"], rows["value"], strict=True)},
        "Where the difference comes from",
        asset_of(frame, asset),
        "A purchase that nobody could afford leaves its price in the supply.",
        colours={"more supply": style.FAUCET, "less supply": style.SINK},
    )
