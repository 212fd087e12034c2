"""Verdicts, and one balance op by op."""

import altair as alt
import pandas as pd

from ledgerlib.charts import style
from ledgerlib.charts.shapes import Drawing, asset_of
from ledgerlib.core.markup import note

_VERDICTS = ["applied", "replayed", "refused", "pending"]
_COLOURS = [style.GREY, style.SERIES[1], style.SERIES[6], style.SERIES[7]]
_MOST_OPS = 2000
_SHAPES = ["circle", "square", "cross", "diamond"]


def by_reason(outcomes: pd.DataFrame) -> Drawing:
    """`Replay.outcomes`: the ops that changed nothing, by reason and kind."""
    if outcomes.empty:
        return note("No op was replayed, so nothing is known of refusals.")
    if (idle := outcomes[outcomes["verdict"] != "applied"]).empty:
        return note("No op was refused, replayed or left pending.")
    counts = idle.assign(outcome=(idle["verdict"] + ": " + idle["reason"]).str.removesuffix(": "))
    frame, kinds = style.top_and_other(counts, "kind", ["ops"], ["outcome"])
    frame = style.plottable(frame, "ops")
    title = "Ops that changed nothing, by reason"
    return alt.Chart(frame, title=title, height=alt.Step(24), mark="bar").encode(
        alt.X("ops:Q", axis=style.amount_axis("Ops", tickMinStep=1)),
        alt.Y("outcome:N", sort="-x", title=None),
        style.series_colour("kind", kinds, "Kind of op"),
        tooltip=["outcome:N", "kind:N", style.amount_tip("ops")],
    )


def by_op(steps: pd.DataFrame) -> Drawing | None:
    """`Replay.steps`: the balance after each op, marked with its verdict."""
    if steps["balance"].isna().all():
        return None
    asset, drawn = asset_of(steps), steps.head(_MOST_OPS)
    span = f"its first {_MOST_OPS:,} ops" if len(steps) > _MOST_OPS else "each op"
    title = f"{steps.attrs.get('name', 'One key')}: {asset} after {span}"
    frame = style.plottable(drawn[["op", "kind", "verdict", "reason", "balance"]], "balance")
    base = alt.Chart(frame, title=title).encode(
        alt.X("op:Q", axis=alt.Axis(title="Op, in log order", tickMinStep=1, grid=False)),
        alt.Y("balance:Q", axis=style.amount_axis(asset)),
    )
    marks = base.mark_point(filled=True, opacity=1).encode(
        alt.Color("verdict:N", title=None, scale=alt.Scale(domain=_VERDICTS, range=_COLOURS)),
        alt.Shape("verdict:N", title=None, scale=alt.Scale(domain=_VERDICTS, range=_SHAPES)),
        size=alt.condition(alt.datum.verdict == "applied", alt.value(24), alt.value(130)),
        tooltip=["op:Q", "kind:N", "verdict:N", "reason:N", style.amount_tip("balance")],
    )
    return alt.LayerChart(layer=[base.mark_line(interpolate="step-after", strokeWidth=1.2), marks])
