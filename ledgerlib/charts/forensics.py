"""The charts of a case and of a timeline. Each is of one asset: by default the busiest."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ledgerlib.charts import style
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.text import count
from ledgerlib.forensics.roles import FREE, MADE, TRADED

_SOURCE = "paid it out"
COLOURS = {
    _SOURCE: style.FAUCET,
    MADE: style.SERIES[6],
    FREE: style.SERIES[3],
    TRADED: style.SERIES[1],
    "in escrow": style.GREY,
    "sunk": style.SINK,
}
_NAMED, _LINKS, _HOPS, _POINTS = 9, 30, 3, 300


def _of_asset(frame: pd.DataFrame, asset: str) -> tuple[pd.DataFrame, str]:
    if len(frame) and asset not in (assets := set(frame["asset"])):
        fits = sorted(name for name in assets if name.endswith(f"/{asset}"))
        asset = fits[0] if fits else frame["asset"].mode().iloc[0]
    return frame[frame["asset"] == asset], asset


def _roles(moves: pd.DataFrame) -> dict[str, str]:
    """How each holder came by most of the value, unless they made any, as in `Case.holders`."""
    taken = moves[moves["how"].isin([MADE, FREE, TRADED])].astype({"amount": float})
    sums = taken.groupby(["taker", "how"], as_index=False)[["amount"]].sum()
    ranked = sums.sort_values(["amount", "how"], ascending=[True, False])
    roles = dict(zip(ranked["taker"], ranked["how"], strict=True))
    return roles | dict.fromkeys(taken["taker"][taken["how"] == MADE], MADE)


def whereabouts(moves: pd.DataFrame, asset: str = "") -> alt.Chart | None:
    """`Case.moves`: who had the value as time went on, if the moves have times."""
    moves, asset = _of_asset(moves, asset)
    roles = _roles(moves)
    dated = moves[moves["time"].notna()]
    if dated["time"].nunique() < 2 or len(dated) < (moves["how"] != "in escrow").sum():
        return None
    sizes = dated["amount"].astype(float)
    gained = dated.assign(role=dated["taker"].map(lambda a: roles.get(a, "sunk")), size=sizes)
    lost = dated.assign(role=dated["giver"].map(roles), size=-sizes).dropna(subset="role")
    changes = pd.concat([gained, lost]).pivot_table("size", "time", "role", "sum", fill_value=0)
    levels = changes.cumsum().clip(lower=0)
    levels = levels.iloc[np.unique(np.linspace(0, len(levels) - 1, _POINTS).round().astype(int))]
    # The last step needs some width to be seen.
    levels.loc[levels.index[-1] + (levels.index[-1] - levels.index[0]) / 12] = levels.iloc[-1]
    long = levels.reset_index().melt("time", var_name="role", value_name="amount")
    long["place"] = long["role"].map(list(COLOURS).index)
    chart = alt.Chart(long, title=f"Who had the {asset}, move by move", height=200)
    area: alt.Chart = chart.mark_area(interpolate="step-after").encode(
        style.time_x("time", "Time (UTC)"),
        alt.Y("amount:Q", axis=style.amount_axis(asset)),
        _colour(set(long["role"])),
        alt.Order("place:Q"),
    )
    return area


def balance(timeline: pd.DataFrame, asset: str = "") -> alt.LayerChart | None:
    """`Forensics.timeline`: one holding over time. The largest changes are always drawn."""
    postings, asset = _of_asset(timeline, asset)
    name, dated = timeline.attrs.get("name", "One player"), postings[postings["time"].notna()]
    if len(dated) < 2:
        return None
    rows = style.plottable(dated[["time", "ref", "delta", "balance"]], "delta", "balance")
    spaced = rows.index[:: -(len(rows) // _POINTS + 1)]
    rows = rows.loc[spaced.union(rows["delta"].abs().nlargest(50).index)]
    base = alt.Chart(rows, title=f"{name}'s {asset}", height=160).encode(
        style.time_x("time"), alt.Y("balance:Q", axis=style.amount_axis(asset))
    )
    tips = [alt.Tooltip("ref:N", title="Ref"), *map(style.amount_tip, ("delta", "balance"))]
    points = base.mark_point(opacity=0).encode(tooltip=tips)
    return alt.LayerChart(layer=[base.mark_line(interpolate="step-after"), points])


def flow(moves: pd.DataFrame, asset: str = "") -> alt.LayerChart | None:
    """`Case.moves`: from the bad ops on the left to the sinks on the right."""
    moves, asset = _of_asset(moves, asset)
    if moves.empty:
        return None
    with exact_decimals():
        nodes, links = _network(moves, _roles(moves))
    for column in {node["x"] for node in nodes.values()}:
        stack = [node for node in nodes.values() if node["x"] == column]
        for place, node in enumerate(stack):
            node["y"] = (place + 0.5 + 0.12 * (-1) ** column) / len(stack)
    tallest = max(Counter(node["x"] for node in nodes.values()).values())
    last = max(node["x"] for node in nodes.values())
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.3, last + 0.4], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[1.05, -0.05], nice=False))
    curves = pd.DataFrame(
        (number, f"{nodes[a]['label']} to {nodes[b]['label']}", nodes[b]["role"], amount, *point)
        for number, ((a, b), amount) in enumerate(links)
        for point in _curve(nodes[a], nodes[b])
    ).set_axis(["link", "between", "role", "amount", "step", "x", "y"], axis="columns")
    curves = style.plottable(curves, "amount")
    colour = _colour({node["role"] for node in nodes.values()})
    width = alt.Scale(domain=[0, curves["amount"].max()], range=[1, 22])
    lines = alt.Chart(curves[["link", "role", "amount", "step", "x", "y"]])
    lines = lines.mark_line(opacity=0.45, strokeCap="butt", interpolate="basis").encode(
        x, y, colour, alt.StrokeWidth("amount:Q", scale=width, legend=None),
        detail="link:N", order="step:Q",
    )  # fmt: skip
    link_tips = [alt.Tooltip("between:N", title="Flow"), style.amount_tip("amount")]
    handles = alt.Chart(curves[curves["step"] == 2]).mark_circle(opacity=0, size=500)
    points = style.plottable(pd.DataFrame(nodes.values(), dtype=object), "received", "holds")
    points["caption"] = "has " + points["holds_text"]
    points.loc[points["role"] == _SOURCE, "caption"] = "paid " + points["received_text"]
    points.loc[points["role"].isin(["sunk", "in escrow"]), "caption"] = points["holds_text"]
    base = alt.Chart(points.astype({"x": float, "y": float})).encode(x, y)
    tips = [alt.Tooltip("label:N", title="Who"), *map(style.amount_tip, ("received", "holds"))]
    layers = [
        lines,
        handles.encode(x, y, tooltip=link_tips),
        base.mark_circle(size=520, opacity=1, stroke="white").encode(colour, tooltip=tips),
        base.mark_text(dy=-21, fontWeight="bold", limit=130).encode(text="label:N"),
        base.mark_text(dy=23, limit=150).encode(text="caption:N"),
    ]
    title = alt.Title(
        f"Where the {asset} went",
        subtitle="The largest flows, each in the colour of who received it.",
    )
    return alt.LayerChart(layer=layers, title=title, height=max(170, 85 * tallest))


def _network(
    moves: pd.DataFrame, roles: Mapping[str, str]
) -> tuple[dict[str, dict[str, Any]], list[tuple[tuple[str, str], Any]]]:
    """The few largest holders by name and the rest by role, with the flows between them."""
    received = moves["amount"].astype(float).groupby(moves["taker"]).sum()
    named = set(received[received.index.isin(list(roles))].nlargest(_NAMED).index)
    others = Counter(roles[a] for a in received.index if a in roles and a not in named)
    nodes: dict[str, dict[str, Any]] = {
        _SOURCE: {"label": "The source", "role": _SOURCE, "x": 0, "received": 0, "holds": 0}
    }
    flows: Counter[tuple[str, str]] = Counter()
    keys: dict[str, str] = {}
    columns = (moves[name].tolist() for name in ("giver", "taker", "to", "amount", "how"))
    for giver, taker, name, amount, how in zip(*columns, strict=True):
        role, start = roles.get(taker, how), keys.get(giver, _SOURCE)
        end = keys[taker] = f"account {taker}" if taker in named else role
        if end not in nodes:
            label = name if taker in named else role.capitalize()
            column = min(nodes[start]["x"] + 1, _HOPS) if taker in named else _HOPS + 2
            if taker in roles and taker not in named:
                label = count(others[role], "other")
                column = 1 if role == MADE else _HOPS + 1
            nodes[end] = {"label": label, "role": role, "x": column, "received": 0, "holds": 0}
        if start != end:
            nodes[end]["received"] += amount
            nodes[end]["holds"] += amount
            nodes[start]["holds"] -= amount
            flows[start, end] += amount
    nodes[_SOURCE] |= {"received": -nodes[_SOURCE]["holds"], "holds": 0}
    used = sorted({node["x"] for node in nodes.values()})
    for node in nodes.values():
        node["x"] = used.index(node["x"])
    return nodes, flows.most_common(_LINKS)


def _curve(start: Mapping[str, Any], end: Mapping[str, Any]) -> list[tuple[int, float, float]]:
    """Control points. A link within a column bows to the side, and one that goes back sags."""
    (x0, y0), (x1, y1) = ((node["x"], node["y"]) for node in (start, end))
    bow = 0.35 if x0 == x1 else 0
    between = [(0.4, y0), (0.5, (y0 + y1) / 2), (0.6, y1)]
    if x1 < x0:
        between = [(way, y0 + way * (y1 - y0) + 0.07) for way in (0.2, 0.5, 0.8)]
    points = [(x0, y0), *((x0 + way * (x1 - x0) + bow, y) for way, y in between), (x1, y1)]
    return [(step, *point) for step, point in enumerate(points)]


def _colour(present: set[str]) -> alt.Color:
    shown = {role: colour for role, colour in COLOURS.items() if role in present}
    scale = alt.Scale(domain=list(shown), range=list(shown.values()))
    legend = alt.Legend(orient="bottom", symbolOpacity=1, symbolType="circle")
    return alt.Color("role:N", title=None, scale=scale, legend=legend)
