"""CSV files and workbooks: a header, perhaps under a title, then rows of text."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import StringIO
from itertools import islice
from typing import Any

from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import literal
from ledgerlib.reading.formats import LONGEST_LINE, File, numbered, unreadable
from ledgerlib.reading.parts import Part, Rows, Scan, listed

_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_SURE_SCORE = 4  # a first row with this many known names ends the search for a header
_UNESCAPED = {'"': '"', '\\"': '""', "\\\\": "\\"}
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,]*\s*")


@dataclass(frozen=True, kw_only=True)
class CsvScan(Scan):
    width: int
    separator: str
    zipped: bool
    escape: str
    headed: bool

    def over(self, parts: Sequence[Part]) -> Rows:
        # Keeping all rows in order costs DuckDB a second copy of them. Where files share out
        # evenly, one thread to a file keeps each file's rows in order without that.
        sizes = [part.file.stat().st_size for part in parts if part.file]
        by_file = sum(sizes) >= 4 * (os.cpu_count() or 1) * max(sizes)
        types = ", ".join(f"'c{at}': 'varchar'" for at in range(self.width))
        relation = f"""read_csv({listed([part.file for part in parts])}, auto_detect = false,
            header = {self.headed}, columns = {{{types}}}, delim = {literal(self.separator)},
            quote = '"', escape = {literal(self.escape)},
            compression = '{"gzip" if self.zipped else "none"}',
            hive_partitioning = false, parallel = {not by_file})"""
        return Rows(relation, "file_index", by_file)


def delimited(file: File) -> list[Part]:
    head = file.head()
    best: tuple[tuple[int, int, int], str, list[list[str]]] = ((-1, 0, 0), "", [])
    for each in file.settings.separator or _SEPARATORS:
        if best[0][0] < _SURE_SCORE:
            top = _top(file, head, each)
            best = max(best, (_best_header(file, top), each, top), key=lambda option: option[0])
    (_, _, above), separator, top = best
    if not any(map(_filled, top)):
        return [file.unusable("is empty.", separator=separator)]
    header = top[-above]
    if "\0" in head[:8] or "\ufffd" in "".join(header):
        return [file.part(numbered(header), separator=separator, problem=file.not_text)]
    if file.settings.header and (file.score(header) < 2 or any(map(_NUMBER.fullmatch, header))):
        return [_headless(file, head, file.settings.header)]
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    reread = partial(_read_slowly, file, separator, -above, spaced)
    if file.score(header) and (above or spaced or not file.settings.is_utf8):
        return [reread()]
    return [_scanned(file, header, separator, reread, headed=True)]


def _headless(file: File, head: str, header: Sequence[str]) -> Part:
    """A file under the config's header, with the separator that gives its rows as many cells."""
    for separator in file.settings.separator or _SEPARATORS:
        if any(len(row) == len(header) for row in _top(file, head, separator)):
            reread = partial(_read_slowly, file, separator, 0, False, header)
            is_plain = file.settings.is_utf8
            return _scanned(file, header, separator, reread, headed=False) if is_plain else reread()
    return file.unusable(f"has no rows of {len(header)} cells, as [input] header says it should.")


def _scanned(
    file: File, header: Sequence[str], separator: str, reread: Callable[[], Part], headed: bool
) -> Part:
    dialect = {"separator": separator, "escape": file.settings.escape}
    scan = CsvScan(width=len(header), zipped=file.zipped, headed=headed, **dialect)
    about = {"first_row": 2 if headed else 1, "separator": separator, "reread": reread}
    return file.part(numbered(header), scan=scan, **about)


def workbook(file: File) -> list[Part]:
    from python_calamine import CalamineError, CalamineWorkbook

    parts = []
    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        wanted = file.settings.sheet
        if wanted and wanted not in book.sheet_names:
            problem = unknown(f"sheet in {file.label} named", wanted, book.sheet_names)
            return [file.part([], problem=str(problem))]
        for name in [wanted] if wanted else book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = [[_text(cell, file.settings.decimal_mark) for cell in row] for row in cells]
            if any(map(_filled, rows)):
                above = -_best_header(file, rows[:_MOST_TITLE_ROWS])[2]
                about = {"table": name, "holds_export": True, "separator": ","}
                parts.append(
                    _tidied(replace(file, label=f"{file.label} ({name})"), rows, above, about)
                )
    except CalamineError as error:
        raise unreadable(file.label, error) from error
    return parts or [file.unusable("is empty.")]


