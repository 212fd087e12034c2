"""Charts of flows and supply, from the frames of `journal.economy`."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.text import short

_FLOW_COLOURS = {
    "faucet": "#a6cee7",
    "sink": "#f3c7a5",
    "net faucet": style.FAUCET,
    "net sink": style.SINK,
}
_STEPS = {"day": (1, "D"), "week": (7, "7D"), "month": (30, "MS"), "year": (365, "YS")}
_PACE = {
    "sink_ratio": ("Sinks as a share of faucets", "sinks ÷ faucets"),
    "velocity": ("Velocity", "times spent in 30 days"),
    "active_holders": ("Active holders", "holders"),
    "net_per_holder": ("Net flow per active holder", None),
}


def flows(frame: pd.DataFrame, asset: str, by: str, note: str = "") -> alt.LayerChart:
    """`Economy.flows`: faucets stacked above zero, sinks below, and a line for the net."""
    top, order = style.top_and_other(shapes.dated(frame), "activity", ["faucet", "sink"], ["day"])
    sides = top.melt(["day", "activity"], ["faucet", "sink"], "flow", "amount")
    sides = style.plottable(sides[sides["amount"] != 0], "amount")
    sides["amount"] = sides["amount"].where(sides["flow"] == "faucet", -sides["amount"])
    limit = shapes.ceiling(sides["amount"].abs().groupby(sides["day"]).max(), 3 / 4)
    huge, sides = sides[sides["amount"].abs() > limit], sides[sides["amount"].abs() <= limit]
    sides = sides.sort_values("activity", key=lambda names: names.map(order.index), kind="stable")
    sides["reach"] = sides.groupby(["day", sides["amount"] > 0])["amount"].cumsum()
    with exact_decimals():
        by_day = (top["faucet"] - top["sink"]).groupby(top["day"]).sum()
    days, frequency = _STEPS[by]
    nets = by_day.asfreq(frequency, fill_value=0).reset_index(name="net")
    nets = style.plottable(nets[~nets["day"].isin(huge["day"])], "net")

    x, axis = style.time_x("day"), style.amount_axis(f"{asset} a {by}, with sinks below zero")
    colour = style.series_colour("activity", order).legend(labelLimit=240)
    tips = [style.day_tip("day", by.capitalize()), alt.Tooltip("activity:N", title="Kind")]
    tips += [alt.Tooltip("flow:N", title="Flow"), style.amount_tip("amount")]
    half = 0.44 * 86_400_000 * days
    stacks = alt.Chart(sides, mark="rect").transform_calculate(
        left=f"toDate(time(datum.day) - {half})",
        right=f"toDate(time(datum.day) + {half})",
        base="datum.reach - datum.amount",
    )
    net = alt.Chart(nets).encode(x, alt.Y("net:Q", axis=axis))
    layers = [
        stacks.encode(
            style.time_x("left"),
            alt.X2("right"),
            alt.Y("reach:Q", axis=axis),
            alt.Y2("base"),
            colour,
            tooltip=tips,
        ),
        net.mark_line(color="white", strokeWidth=4, strokeJoin="round"),
        net.mark_line(color=style.INK, strokeWidth=1.5),
        net.mark_circle(size=30, opacity=int(len(nets) <= 20)).encode(
            tooltip=[tips[0], style.amount_tip("net")]
        ),
    ]
    notes = ["The black line is the net: what was added to the supply.", note]
    if len(huge):
        worst = huge.sort_values("amount", key=abs, ascending=False, kind="stable").iloc[0]
        notes.append(
            f"Triangles are off the scale. The largest is {worst['activity']} on "
            f"{worst['day']:%Y-%m-%d}: {short(worst['amount'], '+')}."
        )
        edge = 1.1 * sides["reach"].abs().max()
        marks = alt.Chart(huge.assign(amount=huge["amount"].clip(-1, 1) * edge))
        turned = alt.ExprRef("datum.amount > 0 ? 0 : 180")
        layers.append(
            marks.mark_point(
                shape="triangle", angle=turned, filled=True, size=140, opacity=1
            ).encode(x, alt.Y("amount:Q", axis=axis), colour, tooltip=tips)
        )
    heading = shapes.title(f"Faucets and sinks of {asset}, by {by}", *notes)
    return alt.LayerChart(layer=layers, title=heading, height=300)


def ranking(frame: pd.DataFrame, asset: str, heading: str = "", most: int = 70) -> alt.LayerChart:
    """`Economy.ranking` or `breakdown`: the net of each row, over its faucet and its sink."""
    name = str(frame.columns[0])
    rows, _ = style.top_and_other(frame, name, ["faucet", "sink"], keep=most)
    with exact_decimals():
        rows["net"], rows["sink"] = rows["faucet"] - rows["sink"], -rows["sink"]
    # Where all goes one way, the net bar would hide the other.
    rows.loc[(rows["faucet"] == 0) | (rows["sink"] == 0), ["faucet", "sink"]] = 0
    rows = rows.rename(columns={name: "name"}).sort_values("net", ascending=False)
    values = rows.melt("name", var_name="series")
    sides = ["net faucet" if value > 0 else "net sink" for value in values["value"]]
    values["series"] = values["series"].mask(values["series"] == "net", sides)
    labels = {n: short(net, "+") for n, net in zip(rows["name"], rows["net"], strict=True)}
    heading = heading or f"What adds {asset} and what removes it, ranked by net"
    return shapes.bars(values, labels, heading, asset, colours=_FLOW_COLOURS)


def supply(bridge: pd.DataFrame, asset: str, *notes: str, net: bool = False) -> alt.LayerChart:
    """`Economy.supply`: the closing supply, and the parts of it that are out of play."""
    series = {"closing": "supply"} | {p: p for p in ("dormant", "escrow") if bridge[p].any()}
    heading, colours = f"Supply of {asset}", [style.INK, *style.SERIES[1:]]
    if net:
        series, heading = {"closing": "net change"}, f"Net change in the supply of {asset}"
    return shapes.lines(shapes.long(bridge, series), heading, asset, *notes, colours=colours)


def supply_by_export(exports: pd.DataFrame, asset: str) -> alt.LayerChart:
    """The supply that each export found, from `time` and `supply`."""
    points = exports.set_axis(["day", "value"], axis="columns").assign(series="supply")
    return shapes.lines(points, f"Supply of {asset} in each export", asset, colours=[style.INK])


def pace(bridge: pd.DataFrame, asset: str, by: str, note: str = "") -> alt.ConcatChart:
    """`Economy.supply`: its four ratios, side by side."""
    charts = [
        shapes.lines(
            shapes.long(bridge, {column: heading}),
            f"{heading}, by {by}",
            unit or asset,
            colours=style.SERIES[:1],
            width=330,
            height=130,
        )
        for column, (heading, unit) in _PACE.items()
    ]
    title, apart = shapes.title(f"The pace of {asset}", note), {"scale": {"color": "independent"}}
    return alt.ConcatChart(concat=charts, columns=2, title=title, resolve=apart)


def changes(compared: pd.DataFrame, asset: str, note: str = "", most: int = 12) -> alt.LayerChart:
    """`Economy.compare`: each change in net flow, split into its two causes."""
    causes = {"from_players": "more or fewer players", "from_per_player": "more or less per player"}
    rows = compared.head(most).rename(columns=causes | {"activity": "name"})
    values = rows.melt("name", list(causes.values()), "series")
    totals = zip(rows["name"], rows["change_a_day"], strict=True)
    return shapes.bars(
        values,
        {name: short(change, "+") for name, change in totals},
        f"What moved the net flow of {asset}",
        f"change in {asset} a day",
        note,
        colours=dict(zip(causes.values(), style.SERIES[1::-1], strict=True)),
        stacked=True,
    )
