"""What would have happened, beside what did."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.charts.economy import supply_title
from ledgerlib.charts.shapes import Drawing, asset_of, caveats, each_segment, no_timeline
from ledgerlib.core.markup import note
from ledgerlib.core.text import count, day_name, short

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


@each_segment
def forecast(coming: pd.DataFrame, past: pd.DataFrame | None = None) -> Drawing:
    """`Economy.forecast` and its band, after any `Economy.supply`."""
    asset, last = asset_of(coming), coming.iloc[-1]
    values, colours = shapes.long(coming, {"supply": "forecast"}), _COLOURS[1:]
    if past is not None:
        values, colours = pd.concat([shapes.long(past, {"closing": "actual"}), values]), _COLOURS
    ends = (
        f"About {short(last['supply'])} on {day_name(last['day'])}, and probably "
        f"{short(last['low'])} to {short(last['high'])}."
    )
    heading = f"{supply_title(coming, asset)}: forecast"
    chart = shapes.lines(values, heading, asset, ends, *caveats(coming), colours=colours)
    return shapes.banded(chart, coming, "low", "high", _COLOURS[1])


@each_segment
def backtest(trials: pd.DataFrame) -> Drawing:
    """`Economy.backtest`: what each method said of a day, beside what came."""
    asset, misses = asset_of(trials), trials["error"].abs().groupby(trials["method"]).mean()
    actual = trials.drop_duplicates("day").assign(series="actual", value=lambda rows: rows.actual)
    said = trials.assign(series=trials["method"], value=trials["forecast"])
    notes = [
        f"{method}: missed by {short(miss)} on average"
        + (", and is used." if method == trials.attrs.get("method") else ".")
        for method, miss in misses.sort_values().items()
    ]
    heading = f"Backtest: each day as forecast {count(trials.attrs['tested_days'], 'day')} before"
    values, colours = shapes.dated(pd.concat([actual, said])), [style.INK, *style.SERIES[1:]]
    return shapes.lines(values, heading, asset, *notes, colours=colours, zero=False)