def _text(cell: Any, decimal_mark: str | None) -> str:
    if not isinstance(cell, float | int) or isinstance(cell, bool):
        return str(getattr(cell, "value", cell))
    # A spreadsheet keeps 15 digits. Past those this gives an exponent, which is refused later.
    text = f"{cell:.14E}" if abs(cell) >= 1e15 else f"{cell:.15g}"
    # A fourth decimal place shows that the point does not mark thousands.
    return re.sub(r"\.\d{3}$", r"\g<0>0", text).replace(".", decimal_mark or ".")


def _top(file: File, head: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        lines = _standard(file, StringIO(head.replace("\0", ""), newline=""))
        rows += islice(csv.reader(lines, delimiter=separator), _MOST_TITLE_ROWS)
    return rows


def _best_header(file: File, top: Sequence[Sequence[str]]) -> tuple[int, int, int]:
    """The rank of the likeliest row: its known names, its width, and its place, negated."""

    def rank(at: int, row: Sequence[str]) -> tuple[int, int, int]:
        names = [
            cell.strip(' "') for cell in row if cell[:1].isalpha() or not _NUMBER.fullmatch(cell)
        ]
        known = file.score(names)
        return (known, len(row), -at) if known > 1 else (0, _filled(names), -at)

    first = rank(0, top[0]) if top else (0, 0, 0)
    if first[0] >= _SURE_SCORE:
        return first
    return max((rank(at, row) for at, row in enumerate(top)), default=first)


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _read_slowly(
    file: File, separator: str, above: int, spaced: bool, header: Sequence[str] = ()
) -> Part:
    """`header` is for a file that has none."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    lines = _standard(file, file.lines())
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    try:
        with file.reading():
            if header:
                return file.staged(header, _evened(file, header, rows, 1), separator=separator)
            return _tidied(file, rows, above, {"separator": separator})
    except csv.Error as error:
        cause = "the file ends inside quotes" if "end of data" in str(error) else str(error)
        if "expected after" in cause:
            cause += """. If it writes a quote as \\", as Spark does, set [input] escape = '\\'"""
        raise InputError(f"{file.label}, line {rows.line_num}: {cause}.") from None


def _standard(file: File, lines: Iterable[str]) -> Iterable[str]:
    """The lines with quotes doubled. `csv`'s own escapechar would also act outside quotes."""
    is_quoted = False

    def respelt(found: re.Match[str]) -> str:
        nonlocal is_quoted
        is_quoted ^= found[0] == '"'
        return _UNESCAPED[found[0]] if is_quoted else found[0]

    if file.settings.escape == '"':
        return lines
    return (re.sub(r'\\?"|\\\\', respelt, line) for line in lines)


def _tidied(file: File, rows: Iterable[list[str]], above: int, about: dict[str, Any]) -> Part:
    rest = iter(rows)
    *title, header = list(islice(rest, above + 1)) or [[]]
    for number, row in enumerate(title, 1):
        if _filled(row) >= _filled(header) > 2 and any(map(_NUMBER.fullmatch, row)):
            about["problem"] = f"{file.label}, row {number}: there is data above the header."
    first_row = above + 2
    return file.staged(header, _evened(file, header, rest, first_row), first_row=first_row, **about)


def _evened(
    file: File, header: Sequence[str], rows: Iterator[list[str]], first_row: int
) -> Iterator[list[str]]:
    """Each row at the header's width. Empty ones stay, to keep the others' numbers."""
    width = len(header)
    named = max((at for at, name in enumerate(header, 1) if name.strip()), default=0)
    for number, row in enumerate(rows, first_row):
        if len(row) == width:
            yield row
        elif _filled(row[width:]) or (len(row) < named and _filled(row)):
            cause = "it may be cut short" if len(row) < width else "a separator may need quotes"
            raise InputError(
                f"{file.label}, row {number}: the header has {named} cells and this row has "
                f"{len(row)}, so {cause}. It starts {', '.join(row)[:60]!r}."
            )
        else:
            yield (row + [""] * width)[:width]
