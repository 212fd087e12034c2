"""Notes and tables as HTML. All text is escaped, and none is read as Markdown or mathematics.

Styles are inline because JupyterLab drops style sheets from a notebook that it has not run.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from html import escape
from numbers import Real
from typing import Any

import pandas as pd

from ledgerlib.core.text import cell, plain_values

MUTED = "opacity:0.75"
TONES = {"pass": "#1a7f37", "warn": "#b07800", "fail": "#cf222e", "quiet": "#8c959f"}


@dataclass(frozen=True, repr=False)
class Html:
    """Markup that is already escaped, with the plain text to show where markup cannot be."""

    markup: str
    text: str = ""

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.markup}</div>'

    def __bool__(self) -> bool:
        return bool(self.markup)

    def __repr__(self) -> str:
        return self.text


def joined(*blocks: Html | None) -> Html:
    """Several blocks as one."""
    present = [block for block in blocks if block]
    return Html("".join(b.markup for b in present), "\n".join(b.text for b in present))


def note(text: str) -> Html:
    """A sentence or two."""
    return Html(f"<p>{escape(text)}</p>" if text else "", text)


def heading(text: str, level: int = 3) -> Html:
    """A heading that depends on the data."""
    return Html(f"<h{level}>{escape(text)}</h{level}>", text)


def unbroken(text: str) -> Html:
    """A cell that stays on one line, as a time or a check's name must to be read."""
    return Html(f'<span style="white-space:nowrap">{escape(text)}</span>', text)


def banner(title: str, text: str, tone: str) -> Html:
    """What the reader must see first, edged in one of the `TONES`."""
    colour = TONES[tone]
    markup = (
        f'<div style="border:1px solid {colour};border-left:8px solid {colour};'
        f'padding:10px 16px;margin:12px 0"><div style="font-size:1.5em;font-weight:bold;'
        f'color:{colour}">{escape(title)}</div><div>{escape(text)}</div></div>'
    )
    return Html(markup, f"{title}. {text}")


def figures(caption: str, tiles: Iterable[tuple[str, str, str]]) -> Html:
    """Large figures side by side, each a name, a value and a remark."""
    boxes = "".join(
        f'<div style="flex:1 1 9em;padding:6px 12px;border:1px solid {TONES["quiet"]};'
        f'border-radius:8px"><small style="{MUTED}">{escape(name)}</small><br>'
        f'<b style="font-size:1.6em">{escape(value)}</b> <small>{escape(remark)}</small></div>'
        for name, value, remark in tiles
    )
    markup = f'<p><small style="{MUTED}">{escape(caption)}</small></p>'
    return Html(f'{markup}<div style="display:flex;flex-wrap:wrap;gap:8px">{boxes}</div>', caption)


def linked(sentences: list[tuple[str, str]]) -> Html:
    """A list of sentences, each with a link to the section of that heading."""
    items = "".join(
        f'<li style="margin:0.4em 0">{escape(text)} '
        f'<a href="#{escape(section.replace(" ", "-"))}">See&nbsp;the&nbsp;chart</a></li>'
        for text, section in sentences
    )
    plain = "\n".join(text for text, _ in sentences)
    return Html(f'<ul style="padding-left:1.2em">{items}</ul>', plain)


def collapsed(label: str, markup: str, is_open: bool = False) -> Html:
    """Markup that a click on its label shows or hides."""
    tag = "details open" if is_open else "details"
    return Html(f"<{tag}><summary>{escape(label)}</summary>{markup}</details>", label)


def folded(title: str, text: str, is_open: bool = False) -> Html:
    """A file's text, collapsed under its title."""
    body = f'<pre style="white-space:pre-wrap;overflow-wrap:anywhere">{escape(text)}</pre>'
    return Html(collapsed(title, body, is_open).markup, text)


def table(frame: pd.DataFrame, caption: str = "", limit: int = 25, empty: str = "") -> Html:
    """A frame's first rows, without its index, with exact amounts and a count of the rest.

    Floats are taken for ratios and rounded. A cell may hold `Html`. A frame with no rows gives
    only the sentence `empty`.
    """
    if not len(frame):
        return note(empty)
    shown = frame.head(limit)
    columns = [plain_values(column) for _, column in shown.items()]
    sides = ["right" if any(map(_is_number, column)) else "left" for column in columns]
    head = "".join(
        f'<th style="text-align:{side}">{escape(str(name).replace("_", " "))}</th>'
        for name, side in zip(shown.columns, sides, strict=True)
    )
    cells = [
        [f'<td style="text-align:{side}">{text}</td>' for text in _cells(column)]
        for column, side in zip(columns, sides, strict=True)
    ]
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    markup = f"<p><b>{escape(caption)}</b></p>" if caption else ""
    markup += (
        '<div style="overflow-x:auto"><table style="margin-left:0;table-layout:auto">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
    if len(frame) > limit:
        markup += f'<p style="{MUTED}">The first {limit:,} of {len(frame):,} rows.</p>'
    return Html(markup, caption or f"A table of {len(frame):,} rows")


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def _cells(column: list[Any]) -> list[str]:
    if moments := [value for value in column if isinstance(value, datetime)]:
        if all(moment.time() == time() for moment in moments):
            column = [value.date() if isinstance(value, datetime) else value for value in column]
        return [unbroken(cell(value)).markup for value in column]
    return [_markup(value) for value in column]


def _markup(value: Any) -> str:
    if isinstance(value, Html):
        return value.markup
    return escape("; ".join(map(str, value)) if pd.api.types.is_list_like(value) else cell(value))
