"""SQLite files and SQL dumps. Each table in one becomes a part."""

import io
import re
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Any

from ledgerlib.errors import InputError
from ledgerlib.sources.reading.formats import File, staging_name, unreadable
from ledgerlib.sources.reading.parts import Part
from ledgerlib.sql import identifier

_COPY = re.compile(r'COPY (?:\S+\.)?"?(\w+)"? \((.*)\) FROM stdin;')
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_FORBIDDEN = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_CREATE_VTABLE, sqlite3.SQLITE_RECURSIVE}


def sqlite_file(file: File) -> list[Part]:
    # A copy, because opening a file in WAL mode writes beside it.
    copy = file.db.folder / staging_name()
    with file.open() as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    if (log := Path(f"{file.path}-wal")).exists():
        shutil.copyfile(log, f"{copy}-wal")
    try:
        with closing(sqlite3.connect(copy)) as connection:
            return _sqlite_tables(file, connection)
    except sqlite3.Error as error:
        raise unreadable(file.label, error) from error


def sql_dump(file: File) -> list[Part]:
    try:
        with file.open() as stream:
            head = stream.read(4096)
        with io.TextIOWrapper(file.open(), "utf-8-sig", newline="\n") as lines:
            if b"PostgreSQL database dump" in head:
                return list(_copy_blocks(file, lines))
            with closing(sqlite3.connect("", isolation_level=None)) as connection:
                connection.set_authorizer(_authorize)
                connection.executescript(lines.read())
                return _sqlite_tables(file, connection)
    except (sqlite3.Error, ValueError) as error:
        raise unreadable(file.label, error) from error


def _authorize(action: int, *_: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        return sqlite3.SQLITE_IGNORE
    return sqlite3.SQLITE_DENY if action in _FORBIDDEN else sqlite3.SQLITE_OK


def _sqlite_tables(file: File, connection: sqlite3.Connection) -> list[Part]:
    parts = []
    for (table,) in connection.execute("select name from sqlite_master where type = 'table'"):
        rows = connection.execute(f"select * from {identifier(table)}")
        parts.append(_part(file, table, [column[0] for column in rows.description], rows))
    return parts


def _copy_blocks(file: File, lines: Iterator[str]) -> Iterator[Part]:
    complete = False
    for line in lines:
        complete = complete or line.startswith("-- PostgreSQL database dump complete")
        if copy := _COPY.match(line):
            block = takewhile(lambda row: row != "\\.", (row.rstrip("\r\n") for row in lines))
            header = [name.strip('"') for name in copy[2].split(", ")]
            yield _part(file, copy[1], header, map(_cells, block))
    if not complete:
        raise InputError(f"{file.label} is cut short: pg_dump's closing line is missing.")


def _cells(row: str) -> Sequence[str | None]:
    if "\\" not in row:
        return row.split("\t")
    return [
        None if cell == r"\N" else re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), cell)
        for cell in row.split("\t")
    ]


def _part(file: File, table: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Part:
    name = staging_name()
    file.db.put(name, {f"c{at}": "varchar" for at in range(len(header))}, rows)
    columns = [(column, f"c{at}", "varchar") for at, column in enumerate(header)]
    label = f"{file.label} ({table})"
    return file.part(name, columns, file=None, label=label, table=table, holds_export=True)
