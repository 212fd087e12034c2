"""Parts to one typed table, in which no value was rounded, guessed or dropped.

Typed Parquet stays a view. Anything else is parsed once, on the bet that its values have their
usual spellings; at the first that has not, `careful` takes over.
"""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import duckdb

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError
from ledgerlib.core.sql import identifier, literal
from ledgerlib.reading import careful
from ledgerlib.reading.formats import ends, staging_name, unreadable
from ledgerlib.reading.parts import Part, fold, listed, pick, scan
from ledgerlib.reading.schema import Table
from ledgerlib.reading.usual import Cell, bets, cells, selected


class Numbered(NamedTuple):
    """A part, its place among all the parts loaded, and the export that it came in."""

    number: int
    export: int
    part: Part


Read = Callable[[Table, Sequence[Numbered]], str]  # `read`, on either engine


def read(db: Database, table: Table, parts: Sequence[Numbered], settings: InputSettings) -> str:
    """A query for all the rows of the parts, under the table's own column names."""
    headers = [fold(table.header(column)) for column in table.columns]
    alike: dict[object, list[Numbered]] = defaultdict(list)
    for numbered in parts:
        part = numbered.part
        written = list(map(fold, part.headers))
        for twice in (header for header in headers if written.count(header) > 1):
            raise InputError(f"{part.label} has more than one column {twice!r}. Rename the others.")
        sources = tuple(h in part.partition or part.columns.get(h) for h in headers)
        alike[part.reader, sources].append(numbered)
    delimited = [numbered.part for numbered in parts if numbered.part.reread]
    with ThreadPoolExecutor(1) as pool:
        verdicts = pool.map(_ends_with_a_line, delimited)
        relations = [r for group in alike.values() for r in _read(db, table, group, settings)]
    # DuckDB drops an endless last line without a word. The slower reader refuses it.
    for part, is_sound in zip(delimited, verdicts, strict=True):
        if part.reread and not is_sound:
            part.reread()
    query = union(db, relations)
    if len(relations) > 1 and "decimal(38" in query:
        amounts = [identifier(c) for c, spec in table.columns.items() if spec.type == "amount"]
        try:
            db.rows(f"select {', '.join(f'max({c})' for c in amounts) or 1} from ({query})")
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
    scales = [int(found[1]) for t in distinct if (found := re.fullmatch(r"decimal.*,(\d+)\)", t))]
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
    rows, which = scan(parts) if parts[0].columns else ("(select 1 where false)", "0")
    columns = cells(table, parts, which, settings)
    given = selected({name: cell.given for name, cell in columns.items()} | {"which": which})
    name = staging_name()
    if rows.startswith("read_parquet") and _is_typed(db, columns, parts):
        values = selected({name: cell.usual for name, cell in columns.items()})
        given = f"select {given}, file_row_number as nth from {rows}"
        db.view(name, f"select {values}, which, nth from ({given})")
        return _placed(name, numbered, "which, nth", "nth")
    # Keeping all rows in order costs DuckDB a second copy of them. With one thread to a file,
    # each file's rows stay together and in order without that.
    if by_file := rows.startswith("read_csv") and _share_out_evenly(parts):
        rows = rows.removesuffix(")") + ", parallel = false)"
    given = f"(select {given} from {rows})"
    has_points = parts[0].separator in (None, ",") and settings.decimal_mark != ","
    attempts = bets(db, columns, given, has_points)
    with db.in_any_order() if by_file else nullcontext():
        is_usual = any(_read_as_usual(db, name, attempt, given) for attempt in attempts)
    if not is_usual:
        careful.read(db, name, columns, parts, settings)
        return _placed(name, numbered, "which, nth", "nth")
    starts = dict(db.rows(f"select which, min(rowid) from {name} group by which"))
    start = pick([starts.get(at, 0) for at in range(len(parts))], "which", "bigint")
    return _placed(name, numbered, "which", f"rowid - {start}")


def _share_out_evenly(parts: Sequence[Part]) -> bool:
    sizes = [part.file.stat().st_size for part in parts if part.file]
    return sum(sizes) >= 4 * (os.cpu_count() or 1) * max(sizes, default=1)


def _read_as_usual(db: Database, name: str, columns: Mapping[str, Cell], given: str) -> bool:
    """Make the table, unless some value is odd. Each is tested beside its text."""
    parsed = ", ".join(f"{c.usual} as {c.name}, {c.name} as {c.text}" for c in columns.values())
    odd = " or ".join(cell.odd for cell in columns.values())
    try:
        db.table(
            name,
            f"""select {", ".join(map(identifier, columns))},
                case when {odd} then error('unusual') else cast(which as integer) end as which
            from (select {parsed}, which from {given})""",
        )
    except duckdb.InvalidInputException as error:
        if not str(error).endswith("unusual"):
            raise
        return False
    return True


def _is_typed(db: Database, columns: Mapping[str, Cell], parts: Sequence[Part]) -> bool:
    """Whether Parquet files need no parsing, and their footers promise every value needed."""
    needed = {fold(cell.header) for cell in columns.values() if not cell.spec.blank}
    if not all(cell.native for cell in columns.values()) or not all(
        part.partition.get(name, True) for part in parts for name in needed
    ):
        return False
    names = {name for part in parts for name in part.headers if fold(name) in needed}
    return not db.value(f"""select count(*) from parquet_metadata({listed([p.file for p in parts])})
        where path_in_schema in ({literal(names)})
            and (stats_null_count is distinct from 0 or stats_min_value = '')""")


def _ends_with_a_line(part: Part) -> bool:
    try:
        _, tail, size = ends(part.file or Path())
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(part.label, error) from error
    return size == len(tail) or b"\n" in tail or b"\r" in tail


def _placed(relation: str, parts: Sequence[Numbered], hidden: str, nth: str) -> str:
    places = {
        "part": pick([each.number for each in parts], "which", "integer"),
        "file": pick([each.part.label for each in parts], "which", "varchar"),
        "export": pick([each.export for each in parts], "which", "integer"),
        "row": f"{nth} + {parts[0].part.first_row}",
    }
    return f"(select * exclude ({hidden}), {selected(places)} from {relation})"
