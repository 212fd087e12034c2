"""Parts to one typed table, in which no value was rounded, guessed or dropped."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import duckdb

from ledgerlib.config import InputSettings
from ledgerlib.database import Database, cast_text
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.formats import staging_name, unreadable
from ledgerlib.sources.reading.parts import Part, fold, scan
from ledgerlib.sources.reading.schema import Column, Table
from ledgerlib.sql import identifier, literal

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?"
_WHOLE_TYPES = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"}
_NULL_TYPES = {"amount": "integer", "integer": "bigint", "time": "timestamp", "millis": "timestamp"}


class Numbered(NamedTuple):
    """A part, its place among all the parts loaded, and the export that it came in."""

    number: int
    export: int
    part: Part


def read(db: Database, table: Table, parts: Sequence[Numbered], settings: InputSettings) -> str:
    """A query for all the rows of the parts, under the table's own column names."""
    alike = groupby(parts, lambda p: (p.part.reader, p.part.columns, p.part.first_row))
    return union(db, [_read_alike(db, table, list(group)) for _, group in alike])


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


def exact_type(db: Database, relation: str, texts: Sequence[str]) -> str:
    """The narrowest type that holds the numbers in these text columns to their last digit."""
    whole, scale = db.rows(rf"""
        with number as (
            select unnest([{", ".join(texts)}]) as text from {relation}
        ), split as (
            select regexp_extract(text, '^[+-]?0*(\d*)(?:\.(\d*?)0*)?(?:[eE](.*))?$',
                ['whole', 'fraction', 'power']) as piece,
                coalesce(try_cast(piece['power'] as integer), 0) as power
            from number
        )
        select coalesce(max(length(piece.whole) + power), 0),
            greatest(max(length(piece.fraction) - power), 0)
        from split""")[0]
    if whole + scale <= 18:
        return f"decimal(18,{scale})" if scale else "bigint"
    return f"decimal(38,{min(scale, 38)})"


def _read_alike(db: Database, table: Table, parts: Sequence[Numbered]) -> str:
    first = parts[0].part
    rows, which = scan([p.part for p in parts])
    if not first.columns:
        rows = "(select 1 where false)"
    given = {name: _given(first, table, name) for name in table.columns}
    name = staging_name()
    try:
        native = {c: _native(spec, *given[c]) for c, spec in table.columns.items()}
        if rows.startswith("read_parquet") and all(native.values()) and _full(db, table, parts):
            db.view(name, f"select {_as(native)}, {which} as which, file_row_number from {rows}")
            return _placed(name, parts, "file_row_number")
        try:
            usual = {c: _or_error(table.columns[c], *given[c]) for c in table.columns}
            db.table(name, f"select {_as(usual)}, {which} as which from {rows}")
        except (duckdb.InvalidInputException, duckdb.ConversionException):
            _read_with_care(db, name, table, parts, given)
    except duckdb.Error as error:
        raise unreadable(first.label, error) from error
    starts = dict(db.rows(f"select which, min(rowid) from {name} group by which"))
    offsets = literal([starts.get(at, 0) for at in range(len(parts))])
    return _placed(name, parts, f"rowid - [{offsets}][cast(which as bigint) + 1]")


def _read_with_care(
    db: Database,
    name: str,
    table: Table,
    parts: Sequence[Numbered],
    given: Mapping[str, tuple[str, str]],
) -> None:
    rows, which = scan([p.part for p in parts])
    texts = {c: f"cast({sql} as varchar)" for c, (sql, _) in given.items()}
    db.table(name, f"select {_as(texts)}, {which} as which from {rows}")
    values = {}
    for column, spec in table.columns.items():
        text = identifier(column)
        value = values[column] = _surveyed(db, name, spec, text)
        absent = f"not {_blank(text)} and" if spec.blank else ""
        bad = db.rows(f"""select which, rowid - min(rowid) over (partition by which), {text}
            from {name} qualify {absent} ({value}) is null order by rowid limit 1""")
        for at, row, found in bad:
            part = parts[at].part
            cause = "is empty" if found is None else f"{found[:60]!r} is not a valid {spec.type}"
            raise InputError(
                f"{part.label}, row {row + part.first_row}, column {table.header(column)}: {cause}."
            )
    db.table(name, f"select {_as(values)}, which from {name}")


