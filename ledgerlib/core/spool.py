"""Rows made in Python, parked in a file for DuckDB to read, so that memory never holds them all."""

import csv
import glob
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

from ledgerlib.core.sql import Raw, literal

_BATCH = 500
_QUOTE = "\x1e"  # so rare that ordinary text needs no quoting
_QUOTED: dict[str, Any] = {
    "delimiter": "\t",
    "lineterminator": "\n",
    "quotechar": _QUOTE,
    "quoting": csv.QUOTE_ALL,
}


class Spool:
    """`columns` gives each column's type. Empty text reads as null."""

    def __init__(self, path: Path, columns: Mapping[str, str]) -> None:
        self._path, self._columns = path, columns
        self._line = "\t".join(["%s"] * len(columns)) + "\n"
        self._rows: list[Sequence[Any]] = []
        self._longest, self._quoted = 2_000_000, False
        path.write_text("\t".join("c" * len(columns)) + "\n", "utf-8", newline="")

    def write(self, row: Sequence[Any]) -> None:
        self._rows.append(row)
        if len(self._rows) == _BATCH:
            self._flush()

    def extend(self, rows: Iterable[Sequence[Any]]) -> None:
        rest = iter(rows)
        while batch := list(islice(rest, _BATCH)):
            self._rows += batch
            self._flush()

    def write_plain(self, lines: str, count: int) -> bool:
        """Add `count` lines of cells between tabs, unless some cell would need quoting."""
        self._flush()
        shape = lines.count("\n"), lines.count("\t")
        if shape != (count, count * (len(self._columns) - 1)) or _QUOTE in lines or "\r" in lines:
            return False
        self._append(lines)
        return True

    def reader(self) -> Raw:
        """A `from` clause for all the rows, in order."""
        self._flush()
        types = ", ".join(f"{literal(name)}: '{type_}'" for name, type_ in self._columns.items())
        # Threads cannot tell where a row starts if a cell may hold a line break.
        return Raw(f"""read_csv({literal(glob.escape(str(self._path)))}, auto_detect = false,
            header = true, columns = {{{types}}}, delim = '\t', quote = '{_QUOTE}',
            escape = '{_QUOTE}', max_line_size = {self._longest}, buffer_size = {4 * self._longest},
            parallel = {not self._quoted}, hive_partitioning = false)""")

    def _flush(self) -> None:
        rows, self._rows = self._rows, []
        cells = tuple(["" if cell is None else cell for row in rows for cell in row])
        # One formatting of a whole batch takes half the time of the csv module.
        if rows and not self.write_plain(self._line * len(rows) % cells, len(rows)):
            self._quoted, lines = True, StringIO()
            csv.writer(lines, **_QUOTED).writerows(rows)
            self._append(lines.getvalue())

    def _append(self, lines: str) -> None:
        with self._path.open("ab") as file:
            self._longest = max(self._longest, file.write(lines.encode(errors="backslashreplace")))
