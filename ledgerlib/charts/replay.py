"""Verdicts, and one balance op by op."""

from typing import Any

import altair as alt
import pandas as pd

from ledgerlib.charts import style

_VERDICTS = ["applied", "replayed", "refused", "pending"]
_COLOURS = [style.GREY, style.SERIES[1], style.SERIES[6], style.SERIES[7]]
_SHAPES = ["circle", "square", "cross", "diamond"]


def by_reason(counts: pd.DataFrame) -> Any:
    """Bars of `ops` for each `outcome`, split by `kind`."""
    frame, kinds = style.top_and_other(counts, "kind", ["ops"], ["outcome"])
    frame = style.plottable(frame, "ops")
    return (
        alt.Chart(frame, title="Ops that changed nothing, by reason", height=alt.Step(24))
        .mark_bar()
        .encode(
            alt.X("ops:Q", axis=style.amount_axis("Ops", tickMinStep=1)),
            alt.Y("outcome:N", sort="-x", title=None),
            style.series_colour("kind", kinds, "Kind of op"),
            tooltip=["outcome:N", "kind:N", style.amount_tip("ops")],
        )
    )


def by_op(steps: pd.DataFrame, title: str, asset: str) -> Any:
    """The `balance` after each `op`, marked with its `verdict`."""
    frame = style.plottable(steps[["op", "kind", "verdict", "reason", "balance"]], "balance")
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
    return base.mark_line(interpolate="step-after", strokeWidth=1.2) + marks
