"""A part: one table's worth of rows in one file, dump or frame, not read yet."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from glob import escape
from pathlib import Path

from ledgerlib.core.sql import literal


@dataclass(frozen=True)
class Part:
    label: str  # how messages name it
    table: str  # the file's or table's own name
    # Each column by its folded name: the SQL that gives it, and that SQL's type.
    columns: Mapping[str, tuple[str, str]]
    # A `from` clause. With `file`, `$files` in it stands for a list of files read alike.
    # With `member`, it holds the rows of many files, and its column `member` says whose they are.
    reader: str
    file: Path | None = None
    origin: Path | None = None  # the user's file
    holds_export: bool = False  # the file is a whole export, such as a dump
    first_row: int = 1  # what a person would call the first row of data
    document: str | None = None  # SQL for the whole row as JSON text
    headers: Sequence[str] = field(default=(), compare=False)  # as written
    member: int | None = None
    rare: Collection[str] = ()  # those of `columns` that most JSON objects lack
    # Those of `columns` that come from folders named `column=value`, with their values.
    partition: Mapping[str, str | None] = field(default_factory=dict)
    # What a CSV file or a sheet has between cells. People edit these, so they may be untidy.
    separator: str | None = None
    problem: str | None = None  # why it cannot be used, which matters only if it is wanted
    foreign: bool = False  # nothing in its name says that it holds a table
    # The same rows by a slower reader, which takes more and says more exactly what is wrong.
    reread: Callable[[], "Part"] | None = field(default=None, compare=False)


@lru_cache(maxsize=4096)
def fold(header: str) -> str:
    """A column's name, less the differences of case and spacing that spreadsheets bring."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", header).strip().casefold())


def listed(paths: Sequence[Path | None]) -> str:
    """SQL for a list of files. DuckDB would take brackets and stars in a name for a glob."""
    return f"[{literal([escape(str(path)) for path in paths])}]"


def scan(parts: Sequence[Part]) -> tuple[str, str]:
    """A `from` clause over parts that share a reader, and SQL for which of them a row is in."""
    first = parts[0]
    if first.member is not None:
        places = {part.member or 0: at for at, part in enumerate(parts)}
        place = pick([places.get(member) for member in range(max(places) + 2)], "member", "bigint")
        return f"(select *, {place} as place from {first.reader} where place is not null)", "place"
    if first.file is None:
        return first.reader, "0"
    return first.reader.replace("$files", listed([part.file for part in parts]), 1), "file_index"


def pick(values: Sequence[int | str | None], index: str, type_: str) -> str:
    """SQL for the value at an index. Thousands of values parse faster as JSON than as SQL."""
    if len(set(values)) == 1:
        return f"cast({literal(values[0])} as {type_})"
    choices = f"cast(cast({literal(json.dumps(values))} as json) as {type_}[])"
    return f"{choices}[cast({index} as bigint) + 1]"
