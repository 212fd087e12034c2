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
from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import decimal_places
from ledgerlib.core.sql import identifier, selected
from ledgerlib.core.text import digits
from ledgerlib.reading import computed, fast, tolerant
from ledgerlib.reading.fields import fields_of
from ledgerlib.reading.formats import ends, unreadable
from ledgerlib.reading.parts import Part, column_key, pick, scan
from ledgerlib.reading.schema import Table
from ledgerlib.reading.spellings import Proved, Typed


class Numbered(NamedTuple):
    """A part, its place among all the parts loaded, and the export that it came in."""

    number: int
    export: int
    part: Part


Read = Callable[[Table, Sequence[Numbered]], Typed]  # `read`, on either engine


def read(
    db: Database,
    table: Table,
    parts: Sequence[Numbered],
    settings: InputSettings,
    earlier: Proved = frozenset(),
) -> Typed:
    """All the rows of the parts, under the table's own column names.

    `earlier` is what earlier exports of the table proved, and settles values that read two ways.
    """
    keys = [column_key(table.header(column)) for column in table.sources]
    alike: dict[object, list[Numbered]] = defaultdict(list)
    for numbered in parts:
        part = numbered.part
        sources = tuple(key in part.partition or part.columns.get(key) for key in keys)
        alike[part.scan, sources].append(numbered)
    delimited = [numbered.part for numbered in parts if numbered.part.reread]
    with ThreadPoolExecutor(1) as pool:
        verdicts = pool.map(_ends_with_a_line, delimited)
        read_alike = partial(_read_alike, db, table, settings, earlier)
        pieces = [piece for group in alike.values() for piece in _read(read_alike, group)]
    # DuckDB drops an endless last line without a word. The slower reader refuses it.
    for part, is_sound in zip(delimited, verdicts, strict=True):
        if part.reread and not is_sound:
            part.reread()
    proved = Proved().union(*(piece.proved for piece in pieces))
    return Typed(union(db, [piece.query for piece in pieces]), proved)


def union(db: Database, relations: Sequence[str]) -> str:
    """A query for the rows of all. DuckDB left to itself would round to make decimals agree."""
    if len(relations) == 1:
        return f"select * from {relations[0]}"
    types, columns = {relation: db.columns(relation) for relation in relations}, {}
    for name in types[relations[0]]:
        type_ = common_type(db, [(each, name, types[each][name]) for each in relations])
        columns[name] = f"cast({identifier(name)} as {type_})"
    return " union all ".join(f"select {selected(columns)} from {each}" for each in relations)


def common_type(db: Database, columns: Sequence[tuple[str, str, str]]) -> str:
    """The type that holds these columns, each given as its relation, its name and its type."""
    common = widest(type_ for *_, type_ in columns)
    places = decimal_places(common) if common.startswith("decimal") else 0
    for relation, name, own in columns:
        # More decimal places leave fewer digits before the point. No narrower type needs over 19.
        if places and own != common and (places > 19 or own.startswith("decimal(38")):
            largest = db.value(f"select max(abs({identifier(name)})) from {relation}") or 0
            if largest >= 10 ** (38 - places):
                raise InputError(
                    f"One amount is {digits(largest)} and another has {places} decimal places. "
                    "That is more than 38 digits, which is the most that can be kept exactly."
                )
    return common


def widest(types: Iterable[str]) -> str:
    """The type that holds every value of these types."""
    distinct = set(types)
    scales = [decimal_places(type_) for type_ in distinct if type_.startswith("decimal")]
    if len(distinct - {"integer"}) <= 1:
        return max(distinct, key=lambda type_: type_ != "integer")
    return f"decimal(38,{max(scales)})" if scales and "varchar" not in distinct else "varchar"


def _read(
    read_alike: Callable[[Sequence[Numbered]], Typed], parts: Sequence[Numbered]
) -> list[Typed]:
    """Relations for parts that read alike. Halving finds the file that a failure is in."""
    try:
        return [read_alike(parts)]
    except (duckdb.Error, InputError) as error:
        if isinstance(error, InputError) and not isinstance(error.__cause__, duckdb.IOException):
            raise
        if half := len(parts) // 2:
            return _read(read_alike, parts[:half]) + _read(read_alike, parts[half:])
        if not (reread := parts[0].part.reread):
            raise unreadable(parts[0].part.label, error) from error
    return _read(read_alike, [parts[0]._replace(part=reread())])


def _read_alike(
    db: Database,
    table: Table,
    settings: InputSettings,
    earlier: Proved,
    numbered: Sequence[Numbered],
) -> Typed:
    parts = [each.part for each in numbered]
    rows = scan(parts)
    fields = fields_of(table, parts, rows.which, settings)
    if table.expressions:
        values = computed.read(db, table, rows, fields, parts, settings, earlier)
    else:
        values = fast.read(db, rows, fields, parts, settings, earlier)
    parse = partial(computed.parse, table)
    values = values or tolerant.read(db, rows, fields, parts, settings, earlier, parse)
    return Typed(placed(values.query, numbered), values.proved)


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
