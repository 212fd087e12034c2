"""What would have happened, beside what did."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.core.text import short

_HISTORIES = {"actual": "actual", "what_if": "what if"}
_COLOURS = ["#6e7781", style.SERIES[6]]


def supply(frame: pd.DataFrame, asset: str, note: str = "", net: bool = False) -> alt.LayerChart:
    """`WhatIf.supply`."""
    values = shapes.long(frame, _HISTORIES)
    heading = f"Net change in the supply of {asset}" if net else f"Supply of {asset}"
    return shapes.lines(values, heading, asset, note, colours=_COLOURS)


def wealth(frame: pd.DataFrame, asset: str) -> alt.HConcatChart:
    """`WhatIf.wealth`: the median balance and the Gini coefficient."""
    days = shapes.dated(frame).rename(columns={"history": "series"})
    charts = [
        shapes.lines(days.assign(value=days[name]), heading, unit, colours=_COLOURS, width=300)
        for name, heading, unit in [("median", "Median balance", asset), ("gini", "Gini", "Gini")]
    ]
    return alt.HConcatChart(hconcat=charts, description=f"Wealth in {asset}")


def kinds(frame: pd.DataFrame, asset: str, most: int = 15) -> alt.LayerChart:
    """`WhatIf.kinds`: how much more or less each kind added to the supply."""
    rows = frame[frame["difference"] != 0].head(most)
    rows = rows.rename(columns={"kind": "name", "difference": "value"})
    rows["series"] = ["more supply" if value > 0 else "less supply" for value in rows["value"]]
    return shapes.bars(
        rows,
        {n: short(value, "+") for n, value in zip(rows["name"], rows["value"], strict=True)},
        "Where the difference comes from",
        asset,
        "A purchase that nobody could afford leaves its price in the supply.",
        colours={"more supply": style.FAUCET, "less supply": style.SINK},
    )
