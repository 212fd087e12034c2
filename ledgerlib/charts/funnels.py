"""The chart of a ring that `Forensics.funnels` found."""

from collections import Counter

import altair as alt
import pandas as pd

from ledgerlib.charts import style
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.text import count, short
from ledgerlib.forensics.funnels import ROLES

_NAMED = 20  # of each role; the rest are drawn as one


def ring(funnels: pd.DataFrame, number: int = 1) -> alt.LayerChart | None:
    """`Forensics.funnels`: one ring, from those who earn on the left to those who collect."""
    members = funnels[funnels["ring"] == number]
    if members.empty:
        return None
    nodes, links = _network(members)
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-0.75, 2.75], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[1, 0], nice=False))
    width = alt.Scale(domain=[0, links["amount"].max()], range=[0.5, 14])
    lines = alt.Chart(links).mark_rule(color=style.GREY, opacity=0.7)
    lines = lines.encode(
        x, y, alt.X2("x2"), alt.Y2("y2"), alt.StrokeWidth("amount:Q", scale=width, legend=None),
        tooltip=[alt.Tooltip("between:N", title="Flow"), style.amount_tip("amount")],
    )  # fmt: skip
    base = alt.Chart(nodes).encode(x, y)
    colour = style.series_colour("role", ROLES).legend(orient="bottom")
    tips = [alt.Tooltip("label:N", title="Who"), alt.Tooltip("evidence:N", title="Evidence")]
    labels = base.encode(text="label:N")
    layers = [
        lines,
        base.mark_circle(size=170, opacity=1, stroke="white").encode(colour, tooltip=tips),
        labels.transform_filter("datum.x == 0").mark_text(align="right", dx=-11, limit=140),
        labels.transform_filter("datum.x > 0 && datum.x < 2").mark_text(dy=-23, limit=170),
        labels.transform_filter("datum.x == 2").mark_text(align="left", dx=11, limit=140),
    ]
    roles = Counter(members["role"])
    title = alt.Title(
        f"Ring {number}: {funnels.attrs['asset']} sent for nothing",
        subtitle=", ".join(count(roles[role], role) for role in ROLES if roles[role]),
    )
    tallest = nodes["role"].value_counts().max()
    return alt.LayerChart(layer=layers, title=title, height=max(200, 22 * int(tallest)))


def _network(members: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Accounts stand beside those who pay the same taker, so that few lines cross."""
    attrs = members.attrs
    main_taker = {giver: taker for giver, taker, _ in reversed(attrs["links"])}
    node_of: dict[str, tuple[str, float, float, str, str]] = {}
    for column, role in reversed(list(enumerate(ROLES))):
        own = members[members["role"] == role]
        stack = [
            ([account], f"{attrs['names'][account]}, {short(amount)}", evidence)
            for account, amount, evidence in own[["account", "amount", "evidence"]].values[:_NAMED]
        ]
        heights = {account: node[2] for account, node in node_of.items()}
        stack.sort(key=lambda each: heights.get(main_taker.get(each[0][0], ""), 1))
        if rest := list(own["account"][_NAMED:]):
            stack.append((rest, count(len(rest), "other"), "The table has each one's."))
        for place, (accounts, label, evidence) in enumerate(stack):
            # A relay that pays another stands a little before it.
            x = column - 0.3 * (column == 1 and main_taker[accounts[0]] in set(own["account"]))
            node = label, x, (place + 0.5) / len(stack), role, evidence
            node_of |= dict.fromkeys(accounts, node)
    flows: Counter[tuple[str, float, float, float, float]] = Counter()
    with exact_decimals():
        for giver, taker, amount in attrs["links"]:
            if giver in node_of and taker in node_of:
                start, end = node_of[giver], node_of[taker]
                flows[f"{start[0]} to {end[0]}", *start[1:3], *end[1:3]] += amount
    nodes = pd.DataFrame(
        sorted(set(node_of.values())), columns=["label", "x", "y", "role", "evidence"]
    )
    links = [(*ends, amount) for ends, amount in flows.items()]
    columns = ["between", "x", "y", "x2", "y2", "amount"]
    return nodes, style.plottable(pd.DataFrame(links, columns=columns), "amount")
