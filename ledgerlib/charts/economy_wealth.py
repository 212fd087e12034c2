"""Charts of wealth and prices, from the frames of `journal.economy`."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.core.text import short

_PERCENTILES = {
    "p99": "99th percentile",
    "p90": "90th percentile",
    "median": "median",
    "p10": "10th percentile",
}
_HOLDING = {"balance": style.SERIES[0]}
_SHOWN_ITEMS = 8


def percentiles(history: pd.DataFrame, asset: str, note: str = "") -> alt.LayerChart:
    """`Economy.wealth_history`: what a poor, a typical and a rich holder had."""
    log = float(history["p99"].max()) > 30 * max(float(history["median"].max()), 1)
    colours = [style.SERIES[6], style.SERIES[2], style.INK, style.SERIES[1]]
    values = shapes.long(history, _PERCENTILES)
    return shapes.lines(
        values, f"What holders have of {asset}", asset, note, colours=colours, log=log
    )


def inequality(lorenz: pd.DataFrame, history: pd.DataFrame, asset: str) -> alt.HConcatChart:
    """`Economy.lorenz` and, where `wealth_history` has several rows, its Gini over time."""
    shares = {
        "holders_share": "Poorest share of holders",
        "wealth_share": f"Their share of {asset}",
    }
    x, y = (alt.Axis(title=name, format="%", tickCount=5) for name in shares.values())
    curve = alt.Chart().encode(alt.X("holders_share:Q", axis=x), alt.Y("wealth_share:Q", axis=y))
    tips = [alt.Tooltip(f"{field}:Q", title=name, format=".1%") for field, name in shares.items()]
    equal = curve.encode(alt.Y("holders_share:Q", axis=y))
    layers = [
        equal.mark_line(color=style.GREY, strokeDash=[4, 3]),
        curve.mark_line(color=style.SERIES[0]),
        curve.mark_circle(opacity=0).encode(tooltip=tips),
    ]
    heading = shapes.title("Lorenz curve", "The dashed line is equality.")
    charts = [
        alt.LayerChart(data=lorenz.round(4), layer=layers, title=heading, width=240, height=220)
    ]
    if len(history) > 1:
        ginis = shapes.long(history, {"gini": "Gini"})
        charts.append(shapes.lines(ginis, "Gini over time", "Gini", "0 is equality.", width=400))
    return alt.HConcatChart(hconcat=charts, description=f"Inequality in {asset}")


def top_holders(top: pd.DataFrame, asset: str) -> alt.LayerChart:
    """`Economy.top_holders`."""
    names = [f"{place}. {name}" for place, name in enumerate(top["holder"], 1)]
    figures = [
        short(balance) + (f" ({share:.1%})" if share > 0 else "")
        for balance, share in zip(top["balance"], top["share"], strict=True)
    ]
    values = pd.DataFrame({"name": names, "series": "balance", "value": top["balance"]})
    labels = dict(zip(names, figures, strict=True))
    return shapes.bars(values, labels, f"The largest holders of {asset}", asset, colours=_HOLDING)


def groups(wealth: pd.DataFrame, asset: str, by: str, most: int = 20) -> alt.LayerChart:
    """`Economy.wealth` by group: the median of the most populous groups."""
    rows = wealth.nlargest(most, "holders").sort_index()
    labels = {
        group: f"{short(median)}, of {holders:,}"
        for group, median, holders in zip(
            rows["group"], rows["median"], rows["holders"], strict=True
        )
    }
    values = pd.DataFrame({"name": rows["group"], "series": "balance", "value": rows["median"]})
    note = "Beside each bar: the median, and of how many holders."
    note += f" The {most} largest of {len(wealth):,} groups." * (len(wealth) > most)
    return shapes.bars(values, labels, f"Median {asset}, by {by}", asset, note, colours=_HOLDING)


def player(history: pd.DataFrame, asset: str, name: str, note: str = "") -> alt.LayerChart:
    """`Economy.player`: the balance over time."""
    balances = shapes.long(history, {"balance": "balance"})
    return shapes.lines(balances, f"The {asset} of {name}", asset, note, steps=True)


def price_index(index: pd.DataFrame, asset: str) -> alt.LayerChart:
    """`Economy.price_index`: a line for each market."""
    points = shapes.dated(index).rename(columns={"market": "series", "index": "value"})
    thin = [str(name) for name, items in index.groupby("market")["items"] if items.median() < 3]
    note = f"Resting on only one or two items: {', '.join(thin)}." * bool(thin)
    # Flat lines hide each other.
    flat = [str(name) for name, line in index.groupby("market")["index"] if (line == 100).all()]
    notes = note, f"Unchanged throughout: {', '.join(flat)}." * bool(flat)
    return shapes.lines(
        points, f"Price index, in {asset}", "first period = 100", *notes, zero=False
    )


def prices(frame: pd.DataFrame, asset: str) -> alt.LayerChart:
    """`Economy.prices`: the items with the most value traded, between players if they do trade."""
    sales = shapes.dated(frame)
    markets = sales["trades"].groupby(sales["market"]).sum()
    market = "players" if "players" in markets else markets.idxmax()
    sales = sales[sales["market"] == market]
    worth = sales["value"].astype(float).groupby(sales["item"]).sum()
    points = pd.concat(sales[sales["item"] == item] for item in worth.nlargest(_SHOWN_ITEMS).index)
    points = points.assign(series=points["item"], value=points["price"])
    note = f"Market: {market}."
    note += f" The {_SHOWN_ITEMS} most traded of {len(worth):,} items." * (
        len(worth) > _SHOWN_ITEMS
    )
    log = bool(points["price"].max() > 30 * points["price"].min())
    only = f" of {worth.index[0]}" if len(worth) == 1 else "s"
    return shapes.lines(points, f"Average price{only}", f"{asset} each", note, log=log)
