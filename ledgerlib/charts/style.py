"""What every chart shares: colours, axes, tooltips and the step from exact amounts to floats.

Importing this module makes Altair use the theme below and show charts through `display`.
"""

from collections.abc import Sequence
from math import nan
from typing import Any

import altair as alt
import pandas as pd

from ledgerlib.charts import display
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.text import cell, plain_values

# Okabe and Ito's blue and vermilion, then Paul Tol's muted set: all safe for colour-blind readers.
FAUCET = "#0072b2"
SINK = "#d55e00"
INK = "#24292f"
GREY = "#b4b9c0"
SERIES = ["#332288", "#44aa99", "#cc6677", "#ddcc77", "#88ccee", "#117733", "#882255", "#999933"]
# For kinds past the eighth, which are drawn only in periods when they are among the largest.
_RESERVE = ["#aa4499", "#ee8866", "#0077bb", "#bbcc33", "#663300", "#ffaabb", "#005555", "#ee3377"]
OTHER = "other"
WIDTH = 680

# SI prefixes would read 1.2G for billions and 500m for a half.
_SHORT_NUMBER = (
    "abs(datum.value) >= 1e15 ? format(datum.value, '.3~e') : abs(datum.value) >= 1000"
    " ? replace(format(datum.value, '.5~s'), 'G', 'B') : format(datum.value, '.5~g')"
)
_FONT = "Arial, Liberation Sans, Helvetica, sans-serif"
_THEME: Any = {
    "background": "white",
    "padding": 8,
    "config": {
        "font": _FONT,
        "view": {"continuousWidth": WIDTH, "continuousHeight": 240, "stroke": None},
        "mark": {"color": INK},
        "title": {"anchor": "start", "fontSize": 15, "color": INK, "offset": 12, "limit": 860}
        | {"subtitleColor": "#57606a", "subtitleFontSize": 12},
        "axis": {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal"}
        | {"labelColor": "#57606a", "titleColor": "#57606a", "labelLimit": 200, "titleLimit": 420}
        | {"gridColor": "#eceef1", "domainColor": GREY, "tickColor": GREY},
        "axisTemporal": {"grid": False},
        "legend": {"labelFontSize": 12, "titleFontSize": 12, "labelLimit": 170},
        "range": {"category": SERIES},
    },
}
alt.theme.register("ledgerlib", enable=True)(lambda: _THEME)
display.enable()


def plottable(frame: pd.DataFrame, *amounts: str) -> pd.DataFrame:
    """Turn each named column into float coordinates, with its exact text in `<name>_text`."""
    return frame.assign(
        **{f"{name}_text": list(map(cell, plain_values(frame[name]))) for name in amounts},
        **{name: [nan if pd.isna(v) else float(v) for v in frame[name]] for name in amounts},
    )


def top_and_other(
    frame: pd.DataFrame, series: str, amounts: Sequence[str], by: Sequence[str] = (), keep: int = 8
) -> tuple[pd.DataFrame, list[str]]:
    """Keep the largest series and sum the rest, exactly, as "other".

    Returns one row for each series and value of `by`, and the series' names, largest first.
    """
    names = frame[series].astype(object).fillna("(none)").astype(str)
    sizes = frame[list(amounts)].astype(float).abs().sum(axis=1).groupby(names).sum()
    order = list(sizes.sort_values(ascending=False, kind="stable").index)
    if len(order) > keep:
        order = [name for name in order if name != OTHER][:keep]
        names = names.where(names.isin(order), OTHER)
        order.append(OTHER)
    # Python's integers cannot overflow, as a sum of int64 can.
    grouped = frame.astype(dict.fromkeys(amounts, object)).assign(**{series: names})
    with exact_decimals():
        sums = grouped.groupby([*by, series], dropna=False)[list(amounts)].sum()
    return sums.reset_index(), order


def colours_of(names: Sequence[str], among: Sequence[str] = ()) -> list[str]:
    """A colour for each name by its place `among` all that there are, with grey for "other"."""
    places, palette = list(dict.fromkeys([*among, *names])), SERIES + _RESERVE
    return [GREY if n == OTHER else palette[places.index(n) % len(palette)] for n in names]


def series_colour(
    field: str, order: Sequence[str], title: str | None = None, among: Sequence[str] = ()
) -> alt.Color:
    scale = alt.Scale(domain=list(order), range=colours_of(order, among))
    return alt.Color(f"{field}:N", title=title, scale=scale)


def amount_axis(title: str | None, **options: Any) -> alt.Axis:
    """An axis that reads 1.2M. The title gives the unit."""
    options.setdefault("tickCount", 6)
    return alt.Axis(title=title, labelExpr=_SHORT_NUMBER, **options)


def time_x(field: str, title: str | None = "Date (UTC)") -> alt.X:
    """A time axis that stays in UTC whatever the reader's zone."""
    label = (
        "utcFormat(datum.value, utchours(datum.value) || utcminutes(datum.value)"
        " ? '%H:%M' : utcdate(datum.value) == 1 ? '%-d %b %Y' : '%-d %b')"
    )
    axis = alt.Axis(title=title, labelExpr=label, tickCount=8, labelOverlap=True)
    return alt.X(f"{field}:T", scale=alt.Scale(type="utc"), axis=axis)


def day_tip(field: str, title: str = "Day") -> alt.Tooltip:
    """A tooltip line with a date in UTC."""
    return alt.Tooltip(f"{field}:T", title=title, format="%-d %b %Y")


def amount_tip(field: str, title: str | None = None) -> alt.Tooltip:
    """A tooltip line with the exact text of an amount that went through `plottable`."""
    return alt.Tooltip(f"{field}_text:N", title=title or field.replace("_", " ").capitalize())
