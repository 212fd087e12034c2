"""Display the pieces of a page in a notebook."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from html import escape
from inspect import signature
from typing import Any

import pandas as pd
from IPython.display import display

from ledgerlib.core.markup import MUTED, Html, joined, note, table
from ledgerlib.sources.source import Reading

_SETTING = re.compile(r"\[\[?[a-z.]+\]\]? ")


def show(*blocks: object) -> None:
    """Display charts, tables and notes in order. Text becomes a note, a frame a table."""
    for block in displayable(blocks):
        display(block)  # type: ignore[no-untyped-call]


def displayable(blocks: Iterable[object]) -> Iterator[object]:
    """The blocks as `show` displays them, less those that say nothing."""
    for block in blocks:
        if isinstance(block, pd.DataFrame):
            yield table(block, empty="No rows.")
        elif isinstance(block, Reading):
            yield joined(note(str(block)), *map(note, block.notes))
        elif not isinstance(block, str | Html | None):
            yield block
        elif block:
            yield note(block) if isinstance(block, str) else block


def trimmed(frame: pd.DataFrame, *hidden: str) -> pd.DataFrame:
    """A frame without the `hidden` columns, or those that are all blank, zero or false."""
    return frame[[name for name in frame if name not in hidden and any(frame[name].dropna())]]


def needs(name: str, unless: str = "") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Have a cell's function give nothing while that argument is empty, or `unless` is set."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def cell(*arguments: Any) -> Any:
            given = signature(function).bind(*arguments).arguments
            return function(*arguments) if len(given[name]) and not given.get(unless) else None

        return cell

    return decorate


def without_advice(reading: Reading) -> Html:
    """The reading for someone who has no config to edit: no sentence that names a setting."""
    sentences = re.split(r"(?<=\.) (?=[A-Z])", " ".join([str(reading), *reading.notes]))
    text = " ".join(sentence for sentence in sentences if not _SETTING.search(sentence))
    return Html(f'<p><small style="{MUTED}">{escape(text)}</small></p>', text)


def advice(reading: Reading) -> Html:
    """The reading's notes that name a setting."""
    return joined(*(note(text) for text in reading.notes if _SETTING.search(text)))
