"""The charts of the `reconcile` page."""

import altair as alt
import pandas as pd

from ledgerlib.charts import style

_SEVERITY = alt.Color(
    "severity:N",
    title=None,
    scale=alt.Scale(domain=["error", "warning"], range=[style.SERIES[6], style.SERIES[3]]),
)


def nightly_findings(nights: pd.DataFrame) -> alt.Chart:
    """The errors and warnings that each run ended with, from `time`, `errors` and `warnings`."""
    counts = _runs(nights).rename(columns={"errors": "error", "warnings": "warning"})
    counts = counts.melt(["run", "when"], ["error", "warning"], "severity", "findings")
    tips = [alt.Tooltip("severity:N", title="Severity"), style.amount_tip("findings")]
    chart = _by_run(style.plottable(counts, "findings"), "Findings after each run", tips)
    axis = _count_axis("Findings", counts["findings"])
    return chart.encode(alt.Y("findings:Q", axis=axis), _SEVERITY)


def nightly_volume(nights: pd.DataFrame) -> alt.Chart:
    """The rows that each run added, from `time` and `postings`."""
    added = style.plottable(_runs(nights)[["run", "when", "postings"]], "postings")
    chart = _by_run(added, "Rows added by each run", [style.amount_tip("postings", "Rows")])
    axis = _count_axis("Rows", added["postings"])
    return chart.encode(alt.Y("postings:Q", axis=axis), color=alt.value(style.SERIES[1]))


def _count_axis(title: str, counts: "pd.Series[float]") -> alt.Axis:
    # No more ticks than units, so that none falls between two. `tickMinStep` does not ensure it.
    return style.amount_axis(title, tickCount=int(min(6, max(1, counts.max()))))


def _runs(nights: pd.DataFrame, most: int = 90) -> pd.DataFrame:
    """A label for each of the last runs. Its number keeps two runs of one night apart."""
    times = pd.to_datetime(nights["time"], utc=True)
    labels = [f"{number:06} {time.day} {time:%b}" for number, time in enumerate(times)]
    return nights.assign(run=labels, when=times.dt.strftime("%Y-%m-%d %H:%M UTC")).tail(most)


def _by_run(runs: pd.DataFrame, title: str, tips: list[alt.Tooltip]) -> alt.Chart:
    axis = alt.Axis(labelExpr="slice(datum.value, 7)", labelAngle=0, labelOverlap=True)
    width = min(style.WIDTH, 60 * max(runs["run"].nunique(), 4))
    chart = alt.Chart(runs, title=title, width=width, height=140, mark="bar")
    return chart.encode(
        alt.X("run:O", title="Run (UTC)", axis=axis),
        tooltip=[alt.Tooltip("when:N", title="Run"), *tips],
    )
