"""The rows in a plain `pg_dump`, as COPY blocks or INSERT statements. Nothing in it is run."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ledgerlib.errors import InputError
from ledgerlib.sources.reading.formats import File
from ledgerlib.sources.reading.parts import Part

Cells = Sequence[str | None]
Heading = tuple[str, tuple[str, ...]]  # a table's name and its columns

_NAME = r'"(?:[^"]|"")++"|[^\s".,()]++'
_TABLE = rf"((?:(?:{_NAME})\.)?(?:{_NAME}))"
_CREATE = re.compile(rf"CREATE (?:UNLOGGED )?TABLE (?:IF NOT EXISTS )?{_TABLE} \($")
_COPY = re.compile(rf"COPY {_TABLE} +(?:\((.*)\) )?FROM stdin;")
_INSERT = re.compile(rf"INSERT INTO {_TABLE} (?:\((.*?)\) )?(?:OVERRIDING \w+ VALUE )?VALUES")
_VALUE = re.compile(r"\s*+(?:,?\s*\()?\s*+(?:B?'((?:[^']++|'')*+)'|([^',()\s]++))\s*([,)])")
_BODY = re.compile(r"\s+AS (\$\w*\$)")
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_ESCAPES = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}


def tables(file: File) -> Iterator[Part]:
    for (table, header), rows in groupby(_rows(file), lambda row: row[0]):
        yield file.table(_names(table)[-1], header, (cells for _, cells in rows if cells))


def _rows(file: File) -> Iterator[tuple[Heading, Cells]]:
    lines = enumerate(file.lines("\n"), 1)
    created: dict[str, tuple[str, ...]] = {}
    unclosed = False

    def more() -> tuple[int, str]:
        if line := next(lines, None):
            return line
        raise InputError(f"{file.label} is cut short, in the middle of a table.")

    def heading(found: re.Match[str]) -> Heading:
        if found[2] and found[2] not in created:
            created[found[2]] = _names(found[2])
        return found[1], created.get(found[2] or found[1], ())

    def checked(of: Heading, number: int, cells: Cells) -> tuple[Heading, Cells]:
        if len(cells) != len(of[1]):
            raise InputError(
                f"{file.label}, line {number}: this row has {len(cells)} values, and the dump "
                f"names {len(of[1])} columns of {of[0]}."
            )
        return of, cells

    for number, line in lines:
        if found := _INSERT.match(line):
            of, statement, quotes = heading(found), [line], line.count("'")
            while quotes % 2 or not statement[-1].rstrip().endswith(";"):
                statement.append(more()[1])
                quotes += statement[-1].count("'")
            if file.score(of[1]) > 1 or not of[1]:
                rows = _values("".join(statement), found.end())
                yield from (checked(of, number, cells) for cells in rows)
        elif found := _COPY.match(line):
            yield (of := heading(found)), ()
            while (row := (block := more())[1].rstrip("\r\n")) != "\\.":
                yield checked(of, block[0], _cells(row)) if of[1] else (of, ())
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
    if unclosed:
        raise InputError(f"{file.label} is cut short: pg_dump's closing line is missing.")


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
    if "\\" not in row:
        return row.split("\t")
    return [None if c == r"\N" else _unescaped(c) if "\\" in c else c for c in row.split("\t")]


def _unescaped(cell: str) -> str:
    """Octal and hexadecimal escapes stand for bytes, of which one character may have several."""

    def byte(found: re.Match[bytes]) -> bytes:
        if found[3]:
            return _ESCAPES.get(found[3], found[3])
        return bytes([(int(found[1], 8) if found[1] else int(found[2], 16)) % 256])

    return _ESCAPE.sub(byte, cell.encode()).decode()
