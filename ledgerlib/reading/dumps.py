"""SQLite files and SQLite's dumps. Each table in one becomes a part."""

import re
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import identifier
from ledgerlib.reading import pg_dump, unread
from ledgerlib.reading.dumped import DumpedTable
from ledgerlib.reading.formats import LONGEST_LINE, File, unreadable
from ledgerlib.reading.parts import Part

_BATCH = 1_000_000  # characters
SECONDS_A_BATCH = 5
_TABLES = "select name from sqlite_master where type = 'table' and sql not like 'create virtual%'"
_POSTGRESQL = re.compile(r"^(-- PostgreSQL database|SET \w+ = |COPY .* FROM stdin;)", re.MULTILINE)
_DUMP = re.compile(r"^\s*(PRAGMA|BEGIN TRANSACTION|CREATE TABLE|INSERT INTO)", re.MULTILINE | re.I)
_BEGIN = re.compile(r"^BEGIN TRANSACTION;", re.MULTILINE)
_INDEX = re.compile(r"[\r\n]CREATE (UNIQUE )?(INDEX|TRIGGER|VIEW)", re.IGNORECASE)
# How a dump declares a virtual table, such as a text index. Less this start, it does nothing.
_VIRTUAL = re.compile(r"INSERT INTO sqlite_(?:schema|master)\([a-z_,]+\)(?=VALUES\('table',')")
_UNICODE_ESCAPE = re.compile(r"\\(?:\\|u([0-9a-fA-F]{4}))")
_IGNORED = {
    *(sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_ANALYZE),
    *(sqlite3.SQLITE_CREATE_TRIGGER, sqlite3.SQLITE_CREATE_VIEW),
}
_DENIED = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_CREATE_VTABLE, sqlite3.SQLITE_RECURSIVE}
_DENIED_FUNCTIONS = {"load_extension", "zeroblob", "randomblob"}


def sqlite_file(file: File) -> list[Part]:
    with file.open() as stream:
        if stream.read(15) != b"SQLite format 3":
            return [file.unusable(unread.other_format(file.head()) or "is not a SQLite database.")]
    # A copy, because opening a file in WAL mode writes beside it.
    copy = file.copy()
    if (log := Path(f"{file.path}-wal")).exists():
        shutil.copyfile(log, f"{copy}-wal")
    try:
        with closing(sqlite3.connect(copy)) as connection:
            # A select passes over some damaged pages as though they had no rows.
            with suppress(sqlite3.OperationalError):  # the check needs the game's own collations
                connection.execute("pragma ignore_check_constraints = on")
                if connection.execute("pragma quick_check(1)").fetchone() != ("ok",):
                    raise InputError(f"{file.label} is a damaged database. Export it again.")
            return _tables(file, connection)
    except (sqlite3.Error, MemoryError) as error:
        raise unreadable(file.label, error) from error
    finally:
        copy.unlink()


def sql_dump(file: File) -> list[Part]:
    head = file.head()
    if advice := unread.other_format(head):
        return [file.unusable(advice)]
    if "\0" in head[:8]:
        raise InputError(file.not_text)
    if _POSTGRESQL.search(head):
        return pg_dump.tables(file)
    if not _DUMP.search(head):
        return [file.unusable("is no dump of SQLite, D1 or PostgreSQL.")]
    try:
        with closing(sqlite3.connect("", isolation_level=None)) as connection:
            last = _restore(connection, file.lines("\n"))
            parts = _tables(file, connection)
    except (sqlite3.Error, ValueError) as error:
        reasons = {
            "interrupted": f"a megabyte of it ran for over {SECONDS_A_BATCH} seconds",
            "not authorized": "it does more than make tables and fill them",
            "authorization denied": "it does more than make tables and fill them",
            "incomplete input": "it is cut short, in the middle of a statement",
        }
        reason = re.sub(
            "^no such table: (.*)",
            r"it has rows of \1 and no CREATE TABLE. Export it with its schema, not --no-schema.",
            reasons.get(str(error), str(error)),
        )
        problem = unreadable(file.label, ValueError(reason))
        if re.search("PRAGMA|INSERT INTO", head, re.IGNORECASE):
            raise problem from error
        return [file.part([], problem=str(problem))]
    # D1 writes no closing line, but it puts indexes last, unless it was asked for some tables.
    unindexed = head.startswith("PRAGMA defer_foreign_keys") and not _INDEX.search(last)
    is_open = _BEGIN.search(head[:200]) and not last.rstrip().upper().endswith("COMMIT;")
    if is_open or (unindexed and not parts):
        raise InputError(f"{file.label} is cut short: the dump's closing statement is missing.")
    if unindexed and len(parts) > 1:
        parts[-1] = replace(parts[-1], unindexed=True)
    return parts or [file.unusable("holds no table.")]


def _restore(connection: sqlite3.Connection, lines: Iterable[str]) -> str:
    """Run a dump where it can reach nothing but its own tables. Gives the end of it."""
    connection.executescript("pragma journal_mode = off; pragma cache_size = -64000; begin")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_LINE)
    connection.create_function("unistr", 1, _unistr)
    connection.set_authorizer(_authorize)
    connection.set_progress_handler(lambda: time.thread_time() > deadline, 10_000)
    last = ""
    for batch in _batches(lines):
        deadline = time.thread_time() + SECONDS_A_BATCH
        connection.executescript(_VIRTUAL.sub("", batch))
        last = last[-_BATCH:] + batch
    connection.set_progress_handler(None, 0)
    return last


def _unistr(text: str) -> str:
    """From 3.50, sqlite3 dumps control characters through a function that older ones lack."""
    return _UNICODE_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\\", text)


def _batches(lines: Iterable[str]) -> Iterator[str]:
    batch: list[str] = []
    size, enough = 0, _BATCH
    for line in lines:
        batch.append(line)
        size += len(line)
        if size >= enough and line.rstrip().endswith(";"):
            enough += enough // 10
            if sqlite3.complete_statement(text := "".join(batch)):
                yield text
                batch, size, enough = [], 0, _BATCH
    yield "".join(batch)


def _authorize(action: int, subject: str | None, detail: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_INSERT:
        return sqlite3.SQLITE_OK
    own_index = action == sqlite3.SQLITE_CREATE_INDEX and not str(subject).startswith("sqlite_")
    if action in _IGNORED or own_index:
        return sqlite3.SQLITE_IGNORE
    if action in _DENIED or (action == sqlite3.SQLITE_FUNCTION and detail in _DENIED_FUNCTIONS):
        return sqlite3.SQLITE_DENY
    return sqlite3.SQLITE_OK


def _tables(file: File, connection: sqlite3.Connection) -> list[Part]:
    parts = []
    for (name,) in connection.execute(_TABLES).fetchall():
        rows = connection.execute(f"select * from {identifier(name)}")
        table = DumpedTable(file, name, [column[0] for column in rows.description])
        table.extend(rows if table.wanted else ())
        parts.append(table.part())
    return parts