def _given(part: Part, table: Table, column: str) -> tuple[str, str]:
    spec = table.columns[column]
    if spec.type == "json":
        return part.document or "null", "varchar"
    absent = _NULL_TYPES.get(spec.type, "varchar")
    return part.columns.get(fold(table.header(column)), (f"cast(null as {absent})", absent))


def _native(spec: Column, sql: str, type_: str) -> str | None:
    """SQL for a column that needs no parsing, or None."""
    if spec.type in ("text", "json"):
        exact = type_ in {"varchar", "uuid", *_WHOLE_TYPES}
        return f"cast({sql} as varchar)" if exact else None
    if spec.type in ("time", "millis", "order") and type_.startswith(("timestamp", "date")):
        # Year 1 and -infinity are how drivers write a time that was never set.
        micros = f"epoch_us({sql})" if "zone" in type_ else f"epoch_us(cast({sql} as timestamp))"
        return f"make_timestamp(case when {micros} > -60000000000000000 then {micros} end)"
    if type_ in _WHOLE_TYPES and spec.type != "time":
        whole = f"cast({sql} as bigint)"
        return f"make_timestamp({whole} * 1000)" if spec.type == "millis" else whole
    return sql if spec.type == "amount" and type_.startswith("decimal") else None


def _or_error(spec: Column, sql: str, type_: str) -> str:
    """SQL for a column in its usual spelling, which fails the query on any other."""
    text = f"cast({sql} as varchar)"
    whole = f"try_cast({text} as bigint)"
    whole = f"case when cast({whole} as varchar) = {text} then {whole} end"
    value = _native(spec, sql, type_) or {
        "text": "cast(null as varchar)",
        "time": _iso(text),
        "millis": f"make_timestamp({whole} * 1000)",
    }.get(spec.type, whole)
    if spec.blank and _native(spec, sql, type_):
        return value
    failure = f"case when not {_blank(text)} then error('') end" if spec.blank else "error('')"
    return f"coalesce({value}, {failure})"


def _blank(text: str) -> str:
    return f"({text} is null or {text} in ('', '-infinity') or {text} like '0001-01-01%')"


def _iso(text: str) -> str:
    dated = f"{text} like '____-__-__%' and {text} >= '1'"
    return f"case when {dated} then try({cast_text(text, 'timestamp')}) end"


def _surveyed(db: Database, relation: str, spec: Column, text: str) -> str:
    """SQL for a text column in the spelling that it turns out to have; null where it is bad."""
    if spec.type in ("text", "json"):
        return text
    if spec.type in ("time", "millis"):
        number = f"try_cast({text} as decimal(38,6))"
        unit = f"case when {number} < 1e11 then 1000000 when {number} < 1e14 then 1000 else 1 end"
        return f"coalesce({_iso(text)}, try(make_timestamp(cast({number} * {unit} as bigint))))"
    number = f"case when regexp_full_match(trim({text}), '{_NUMBER}') then trim({text}) end"
    type_ = exact_type(db, relation, [number])
    if spec.type == "order" and db.value(f"select bool_or(({number}) is null) from {relation}"):
        return text
    return f"try_cast({number} as {type_})"


def _full(db: Database, table: Table, parts: Sequence[Numbered]) -> bool:
    """Whether the Parquet footers promise a value wherever one is needed."""
    needed = [fold(table.header(c)) for c, spec in table.columns.items() if not spec.blank]
    names = [name for name in parts[0].part.headers if fold(name) in needed]
    files = scan([p.part for p in parts])[0].removeprefix("read_parquet(").split(", hive_")[0]
    return not db.value(f"""select count(*) from parquet_metadata({files})
        where path_in_schema in ({literal(names)}) and stats_null_count is distinct from 0""")


def _as(columns: Mapping[str, str | None]) -> str:
    return ", ".join(f"{sql} as {identifier(name)}" for name, sql in columns.items())


def _placed(relation: str, parts: Sequence[Numbered], index: str) -> str:
    def pick(values: Sequence[object]) -> str:
        return f"[{literal(values)}][cast(which as bigint) + 1]"

    hidden = "which, file_row_number" if index == "file_row_number" else "which"
    return f"""(select * exclude ({hidden}), {pick([p.number for p in parts])} as part,
        {pick([p.part.label for p in parts])} as file, {pick([p.export for p in parts])} as export,
        {index} + {parts[0].part.first_row} as "row" from {relation})"""
