"""A part: one table's worth of rows in one file, dump or frame, not read yet."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import escape
from pathlib import Path
from typing import NamedTuple

from ledgerlib.core.database import Database
from ledgerlib.core.sql import literal


class Rows(NamedTuple):
    """The rows of some parts, as they are given."""

    relation: str
    which: str = "0"  # SQL for the place among the parts of the one that a row is in
    by_file: bool = False  # each file's rows stay in order, even where the files do not


@dataclass(frozen=True)
class Scan:
    """How to get a part's rows. Parts with equal scans can be read in one query."""

    relation: str = "(select 1 where false)"

    def over(self, parts: Sequence["Part"]) -> Rows:
        return Rows(self.relation)


@dataclass(frozen=True)
class Part:
    label: str  # how messages name it
    table: str  # the file's or table's own name
    # Each column by its `column_key`: the SQL that gives it, and that SQL's type.
    columns: Mapping[str, tuple[str, str]]
    scan: Scan = Scan()
    file: Path | None = None
    origin: Path | None = None  # the user's file
    holds_export: bool = False  # the file is a whole export, such as a dump
    first_row: int = 1  # what a person would call the first row of data
    document: str | None = None  # SQL for the whole row as JSON text
    headers: Sequence[str] = field(default=(), compare=False)  # as written
    member: int = 0  # its number in a relation that holds the rows of many files
    rare: Collection[str] = ()  # those of `columns` that most JSON objects lack
    # Those of `columns` that come from folders named `column=value`, with their values.
    partition: Mapping[str, str | None] = field(default_factory=dict)
    # What a CSV file or a sheet has between cells. People edit these, so they may be untidy.
    separator: str | None = None
    problem: str | None = None  # why it cannot be used, which matters only if it is wanted
    foreign: bool = False  # nothing in its name says that it holds a table
    unindexed: bool = False  # it ends a dump of several tables, where the indexes would be
    # The same rows by a slower reader, which takes more and says more exactly what is wrong.
    reread: Callable[[], "Part"] | None = field(default=None, compare=False)

    @property
    def filename(self) -> str:
        return self.origin.name if self.origin else self.label


@lru_cache(maxsize=4096)
def column_key(header: str) -> str:
    """A column's name, less the differences of case and spacing that spreadsheets bring."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", header).strip().casefold())


def matching(parts: Sequence[Part], patterns: Sequence[str]) -> list[Part]:
    """Those whose file or table has such a name or, if none has, those in a folder that does."""

    def names(part: Part) -> list[str]:
        path = part.origin.parts if part.origin else ()
        depths = {pattern.count("/") + 1 for pattern in patterns}
        return [part.table, *("/".join(path[-depth:]) for depth in depths)]

    def folder(part: Part) -> list[str]:
        above = [each.name for each in part.origin.parents] if part.origin else []
        # Between a table's folder and its files there may be `day=2026-03-01` or `2026/03`.
        return [name for name in above if not re.fullmatch(r".*=.*|[\d-]+", name)][:1]

    def by(names_of: Callable[[Part], list[str]]) -> list[Part]:
        def fits(name: str) -> bool:
            return any(fnmatchcase(name.lower(), pattern.lower()) for pattern in patterns)

        return [part for part in parts if any(map(fits, names_of(part)))]

    return by(names) or by(folder)


def listed(paths: Sequence[Path | None]) -> str:
    """SQL for a list of files. DuckDB would take brackets and stars in a name for a glob."""
    return f"[{literal([escape(str(path)) for path in paths])}]"


def scan(parts: Sequence[Part]) -> Rows:
    """The rows of parts that have equal scans."""
    return parts[0].scan.over(parts)


def with_nth(db: Database, table: str, parts: int) -> str:
    """A table that has each part's rows together and in order, with each one's place as `nth`."""
    starts = dict(db.rows(f"select which, min(rowid) from {table} group by which"))
    start = pick([starts.get(at, 0) for at in range(parts)], "which", "bigint")
    return f"(select *, rowid - {start} as nth from {table})"


def pick(values: Sequence[int | str | None], index: str, type_: str) -> str:
    """SQL for the value at an index. Thousands of values parse faster as JSON than as SQL."""
    if len(set(values)) == 1:
        return f"cast({literal(values[0])} as {type_})"
    choices = f"cast(cast({literal(json.dumps(values))} as json) as {type_}[])"
    return f"{choices}[cast({index} as bigint) + 1]"
