"""Results on standard output, as text, CSV or JSON. Users' text stays text in each."""

from __future__ import annotations

import csv
import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import IO, TYPE_CHECKING, Any

from ledgerlib.checks.report import FIELDS, Report
from ledgerlib.text import count, digits, printable

if TYPE_CHECKING:
    import pandas as pd

_TEXT_ROWS = 200
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r]")
_COUNTS = ("seq", "leg", "epoch")


def show_report(report: Report, format_: str) -> None:
    if format_ == "csv":
        header = [*FIELDS, *(("status", "acknowledged") if report.memory else ())]
        findings = (f.to_dict() | {"rows": "; ".join(f.rows)} for f in report.findings)
        write_csv(sys.stdout, header, ([f.get(name) for name in header] for f in findings))
    else:
        print(report.to_json() if format_ == "json" else report.to_text())


def show_frame(frame: pd.DataFrame, format_: str) -> None:
    header = list(frame.columns)
    shown = frame.head(_TEXT_ROWS) if format_ == "text" else frame
    rows = zip(*(_values(shown[name]) for name in header), strict=True)
    if format_ == "csv":
        write_csv(sys.stdout, header, rows)
    elif format_ == "json":
        print(json.dumps([dict(map(_json_item, header, row)) for row in rows]))
    else:
        print(_table(header, list(rows)))
        if len(frame) > len(shown):
            more = count(len(frame) - len(shown), "more row")
            print(f"... and {more}. --format csv gives them all.")


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    """CSV in which a spreadsheet finds no formula, and negative amounts stay numbers."""
    terminal = file.isatty()

    def cell(value: Any) -> Any:
        if type(value) is not str:
            return _plain(value)
        value = f"'{value}" if _FORMULA.match(value) else value
        return printable(value) if terminal else value

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(cell, row) for row in rows)


def _values(column: pd.Series) -> list[Any]:
    if column.hasnans:
        column = column.astype(object).where(column.notna(), None)
    return column.tolist()


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return format(value, "f")
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else value


def _json_item(name: str, value: Any) -> tuple[str, Any]:
    """Amounts are strings, since a JSON number loses digits in most readers."""
    return name, str(value) if type(value) is int and name not in _COUNTS else _plain(value)


def _table(header: list[str], rows: list[tuple[Any, ...]]) -> str:
    def cell(name: str, value: Any) -> str:
        if type(value) in (int, Decimal):
            return digits(value, "" if name in _COUNTS else ",")
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d %H:%M:%S}"
        return "" if value is None else printable(str(value))

    columns = []
    for at, name in enumerate(header):
        cells = [name, *(cell(name, row[at]) for row in rows)]
        pad = str.rjust if any(type(row[at]) in (int, Decimal) for row in rows) else str.ljust
        width = max(map(len, cells))
        columns.append([pad(text, width) for text in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
