"""Display the pieces of a page in a notebook."""

from collections.abc import Iterable, Iterator

import pandas as pd
from IPython.display import display

from ledgerlib.core.markup import Html, note, table


def show(*blocks: object) -> None:
    """Display charts, tables and notes in order. Text becomes a note, a frame a table."""
    for block in displayable(blocks):
        display(block)  # type: ignore[no-untyped-call]


def displayable(blocks: Iterable[object]) -> Iterator[object]:
    """The blocks as `show` displays them."""
    for block in blocks:
        if isinstance(block, str):
            yield note(block)
        elif isinstance(block, pd.DataFrame):
            yield table(block, empty="No rows.")
        elif block is not None and block != Html(""):
            yield block
