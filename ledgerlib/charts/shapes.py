"""Lines and bars, which most charts are made of. In both, one huge value cannot hide the rest."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from functools import wraps
from math import inf, log10
from textwrap import shorten
from typing import Any

import altair as alt
import pandas as pd

from ledgerlib.charts import style
from ledgerlib.core.markup import Html, note
from ledgerlib.core.text import count, short

Drawing = alt.TopLevelMixin | Html  # a chart, or why there is none
BAR_WIDTH = 520
OWN_COLOURS = {"scale": {"color": "independent"}}  # for each panel of a chart
_GAP = 50
_MOST_SEGMENTS = 8


def ceiling(values: Iterable[float], share: float) -> float:
    """The largest ordinary value, if up to `share` of them are 50 times that; else infinity."""
    sizes = sorted((abs(value) for value in values if abs(value) > 0), reverse=True)
    few = min(int(len(sizes) * share), len(sizes) - 2)
    gaps = [sizes[at + 1] for at in range(few) if sizes[at] > _GAP * sizes[at + 1]]
    return gaps[-1] if gaps else inf


def title(text: str, *notes: str) -> alt.Title:
    return alt.Title(text, subtitle=list(filter(None, notes)) or alt.Undefined)


def dated(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a date, with it in `day`."""
    if "day" not in frame:
        frame = frame[~frame["period"].isin(["undated", "all"])].rename(columns={"period": "day"})
    return frame.assign(day=pd.to_datetime(frame["day"]))


def long(frame: pd.DataFrame, series: Mapping[str, str]) -> pd.DataFrame:
    """`day, series, value` from the columns that `series` maps to their names in a legend."""
    wide = dated(frame)[["day", *series]].astype(dict.fromkeys(series, object))
    return wide.rename(columns=series).melt("day", var_name="series").dropna()


def asset_of(frame: pd.DataFrame, asset: str = "") -> str:
    """The asset that a frame is about. The library's frames carry it in their `attrs`."""
    return asset or str(frame.attrs.get("asset", "value"))


def each_segment(draw: Callable[..., Drawing]) -> Callable[..., Drawing]:
    """Have a chart take frames made with `split=`, by drawing it once for each value."""

    def part(given: Any, split: str, value: object) -> Any:
        if not isinstance(given, pd.DataFrame) or split not in given:
            return given
        rows = given[given[split] == value].drop(columns=split).reset_index(drop=True)
        rows.attrs["split"] = None
        return rows

    @wraps(draw)
    def drawn(frame: pd.DataFrame, *more: Any, **options: Any) -> Drawing:
        if not (split := frame.attrs.get("split")) or frame.empty:
            return draw(frame, *more, **options)
        values, panels = frame[split].unique(), []
        for value in values[:_MOST_SEGMENTS]:
            chart = draw(*(part(each, split, value) for each in (frame, *more)), **options)
            if isinstance(chart, Html):
                chart = alt.Chart(height=20).mark_text().encode(text=alt.value(chart.text))
            panels.append(alt.VConcatChart(vconcat=[chart], title=f"{split}: {value}"))
        heading = f"By {split}: {len(panels)} of {len(values):,}"
        return alt.VConcatChart(vconcat=panels, title=heading, resolve=OWN_COLOURS)

    return drawn


def whose(frame: pd.DataFrame) -> list[str]:
    """Whom a frame is about, if not everyone."""
    chosen = frame.attrs.get("where", {}).items()
    notes = [f"Only where {name} is {shorten(', '.join(values), 60)}." for name, values in chosen]
    if days := frame.attrs.get("active_days"):
        notes.append(f"Only those who played in the last {count(days, 'day')}.")
    return notes


def caveats(frame: pd.DataFrame) -> list[str]:
    """What a chart of balances must admit."""
    notes = whose(frame)
    if share := frame.attrs.get("undated"):
        percent = f"{share:.0%}" if share >= 0.01 else f"{share:.2%}"
        notes.append(f"{percent} of postings have no time, and count before the first day.")
    if frame.attrs.get("opening") == "unknown":
        notes.append("Opening balances are unknown, so these are net changes.")
    return notes


def no_timeline(frame: pd.DataFrame) -> Html:
    """Why a frame's balances cannot be drawn over time, if they cannot."""
    if (share := frame.attrs.get("undated", 0)) > 0.5:
        why = f"{share:.0%} of the postings of {asset_of(frame)} have no time"
        return note(f"{why}, so there is no chart over time.")
    return note("There is nothing to draw over time." if dated(frame).empty else "")


