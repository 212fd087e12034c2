"""Charts of wealth and prices, from the frames of `journal.economy`."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.charts.shapes import Drawing, asset_of, caveats, each_segment, no_timeline
from ledgerlib.core.markup import note, table
from ledgerlib.core.text import count, short

_PERCENTILES = {
    "p99": "99th percentile",
    "p90": "90th percentile",
    "median": "median",
    "p10": "10th percentile",
}
_HOLDING = {"balance": style.SERIES[0]}
_SHOWN_ITEMS = 8


@each_segment
def percentiles(history: pd.DataFrame, asset: str = "") -> Drawing:
    """`Economy.wealth_history`: what a poor, a typical and a rich holder had."""
    if reason := no_timeline(history):
        return reason
    log = float(history["p99"].max()) > 30 * max(float(history["median"].max()), 1)
    colours = [style.SERIES[6], style.SERIES[2], style.INK, style.SERIES[1]]
    asset, values = asset_of(history, asset), shapes.long(history, _PERCENTILES)
    heading = f"What holders have of {asset}"
    if not history.attrs.get("active_days"):
        heading += ", counting those who left"
    return shapes.lines(values, heading, asset, *caveats(history), colours=colours, log=log)


@each_segment
def inequality(
    lorenz: pd.DataFrame, history: pd.DataFrame | None = None, asset: str = ""
) -> Drawing:
    """`Economy.lorenz` and, given a `wealth_history` of several rows, its Gini over time."""
    asset = asset_of(lorenz, asset)
    if len(lorenz) <= 2:
        return note(f"Fewer than two holders have any {asset}, so there is no spread to show.")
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
    if history is not None and len(history) > 1 and not no_timeline(history):
        ginis = shapes.long(history, {"gini": "Gini"})
        charts.append(shapes.lines(ginis, "Gini over time", "Gini", "0 is equality.", width=400))
    return alt.HConcatChart(hconcat=charts, description=f"Inequality in {asset}")


@each_segment
def top_holders(top: pd.DataFrame, asset: str = "") -> Drawing:
    """`Economy.top_holders`."""
    asset = asset_of(top, asset)
    if top.empty:
        return note(f"Nobody holds any {asset}.")
    names = [f"{place}. {name}" for place, name in enumerate(top["holder"], 1)]
    figures = [
        short(balance) + (f" ({share:.1%})" if share > 0 else "")
        for balance, share in zip(top["balance"], top["share"], strict=True)
    ]
    values = pd.DataFrame({"name": names, "series": "balance", "value": top["balance"]})
    labels = dict(zip(names, figures, strict=True))
    heading = f"The largest holders of {asset}"
    return shapes.bars(values, labels, heading, asset, *caveats(top), colours=_HOLDING)


def groups(wealth: pd.DataFrame, asset: str = "", by: str = "", most: int = 20) -> Drawing:
    """`Economy.wealth`: the median of the most populous groups."""
    asset, split = asset_of(wealth, asset), wealth.attrs.get("split")
    by, column = by or split or "group", split if split in wealth else "group"
    rows = wealth.assign(name=wealth.get(column, "everyone")).astype({"name": str})
    if (rows := rows[rows["holders"] > 0]).empty:
        return note(f"Nobody holds any {asset}.")
    rows = rows.nlargest(most, "holders").sort_index()
    labels = {
        name: f"{short(median)} ({count(holders, 'holder')})"
        for name, median, holders in rows[["name", "median", "holders"]].itertuples(index=False)
    }
    heading = f"Median {asset}, by {'when the holder joined' if by == 'joined' else by}"
    notes = [f"The {most} largest of {len(wealth):,} groups."] if len(wealth) > most else []
    values = rows.assign(series="balance", value=rows["median"])
    return shapes.bars(values, labels, heading, asset, *notes, *caveats(wealth), colours=_HOLDING)


def player(history: pd.DataFrame, asset: str = "", name: str = "") -> Drawing:
    """`Economy.player`: the balance over time or, with too few times, as a table."""
    asset, name = asset_of(history, asset), name or history.attrs.get("name", "one player")
    heading = f"The {asset} of {name}"
    if no_timeline(history):
        return table(history, heading, empty=f"No {asset} of {name} moved in this period.")
    balances = shapes.long(history, {"balance": "balance"})
    return shapes.lines(balances, heading, asset, *caveats(history), steps=True)


@each_segment
def price_index(index: pd.DataFrame, asset: str = "") -> Drawing:
    """`Economy.price_index`: a line for each market."""
    if index["period"].nunique() < 2:
        return note("A price index needs trades in two periods or more.")
    points = shapes.dated(index).rename(columns={"market": "series", "index": "value"})
    notes = []
    for market, line in index.groupby("market"):
        if (line["index"] == 100).all():  # flat lines hide each other
            notes.append(f"The line '{market}' stays at 100.")
        elif line["items"].median() < 3:
            notes.append(f"The line '{market}' follows only one or two items, so it can jump.")
    heading = f"Price index, in {asset_of(index, asset)}"
    return shapes.lines(points, heading, "first period = 100", *notes, zero=False)


@each_segment
def prices(frame: pd.DataFrame, asset: str = "") -> Drawing:
    """`Economy.prices`: the items with the most value traded, between players if they do trade."""
    asset = asset_of(frame, asset)
    if shapes.dated(frame)["day"].nunique() < 2:
        none = f"No entry swaps such an item for {asset} in this period, so there are no prices."
        return table(frame.sort_values("trades", ascending=False), f"Prices in {asset}", empty=none)
    sales = shapes.dated(frame)
    markets = sales["trades"].groupby(sales["market"]).sum()
    market = "players" if "players" in markets else markets.idxmax()
    sales = sales[sales["market"] == market]
    worth = sales["value"].astype(float).groupby(sales["item"]).sum()
    points = pd.concat(sales[sales["item"] == item] for item in worth.nlargest(_SHOWN_ITEMS).index)
    points = points.assign(series=points["item"], value=points["price"])
    notes = [f"Market: {market}."]
    if len(worth) > _SHOWN_ITEMS:
        notes.append(f"The {_SHOWN_ITEMS} most traded of {len(worth):,} items.")
    log = bool(points["price"].max() > 30 * points["price"].min())
    only = f" of {worth.index[0]}" if len(worth) == 1 else "s"
    return shapes.lines(points, f"Average price{only}", f"{asset} each", *notes, log=log)
