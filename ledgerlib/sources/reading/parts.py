"""A part: one table's worth of rows in one file, dump or frame, not read yet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path

from ledgerlib.sql import literal


@dataclass(frozen=True)
class Part:
    label: str  # how messages name it
    table: str  # the file's or table's own name
    # Each column by its folded name: the SQL that gives it, and that SQL's type.
    columns: Mapping[str, tuple[str, str]]
    # A `from` clause. With `file`, `$files` in it stands for a list of files read alike.
    reader: str
    file: Path | None = None
    origin: Path | None = None  # the user's file
    holds_export: bool = False  # the file is a whole export, such as a dump
    first_row: int = 1  # what a person would call the first row of data
    document: str | None = None  # SQL for the whole row as JSON text
    headers: Sequence[str] = field(default=(), compare=False)  # as written


def fold(header: str) -> str:
    """A column's name, less the differences of case and spacing that spreadsheets bring."""
    return re.sub(r"[\s_-]+", "_", header.strip().casefold())


def scan(parts: Sequence[Part]) -> tuple[str, str]:
    """A `from` clause over parts that share a reader, and SQL for which of them a row is in."""
    if parts[0].file is None:
        return parts[0].reader, "0"
    files = literal([escape(str(part.file)) for part in parts])
    return parts[0].reader.replace("$files", f"[{files}]", 1), "file_index"
