"""An archive's runs, from `pd.DataFrame(report.memory.nights)`."""

import altair as alt
import pandas as pd

from ledgerlib.charts import style

_RUNS = 90


def nightly_findings(nights: pd.DataFrame) -> alt.Chart:
    """The errors and warnings that each run ended with."""
    colours = {"errors": style.SERIES[6], "warnings": style.SERIES[3]}
    return _by_run(nights, colours, "Findings after each run", "Findings")


def nightly_volume(nights: pd.DataFrame) -> alt.Chart:
    """The rows that each run added."""
    return _by_run(nights, {"postings": style.SERIES[1]}, "Rows added by each run", "Rows")


def _by_run(nights: pd.DataFrame, colours: dict[str, str], title: str, unit: str) -> alt.Chart:
    times = pd.to_datetime(nights["time"], utc=True)
    # The number in a label keeps two runs of one night apart.
    labels = [f"{number:06} {time.day} {time:%b}" for number, time in enumerate(times)]
    runs = nights.assign(run=labels, when=times.dt.strftime("%Y-%m-%d %H:%M UTC")).tail(_RUNS)
    counts = style.plottable(runs.melt(["run", "when"], list(colours), "what"), "value")
    days = alt.Axis(labelExpr="slice(datum.value, 7)", labelAngle=0, labelOverlap=True)
    # No more ticks than units, so that none falls between two. `tickMinStep` does not ensure it.
    axis = style.amount_axis(unit, tickCount=int(min(6, max(1, counts["value"].max()))))
    palette = alt.Scale(domain=list(colours), range=list(colours.values()))
    width = min(style.WIDTH, 60 * max(len(runs), 4))
    return alt.Chart(counts, title=title, width=width, height=140, mark="bar").encode(
        alt.X("run:O", title="Run (UTC)", axis=days),
        alt.Y("value:Q", axis=axis),
        alt.Color("what:N", title=None, scale=palette),
        tooltip=[alt.Tooltip("when:N", title="Run"), style.amount_tip("value", unit)],
    )
