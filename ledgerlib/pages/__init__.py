"""What the notebooks call. See docs/notebooks.md for how one is put together."""

from ledgerlib.pages.blocks import Html, heading, note, show, table
from ledgerlib.pages.parameters import is_live, open_journal, read_parameters

__all__ = [
    "Html",
    "heading",
    "is_live",
    "note",
    "open_journal",
    "read_parameters",
    "show",
    "table",
]
