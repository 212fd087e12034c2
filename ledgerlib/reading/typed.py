"""Parts to one typed table, in which no value was rounded, guessed or dropped.

Typed Parquet stays a view. Anything else is parsed once by `fast`, and at the first value that
is not plainly spelt, `tolerant` takes over.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import duckdb

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError
from ledgerlib.core.exact import decimal_places
from ledgerlib.core.sql import identifier, selected
from ledgerlib.reading import computed, fast, tolerant
from ledgerlib.reading.fields import fields_of
from ledgerlib.reading.formats import ends, unreadable
from ledgerlib.reading.parts import Part, column_key, pick, scan
from ledgerlib.reading.schema import Table


class Numbered(NamedTuple):
    """A part, its place among all the parts loaded, and the export that it came in."""

    number: int
    export: int
    part: Part


Read = Callable[[Table, Sequence[Numbered]], str]  # `read`, on either engine


def read(db: Database, table: Table, parts: Sequence[Numbered], settings: InputSettings) -> str:
    """A query for all the rows of the parts, under the table's own column names."""
    keys = [column_key(table.header(column)) for column in table.sources]
    alike: dict[object, list[Numbered]] = defaultdict(list)
    for numbered in parts:
        part = numbered.part
        sources = tuple(key in part.partition or part.columns.get(key) for key in keys)
        alike[part.scan, sources].append(numbered)
    delimited = [numbered.part for numbered in parts if numbered.part.reread]
    with ThreadPoolExecutor(1) as pool:
        verdicts = pool.map(_ends_with_a_line, delimited)
        relations = [r for group in alike.values() for r in _read(db, table, group, settings)]
    # DuckDB drops an endless last line without a word. The slower reader refuses it.
    for part, is_sound in zip(delimited, verdicts, strict=True):
        if part.reread and not is_sound:
            part.reread()
    query = union(db, relations)
    types = db.columns(f"({query})") if len(relations) > 1 else {}
    if wide := [identifier(c) for c, type_ in types.items() if type_.startswith("decimal(38")]:
        try:
            db.rows(f"select {', '.join(f'max({c})' for c in wide)} from ({query})")
        except duckdb.ConversionException:
            raise InputError(TOO_MANY_DIGITS.replace("A sum", "An amount")) from None
    return query


def union(db: Database, relations: Sequence[str]) -> str:
    """A query for the rows of all. DuckDB left to itself would round to make decimals agree."""
    if len(relations) == 1:
        return f"select * from {relations[0]}"
    types = [db.columns(relation) for relation in relations]
    columns = ", ".join(
        f"cast({identifier(name)} as {widest(each[name] for each in types)}) as {identifier(name)}"
        for name in types[0]
    )
    return " union all ".join(f"select {columns} from {relation}" for relation in relations)


def widest(types: Iterable[str]) -> str:
    """The type that holds every value of these types."""
    distinct = set(types)
    scales = [decimal_places(type_) for type_ in distinct if type_.startswith("decimal")]
    if len(distinct - {"integer"}) <= 1:
        return max(distinct, key=lambda type_: type_ != "integer")
    return f"decimal(38,{max(scales)})" if scales and "varchar" not in distinct else "varchar"


def _read(
    db: Database, table: Table, parts: Sequence[Numbered], settings: InputSettings
) -> list[str]:
    """Relations for parts that read alike. Halving finds the file that a failure is in."""
    try:
        return [_read_alike(db, table, parts, settings)]
    except (duckdb.Error, InputError) as error:
        if isinstance(error, InputError) and not isinstance(error.__cause__, duckdb.IOException):
            raise
        if half := len(parts) // 2:
            halves = (parts[:half], parts[half:])
            return [relation for some in halves for relation in _read(db, table, some, settings)]
        if not (reread := parts[0].part.reread):
            raise unreadable(parts[0].part.label, error) from error
    return _read(db, table, [parts[0]._replace(part=reread())], settings)


def _read_alike(
    db: Database, table: Table, numbered: Sequence[Numbered], settings: InputSettings
) -> str:
    parts = [each.part for each in numbered]
    rows = scan(parts)
    fields = fields_of(table, parts, rows.which, settings)
    values = None if table.expressions else fast.read(db, rows, fields, parts, settings)
    parse = partial(computed.parse, table)
    return placed(values or tolerant.read(db, rows, fields, parts, settings, parse), numbered)


def _ends_with_a_line(part: Part) -> bool:
    try:
        _, tail, size = ends(part.file or Path())
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(part.label, error) from error
    return size == len(tail) or b"\n" in tail or b"\r" in tail


def placed(relation: str, parts: Sequence[Numbered]) -> str:
    """A relation with each row's `which` and `nth` spelt out as where it came from."""
    places = {
        "part": pick([each.number for each in parts], "which", "integer"),
        "file": pick([each.part.label for each in parts], "which", "varchar"),
        "export": pick([each.export for each in parts], "which", "integer"),
        "row": f"nth + {parts[0].part.first_row}",
    }
    return f"(select * exclude (which, nth), {selected(places)} from {relation})"
