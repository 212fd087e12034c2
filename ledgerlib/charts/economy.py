"""Charts of flows and supply, from the frames of `journal.economy` and `journal.flows`."""

import altair as alt
import pandas as pd

from ledgerlib.charts import shapes, style
from ledgerlib.charts.shapes import Drawing, asset_of, caveats, each_segment, no_timeline
from ledgerlib.core.errors import unknown
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.markup import note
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


@each_segment
def flows(frame: pd.DataFrame, asset: str = "", by: str = "") -> Drawing:
    """`Economy.flows` or `Journal.flows`: faucets above zero, sinks below, a line for the net."""
    if (by := by or frame.attrs.get("by", "day")) == "all" or frame.empty:
        return ranking(frame, asset)
    frame, asset = _one_asset(frame, asset)
    size = frame[["faucet", "sink"]].astype(float).abs().sum(axis="columns")
    if not size.sum():
        return note(f"Every faucet and sink of {asset} was reversed within the {by}.")
    notes = ["The line is the net: what was added to the supply.", *shapes.whose(frame)]
    if undated := size[frame["period"] == "undated"].sum() / size.sum():
        notes.append(f"{undated:.1%} of the flow has no time, and is left out.")
    if undated > 0.9:
        return note(f"{undated:.1%} of the flow has no time, too much for a chart over time.")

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
    among = frame.attrs.get("activities", ())
    colour = style.series_colour("activity", order, among=among).legend(labelLimit=240)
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


def _one_asset(frame: pd.DataFrame, asset: str) -> tuple[pd.DataFrame, str]:
    """`Journal.flows` has every asset. Their amounts do not compare, so the one with most rows."""
    if "asset" not in frame or frame.empty:
        return frame, asset_of(frame, asset)
    sizes = frame.astype({"faucet": float}).groupby("asset")["faucet"].agg(["size", "sum"])
    if (asset := asset or sizes.nlargest(1, ["size", "sum"]).index[0]) not in sizes.index:
        raise unknown("asset", asset, sizes.index)
    return frame[frame["asset"] == asset].rename(columns={"kind": "activity"}), asset


@each_segment
def ranking(frame: pd.DataFrame, asset: str = "", heading: str = "", most: int = 70) -> Drawing:
    """`Economy.ranking`, `breakdown` or any flows: each net, over its faucet and its sink."""
    frame, asset = _one_asset(frame, asset)
    name = "activity" if "activity" in frame else str(frame.columns[0])
    if frame.empty:
        return note(f"Nothing created or destroyed any {asset} in this period.")
    if kind := frame.attrs.get("name"):
        if len(frame) == 1:
            return note(f"The entries of {kind} do not differ by {name}.")
        heading = heading or f"{kind}, by {name}"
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
    return shapes.bars(values, labels, heading, asset, *shapes.whose(frame), colours=_FLOW_COLOURS)


@each_segment
def supply(bridge: pd.DataFrame, asset: str = "") -> Drawing:
    """`Economy.supply`: the closing supply, and the parts of it that are out of play."""
    asset, colours = asset_of(bridge, asset), [style.INK, *style.SERIES[1:]]
    parts = [part for part in ("dormant", "escrow") if bridge[part].any()]
    values = shapes.long(bridge, {"closing": "supply"} | {part: part for part in parts})
    return no_timeline(bridge) or shapes.lines(
        values, supply_title(bridge, asset), asset, *caveats(bridge), colours=colours
    )


def supply_title(frame: pd.DataFrame, asset: str) -> str:
    net = frame.attrs.get("opening") == "unknown"
    return f"Net change in the supply of {asset}" if net else f"Supply of {asset}"


def supply_by_export(exports: pd.DataFrame) -> Drawing | None:
    """`Economy.supply_by_export`, where there are several."""
    if len(exports) < 2:
        return None
    asset = asset_of(exports)
    points = exports.set_axis(["day", "value"], axis="columns").assign(series="supply")
    return shapes.lines(points, f"Supply of {asset} in each export", asset, colours=[style.INK])


@each_segment
def pace(bridge: pd.DataFrame, asset: str = "", by: str = "") -> Drawing:
    """`Economy.supply`: its four ratios, side by side."""
    if reason := no_timeline(bridge):
        return reason
    asset, by = asset_of(bridge, asset), by or bridge.attrs.get("by", "day")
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
        if column in bridge
    ]
    title = shapes.title(f"The pace of {asset}", *caveats(bridge))
    return alt.ConcatChart(concat=charts, columns=2, title=title, resolve=shapes.OWN_COLOURS)


@each_segment
def changes(compared: pd.DataFrame, asset: str = "", most: int = 12) -> Drawing:
    """`Economy.compare` or `since`: each change in net flow, split into its two causes."""
    asset = asset_of(compared, asset)
    if not compared["change_a_day"].any():
        return note(f"No flow of {asset} changed between the two periods.")
    periods = [" to ".join(compared.attrs.get(period, ())) for period in ("after", "before")]
    causes = {"from_players": "more or fewer players", "from_per_player": "more or less per player"}
    rows = compared.head(most).rename(columns=causes | {"activity": "name"})
    values = rows.melt("name", list(causes.values()), "series")
    totals = zip(rows["name"], rows["change_a_day"], strict=True)
    return shapes.bars(
        values,
        {name: short(change, "+") for name, change in totals},
        f"What moved the net flow of {asset}",
        f"change in {asset} a day",
        ", against ".join(filter(None, periods)),
        colours=dict(zip(causes.values(), style.SERIES[1::-1], strict=True)),
        stacked=True,
    )


def shifts(found: pd.DataFrame, flows: pd.DataFrame, most: int = 6) -> Drawing:
    """`Economy.shifts`, each on its activity's line from `Economy.flows`."""
    asset, by, panels = asset_of(found), flows.attrs.get("by", "day"), []
    if found.empty:
        return note(f"No faucet or sink of {asset} was seen to start, die or change its rate.")
    dated = shapes.dated(flows).astype({"net": object})
    nets = dated.pivot_table("net", "day", "activity", "sum", fill_value=0)
    for shift in found.head(most).to_dict("records"):
        name = shift["activity"]
        is_sink = shift["net_a_day_before"] + shift["net_a_day_after"] < 0
        line = (-nets[name] if is_sink else nets[name]).reset_index(name="value")
        chart = shapes.lines(
            line.assign(series=name),
            f"{'Taken' if is_sink else 'Paid'} by {name}",
            f"{asset} a {by}",
            colours=style.colours_of([name], flows.attrs.get("activities", ())),
            width=330 if len(found) > 1 else style.WIDTH,
            height=130,
        )
        panels.append(shapes.marked(chart, {shift["day"]: shapes.shift_name(shift)}))
    return alt.ConcatChart(concat=panels, columns=2, resolve=shapes.OWN_COLOURS)