def lines(
    frame: pd.DataFrame,
    heading: str,
    unit: str,
    *notes: str,
    colours: Sequence[str] = style.SERIES,
    zero: bool = True,
    steps: bool = False,
    log: bool = False,
    width: int = style.WIDTH,
    height: int = 220,
    over: str = "",
) -> alt.LayerChart:
    """A line for each `series` of a frame with `day` and `value`. A spike becomes a triangle.

    Given what it is `over`, such as a level, the frame has a number `step` in place of `day`.
    """
    along = "step" if over else "day"
    points = style.plottable(frame[[along, "series", "value"]], "value")
    order = list(dict.fromkeys(points["series"]))
    top = inf if log else ceiling(points["value"].abs().groupby(points[along]).max(), 1 / 3)
    points["spike"] = (points["value"].abs() > top).astype(int)
    points["value"] = points["value"].clip(-1.2 * top, 1.2 * top)
    scale, axis = alt.Scale(zero=zero), style.amount_axis(unit)
    if log:
        powers = range(int(log10(max(points["value"].max(), 1))) + 2)
        ticks = [0, *(10.0**power for power in powers[:: 1 + len(powers) // 9])]
        scale = alt.Scale(type="symlog", zero=False, nice=False, padding=8)
        axis = style.amount_axis(f"{unit} (log scale)", values=ticks)
    palette = alt.Scale(domain=order, range=list(colours))
    legend = alt.Legend(title=None, symbolOpacity=1, labelLimit=240) if len(order) > 1 else None
    x, x_tip = style.time_x("day"), style.day_tip("day")
    if over:
        whole = alt.Axis(title=over, tickMinStep=1, tickCount=8, format=",~f", grid=False)
        x = alt.X("step:Q", axis=whole, scale=alt.Scale(zero=False))
        x_tip = alt.Tooltip("step:Q", title=over)
    x["axis"]["labelSeparation"] = 12
    base = alt.Chart().encode(
        x,
        alt.Y("value:Q", axis=axis, scale=scale),
        alt.Color("series:N", scale=palette, legend=legend),
    )
    tips = [x_tip, alt.Tooltip("series:N", title="Line")]
    hover = base.encode(tooltip=[*tips, style.amount_tip("value")])
    layers = [
        base.mark_line(interpolate="step-after" if steps else "linear"),
        hover.mark_circle(size=40, opacity=int(points[along].nunique() <= 20)),
    ]
    if points["spike"].any():
        marks = hover.mark_point(shape="triangle", filled=True, size=110, opacity=1)
        layers.append(marks.transform_filter("datum.spike"))
        largest = short(max(frame["value"], key=abs))
        notes = (*notes, f"Triangles are off the scale, as far as {largest}.")
    return alt.LayerChart(
        data=points, layer=layers, title=title(heading, *notes), width=width, height=height
    )


def banded(
    chart: alt.LayerChart, frame: pd.DataFrame, low: str, high: str, colour: str
) -> alt.LayerChart:
    """A chart of `lines`, over a band between two columns of a frame."""
    x = chart.layer[0].encoding.x
    edges = dated(frame) if "day" in frame else frame
    edges = style.plottable(edges.filter(["day", "step", low, high]), low, high)
    band = alt.Chart(edges).encode(x, alt.Y(f"{low}:Q", axis=chart.layer[0].encoding.y["axis"]))
    tips = [chart.layer[1].encoding.tooltip[0], *map(style.amount_tip, (low, high))]
    area = band.mark_area(color=colour, opacity=0.15).encode(alt.Y2(high))
    chart.layer = [area, band.mark_circle(opacity=0).encode(tooltip=tips), *chart.layer]
    return chart


def marked(drawing: Drawing, marks: Mapping[date, str]) -> Any:
    """A chart over time, or each of its panels, with a named line at each of these days."""
    if isinstance(drawing, alt.ConcatChart):
        panels = drawing.copy(deep=False)
        panels.concat = [marked(panel, marks) for panel in drawing.concat]
        return panels
    if not marks or not isinstance(drawing, alt.LayerChart):
        return drawing
    labels = [f"{day.day} {day:%b}: {name}" for day, name in marks.items()]
    days = alt.Chart(pd.DataFrame({"day": list(marks), "label": labels}))
    days = days.encode(style.time_x("day"))
    label = days.mark_text(y=0, dy=-7, limit=150).encode(text="label:N")
    chart = drawing.copy(deep=False)
    chart.layer = [*drawing.layer, days.mark_rule(strokeDash=[4, 3]), label]
    return chart


def shift_name(shift: Mapping[Any, Any]) -> str:
    """A row of `Economy.shifts`, in two words."""
    verb = {"new": "began", "stopped": "died"}.get(shift["shift"], shift["shift"])
    return f"{shift['activity']} {verb}"


def row_axis() -> alt.Axis:
    return alt.Axis(title=None, labelLimit=260, ticks=False, domain=False, grid=True)


def bars(
    frame: pd.DataFrame,
    labels: Mapping[str, str],
    heading: str,
    unit: str,
    *notes: str,
    colours: Mapping[str, str],
    stacked: bool = False,
) -> alt.LayerChart:
    """Bars from `name, series, value`, with `labels` giving each name's place and its figure.

    Later series are drawn over earlier ones, unless they are stacked.
    """
    values = style.plottable(frame[frame["value"] != 0][["name", "series", "value"]], "value")
    top = ceiling(values["value"].abs().groupby(values["name"]).max(), 1 / 3)
    cut = set(values["name"][values["value"].abs() > top])
    values["value"] = values["value"].clip(-1.3 * top, 1.3 * top)
    if cut:
        notes = (*notes, "A bar marked » is cut short, to leave room for the others.")
    figures = [(name, f"» {text}" if name in cut else text) for name, text in labels.items()]
    names = alt.Y("name:N", scale=alt.Scale(domain=list(labels)), axis=row_axis())
    colours = {name: colour for name, colour in colours.items() if name in set(values["series"])}
    # A legend of one says nothing, unless it names which part of a stack this is.
    legend = alt.Legend(title=None, orient="top") if len(colours) > 1 or stacked else None
    palette = alt.Scale(domain=list(colours), range=list(colours.values()))
    drawn = alt.Chart(values, mark="bar").encode(
        alt.X("value:Q", axis=style.amount_axis(unit), stack="zero" if stacked else None),
        names,
        alt.Color("series:N", scale=palette, legend=legend),
        tooltip=[
            alt.Tooltip("name:N", title="Name"),
            alt.Tooltip("series:N", title="Bar"),
            style.amount_tip("value"),
        ],
    )
    text = alt.Chart(pd.DataFrame(figures, columns=["name", "figure"]))
    written = text.mark_text(align="left", x="width", dx=10).encode(names, text="figure:N")
    size = {"width": BAR_WIDTH, "height": (20 if len(labels) < 30 else 15) * len(labels)}
    return alt.LayerChart(layer=[drawn, written], title=title(heading, *notes)).properties(**size)
