"""Results on standard output, as text, CSV or JSON. Users' text stays text in each."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import IO, TYPE_CHECKING, Any

from ledgerlib.checks.findings import FIELDS
from ledgerlib.checks.report import Report
from ledgerlib.core.text import cell, count, plain_values, printable

if TYPE_CHECKING:
    import pandas as pd

_TEXT_ROWS = 200
_ROWS_AT_ONCE = 50_000
_FORMULA = re.compile(r"(?!-[0-9]+(\.[0-9]+)?\Z)\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
_NEEDS_QUOTES = re.compile('[,;"\t\r\n]')
_COUNTS = ("seq", "leg", "epoch")


def show_report(report: Report, format_: str) -> None:
    if format_ == "csv":
        header = [*FIELDS, *(("status", "acknowledged") if report.memory else ())]
        findings = (f.to_dict() | {"rows": "; ".join(f.rows)} for f in report.findings)
        write_csv(sys.stdout, header, ([f.get(name) for name in header] for f in findings))
    elif format_ == "json":
        sys.stdout.writelines(chain(report.json_pieces(), "\n"))
    elif format_ == "markdown":
        sys.stdout.write(report.to_markdown())
    else:
        print(report.to_text())


def show_frame(frame: pd.DataFrame, format_: str) -> None:
    header = list(frame.columns)
    if format_ == "csv":
        write_csv(sys.stdout, header, ())
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            some = frame.iloc[start : start + _ROWS_AT_ONCE]
            columns = [_csv_fields(column, sys.stdout.isatty()) for _, column in some.items()]
            print("\n".join(map(",".join, zip(*columns, strict=True))))
        return
    shown = frame.head(_TEXT_ROWS) if format_ == "text" else frame
    rows = zip(*(plain_values(column) for _, column in shown.items()), strict=True)
    if format_ == "json":
        print(json.dumps([dict(map(_json_item, header, row)) for row in rows]))
        return
    print(_table(header, list(rows)))
    if len(frame) > len(shown):
        print(f"... and {count(len(frame) - len(shown), 'more row')}. --format csv gives them all.")


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """CSV in which a spreadsheet finds no formula, and negative amounts stay numbers."""
    terminal = file.isatty()
    for row in chain([header], rows):
        file.write(",".join(_csv_field(value, terminal) for value in row) + "\n")


def _csv_field(value: Any, terminal: bool) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(_plain(value))
    text = f"'{value}" if _FORMULA.match(value) else value
    text = printable(text) if terminal else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _csv_fields(column: pd.Series, terminal: bool) -> list[str]:
    """A column as CSV cells. Each different value is written out only once."""
    if column.dtype.kind == "i" and not column.hasnans:
        return list(map(str, column.tolist()))
    codes, values = column.factorize()
    different = values.to_pydatetime() if hasattr(values, "to_pydatetime") else values.tolist()
    # A missing value has the code -1.
    cells = [*(_csv_field(value, terminal) for value in different), ""]
    return list(map(cells.__getitem__, codes.tolist()))


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return format(value, "f")
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, date) else value


def _json_item(name: str, value: Any) -> tuple[str, Any]:
    """Amounts are strings, since a JSON number loses digits in most readers."""
    return name, str(value) if type(value) is int and name not in _COUNTS else _plain(value)


def _table(header: list[str], rows: list[tuple[Any, ...]]) -> str:
    columns = []
    for at, name in enumerate(header):
        texts = [cell(row[at]) for row in rows]
        if name in _COUNTS:
            texts = [text.replace(",", "") for text in texts]
        cells = [name, *map(printable, texts)]
        pad = str.rjust if any(type(row[at]) in (int, Decimal) for row in rows) else str.ljust
        width = max(map(len, cells))
        columns.append([pad(text, width) for text in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
