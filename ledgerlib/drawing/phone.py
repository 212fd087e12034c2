"""Any chart, laid out again for a phone, and the places on it that a finger can ask about."""

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise
from textwrap import wrap
from typing import NamedTuple
from xml.etree import ElementTree

from ledgerlib.core.trees import nodes
from ledgerlib.drawing.render import Spec

WIDTH = 344
_PANEL_WIDTH = 264  # Vega fits only a single view, so a panel leaves room for its own axis
_PANELS = ("concat", "hconcat", "vconcat")
_LETTERS = {"text": 42, "subtitle": 56}  # in a line
_NUMBER = r"(-?[\d.]+(?:e-?\d+)?)"
_FINGER = 14


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


def narrowed(wide: Spec) -> Spec:
    """The same chart with its text at full size: panels stacked, titles wrapped, legends below."""
    spec = deepcopy(wide)
    if spec.keys() & {*_PANELS, "spec"}:
        _stack(spec)
    else:
        _narrow_view(spec, WIDTH)
        spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    below = {"orient": "bottom", "direction": "horizontal", "columns": 2, "labelLimit": 130}
    config = spec.setdefault("config", {})
    config["legend"] = config.get("legend", {}) | below
    config["axis"] = config.get("axis", {}) | {"labelSeparation": 8, "labelOverlap": True}
    for node in nodes(spec):
        if isinstance(node.get("legend"), dict):
            node["legend"] |= below
    return spec


def _stack(view: Spec) -> None:
    """Put the panels of a concatenation, a facet or a repeat in one column."""
    if panels := [panel for key in _PANELS for panel in view.pop(key, ())]:
        view["concat"] = panels
    elif "spec" in view:
        panels = [view["spec"]]
    else:
        _narrow_view(view, _PANEL_WIDTH)
        return
    view["columns"] = 1
    _wrap_title(view)
    for panel in panels:
        _stack(panel)


def _narrow_view(view: Spec, width: int) -> None:
    view["width"] = width
    _wrap_title(view)
    for node in nodes(view):
        # A row's name goes above its bar, where it has the whole width.
        names = node.get("encoding", {}).get("y", {})
        if names.get("type") in ("nominal", "ordinal"):
            above = {"labelAlign": "left", "labelPadding": 0, "labelOffset": -15, "grid": True}
            above |= {"labelLimit": width - 30, "labelOverlap": False}
            names["axis"] = (names.get("axis") or {}) | above | {"ticks": False, "domain": False}
            names["scale"] = names.get("scale", {}) | {"paddingInner": 0.58, "paddingOuter": 0.5}
            view["height"] = {"step": 34}


def _wrap_title(view: Spec) -> None:
    if not (title := view.get("title")):
        return
    view["title"] = title = title if isinstance(title, dict) else {"text": title}
    for part in _LETTERS.keys() & title.keys():
        lines = [title[part]] if isinstance(title[part], str) else title[part]
        title[part] = [short for line in lines for short in wrap(line, _LETTERS[part])]
    title["limit"] = WIDTH - 16


def targets(svg: str) -> Iterator[tuple[Box, str, list[str]]]:
    """Where to tap in a drawing, with the heading and the lines to show there.

    Marks are too small for a finger. Those whose tooltips start alike, such as one day's, share
    a strip across the plot.
    """
    plots: dict[Box, dict[str, list[tuple[Box, str]]]] = defaultdict(lambda: defaultdict(list))
    for plot, box, tooltip in _marks(ElementTree.fromstring(svg), 0, 0, Box(0, 0, 0, 0)):
        heading, *lines = tooltip.split("\n")
        plots[plot][heading].append((box, ", ".join(lines)))
    for plot, groups in plots.items():
        boxes = [_around([box for box, _ in marks]) for marks in groups.values()]
        for box, (heading, marks) in zip(_widened(boxes, plot), groups.items(), strict=True):
            yield box, heading, list(dict.fromkeys(line for _, line in marks))


def _marks(
    group: ElementTree.Element, x: float, y: float, plot: Box
) -> Iterator[tuple[Box, Box, str]]:
    """Each mark that has a tooltip, with the plot that it is in."""
    for node in group:
        moved = re.match(rf"translate\({_NUMBER},{_NUMBER}", node.get("transform", ""))
        left, top = (x + float(moved[1]), y + float(moved[2])) if moved else (x, y)
        box = Box(left, top, left, top)
        if rectangle := re.match(rf"M{_NUMBER},{_NUMBER}h{_NUMBER}v{_NUMBER}", node.get("d", "")):
            across, down, width, height = map(float, rectangle.groups())
            box = Box(left + across, top + down, left + across + width, top + down + height)
        if node.get("class") == "background":
            plot = box
        elif tooltip := node.findtext("{*}title"):
            yield plot, box, tooltip
        yield from _marks(node, left, top, plot)


def _around(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def _widened(boxes: list[Box], plot: Box) -> list[Box]:
    """Columns that fill the plot if the boxes stand side by side, else rows, else a margin."""
    across, down = [(box.left, box.right) for box in boxes], [(b.top, b.bottom) for b in boxes]
    middles = [((left + right) / 2,) * 2 for left, right in across]
    rows = _strips(down, plot.top, plot.bottom)
    if columns := _strips(across if rows else middles, plot.left, plot.right):
        return [Box(left, plot.top, right, plot.bottom) for left, right in columns]
    if rows:
        return [Box(plot.left, top, plot.right, bottom) for top, bottom in rows]
    return [Box(a - _FINGER, b - _FINGER, c + _FINGER, d + _FINGER) for a, b, c, d in boxes]


def _strips(spans: list[tuple[float, float]], low: float, high: float) -> list[tuple[float, float]]:
    """Each span, grown half way to its neighbours. Nothing, if any two overlap."""
    ordered = sorted(spans)
    if any(one[1] > other[0] or one == other for one, other in pairwise(ordered)):
        return []
    edges = [low, *((one[1] + other[0]) / 2 for one, other in pairwise(ordered)), high]
    strips = dict(zip(ordered, pairwise(edges), strict=True))
    return [strips[span] for span in spans]
