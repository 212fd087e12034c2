"""The rows in a plain `pg_dump`, as COPY blocks or INSERT statements. Nothing in it is run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile

from ledgerlib.core.errors import InputError
from ledgerlib.reading.dumped import DumpedTable
from ledgerlib.reading.formats import File
from ledgerlib.reading.parts import Part

Cells = Sequence[str | None]
Line = tuple[int, str]  # with its number

_NAME = r'"(?:[^"]|"")++"|[^\s".,()]++'
_TABLE = rf"((?:(?:{_NAME})\.)?(?:{_NAME}))"
_CREATE = re.compile(rf"CREATE (?:UNLOGGED )?TABLE (?:IF NOT EXISTS )?{_TABLE} \($")
_COPY = re.compile(rf"COPY {_TABLE} +(?:\((.*)\) )?FROM stdin;")
_INSERT = re.compile(rf"INSERT INTO {_TABLE} (?:\((.*?)\) )?(?:OVERRIDING \w+ VALUE )?VALUES")
_VALUE = re.compile(r"\s*+(?:,?\s*\()?\s*+(?:B?'((?:[^']++|'')*+)'|([^',()\s]++))\s*([,)])")
_BODY = re.compile(r"\s+AS (\$\w*\$)")
_ENDS = ("\\.", "\\.\n", "\\.\r\n")
_NULL = re.compile(r"\\N(?<![^\t\n]\\N)(?=[\t\n])")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_ESCAPES = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def tables(file: File) -> list[Part]:
    lines = enumerate(file.lines("\n"), 1)
    created: dict[str, tuple[str, ...]] = {}
    dumped: list[DumpedTable] = []
    namesakes: dict[tuple[str, ...], set[str]] = {}  # by a table's own name and its columns
    unclosed = False

    def more() -> Line:
        if line := next(lines, None):
            return line
        raise InputError(f"{file.label} is cut short, in the middle of a table.")

    @cache
    def table_of(name: str, columns: str | None) -> DumpedTable:
        header = _names(columns) if columns else created.get(name, ())
        dumped.append(DumpedTable(file, _names(name)[-1], header))
        namesakes.setdefault((dumped[-1].name, *header), set()).add(name)
        return dumped[-1]

    for number, line in lines:
        if found := _INSERT.match(line):
            table, statement, quotes = table_of(*found.groups()), [line], line.count("'")
            while quotes % 2 or not statement[-1].rstrip().endswith(";"):
                statement.append(more()[1])
                quotes += statement[-1].count("'")
            if table.wanted or not table.header:
                for cells in _values("".join(statement), found.end()):
                    _add(table, number, cells)
        elif found := _COPY.match(line):
            table = table_of(*found.groups())
            block = takewhile(lambda row: row[1] not in _ENDS, iter(more, None))
            while batch := list(islice(block, 100)):
                if table.wanted:
                    _copy(table, batch)
        elif found := _CREATE.match(line.rstrip()):
            created[found[1]] = ()
            while not (row := more()[1]).startswith(")"):
                if (name := re.match(rf"    ({_NAME}) ", row)) and name[1] != "CONSTRAINT":
                    created[found[1]] += _names(name[1])
        elif found := _BODY.match(line):
            # A function's body may hold INSERT statements, which are not rows.
            line = line[found.end() :]
            while found[1] not in line:
                line = more()[1]
        elif line.startswith("-- PostgreSQL database dump"):
            unclosed = "complete" not in line
            table_of.cache_clear()  # dumps joined in one file overlap as separate files would
    if unclosed:
        raise InputError(f"{file.label} is cut short: pg_dump's closing line is missing.")
    return [_part(table, namesakes[table.name, *table.header]) for table in dumped]


def _part(table: DumpedTable, namesakes: set[str]) -> Part:
    """One table in two schemas is more often two ledgers, such as live and staging, than one."""
    problem = (
        f"{table.file.label} has {' and '.join(sorted(namesakes))}, in different schemas. "
        "Dump one of them: pg_dump --schema NAME."
    )
    return replace(table.part(), problem=problem if len(namesakes) > 1 else None)


def _copy(table: DumpedTable, rows: Sequence[Line]) -> None:
    """Lines with no escapes, which are most, go on as they are."""
    text = _NULL.sub("", "".join([line for _, line in rows]))
    uneven = len({line.count("\t") for _, line in rows}) > 1
    if uneven or "\\" in text or not table.write_plain(text, len(rows)):
        for number, line in rows:
            _add(table, number, _cells(line.rstrip("\r\n")))


def _add(table: DumpedTable, number: int, cells: Cells) -> None:
    if not table.header:
        raise InputError(
            f"{table.file.label} does not name the columns of {table.name}. "
            "Dump it without --inserts, or without --data-only."
        )
    if len(cells) != len(table.header):
        raise InputError(
            f"{table.file.label}, line {number}: this row has {len(cells)} values, and the dump "
            f"names {len(table.header)} columns of {table.name}."
        )
    table.write(cells)


def _names(listed: str) -> tuple[str, ...]:
    names = re.findall(_NAME, listed)
    return tuple(name[1:-1].replace('""', '"') if name[0] == '"' else name for name in names)


def _values(statement: str, at: int) -> Iterator[Cells]:
    cells: list[str | None] = []
    while found := _VALUE.match(statement, at):
        text, word, after = found.groups()
        cells.append(None if word in ("NULL", "DEFAULT") else word or text.replace("''", "'"))
        at = found.end()
        if after == ")":
            yield cells
            cells = []
    if statement[at:].strip() not in (";", "ON CONFLICT DO NOTHING;"):
        yield cells


def _cells(row: str) -> Cells:
    return [None if c == r"\N" else _unescaped(c) if "\\" in c else c for c in row.split("\t")]


def _unescaped(cell: str) -> str:
    """Octal and hexadecimal escapes stand for bytes, of which one character may have several."""

    def byte(found: re.Match[bytes]) -> bytes:
        if found[3]:
            return _ESCAPES.get(found[3], found[3])
        return bytes([(int(found[1], 8) if found[1] else int(found[2], 16)) % 256])

    return _ESCAPE.sub(byte, cell.encode()).decode()
