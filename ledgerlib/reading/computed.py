"""A table's `where` and expressions, worked out on either engine between reading and parsing."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import duckdb

from ledgerlib.core import config_sql
from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import decimal_places
from ledgerlib.core.sql import Raw, identifier, literal, selected
from ledgerlib.reading import fast, spellings, tolerant
from ledgerlib.reading.expressions import FILENAME, Expression, input_name, refuse_inexact
from ledgerlib.reading.fields import Field, field_of
from ledgerlib.reading.formats import staging_name
from ledgerlib.reading.parts import Part, Rows
from ledgerlib.reading.schema import Table
from ledgerlib.reading.spellings import Given, Proved, Typed

_NESTED = re.compile(r"struct|map|array|.*\]$")
_ENGINES_WORDS = r'^[A-Za-z ]+ Error: |^Spark.*?\[[A-Z_.]+\] |(?<=")input '
_SHORT = 19  # digits. DuckDB keeps the product of shorter decimals to 18, where it overflows


def read(
    db: Database,
    table: Table,
    rows: Rows,
    fields: Sequence[Field],
    parts: Sequence[Part],
    settings: InputSettings,
    earlier: Proved,
) -> Typed | None:
    """A table of the values by the fast reader. None if some value is not plain."""
    # It must stumble on an empty row, and on the header where that comes again.
    if all(f.spec.blank for f in fields) or all(f.spec.type == "text" for f in fields):
        return None
    # An input stays as it is given, since a nested one must become JSON.
    fields = [replace(f, plain=f.name) if f.column in table.inputs else f for f in fields]
    with db.scratch() as work:
        # Decimal places depend on the rows that pass and on the amounts that are worked out.
        if not (plain := fast.read(work, rows, fields, parts, settings, earlier, only_whole=True)):
            return None
        given = Given(work, Raw(plain.query), parts, settings, earlier)
        parsed = [Field(f.column, f.spec, f.name, f.name, "false", typed=True) for f in fields]
        query, proved = parse(table, given, parsed)
        return Typed(db.table(staging_name(), query), proved)


def parse(table: Table, given: Given, fields: Sequence[Field]) -> Typed:
    """A query for the values. With a `where`, a row that fails it is `filtered` and has none."""
    if not table.expressions:
        return tolerant.parse(given, fields)
    db, plain = given.db, [field for field in fields if field.column in table.columns]
    given = _with_texts(given, [field.name for field in plain], [*table.inputs])
    if table.where:
        judged, _ = _evaluated(given, {"passes": table.where}, {"passes": "boolean"})
        given = _over(given, f"select * exclude (passes) from {judged.rows} where passes")
    expressions = {c: spec.expression for c, spec in table.columns.items() if spec.expression}
    given, by_expressions = _evaluated(
        given, expressions, {c: table.columns[c].type for c in expressions}
    )
    types, columns = db.columns(given.rows), {}
    for column, expression in expressions.items():
        spec, name = replace(table.columns[column], header=expression.setting), identifier(column)
        if spec.type == "amount" and re.match(r"decimal|hugeint", types[column]):
            types[column] = spellings.exact_type(db, given.rows, [f"cast({name} as varchar)"])
            name = Raw(f"cast({name} as {types[column]})")
        columns[column] = field_of(column, spec, name, types[column], False, given.settings)
    values = {f.column: f.name for f in plain} | {c: f.given for c, f in columns.items()}
    given = _over(given, f"select {selected(values)}, which, nth from {given.rows}")
    columns |= {field.column: field for field in plain}
    query, proved = tolerant.parse(given, [columns[column] for column in table.columns])
    if table.where:
        nulls = ", ".join("null" for _ in table.columns)
        query = f"""select *, false as filtered from ({query}) as passed union all
            select {nulls}, which, nth, true from {judged.rows} where not coalesce(passes, false)"""
    return Typed(query, proved | by_expressions)


def _over(given: Given, query: str) -> Given:
    return given._replace(rows=given.db.view(staging_name(), query))


def _with_texts(given: Given, others: Sequence[str], inputs: Sequence[str]) -> Given:
    """Each input as text, which is null where the file has no value."""
    types = given.db.columns(given.rows)
    nulls = literal(["", "\\N", *(given.settings.nulls or ())])
    texts = {}
    for name in inputs:
        value = f"to_json({identifier(name)})" if _NESTED.match(types[name]) else identifier(name)
        text = f"cast({value} as varchar)"
        texts[name] = f"case when {text} not in ({nulls}) then {text} end"
    if input_name(FILENAME) in texts and FILENAME not in given.parts[0].columns:
        names = [f"when {at} then {literal(p.filename)}" for at, p in enumerate(given.parts)]
        texts[input_name(FILENAME)] = f"case which {' '.join(names)} end"
    listed = ", ".join(filter(None, [*others, selected(texts), "which, nth"]))
    return _over(given, f"select {listed} from {given.rows}")


def _evaluated(
    given: Given, expressions: Mapping[str, Expression], types: Mapping[str, str]
) -> tuple[Given, Proved]:
    """The rows with a column for each expression. `types` says what each is to be."""
    proved = Proved()
    if not expressions:
        return given, proved
    texts: list[str] = []
    values: dict[str, str] = {}
    owners: dict[str, Expression] = {}
    for column, expression in expressions.items():
        first = len(texts)
        values[column] = expression.bound(texts, given.db.local)
        if types[column] == "boolean":
            values[column] = f"cast({values[column]} as boolean)"
        owners |= {f"text {at}": expression for at in range(first, len(texts))}
    own = ", ".join(map(identifier, given.db.columns(given.rows)))
    if texts:
        casts = {name: f"cast({text} as varchar)" for name, text in zip(owners, texts, strict=True)}
        trimmed = {name: spellings.sql("trimmed", text=Raw(text)) for name, text in casts.items()}
        given, proved = _with_numbers(_added(given, own, trimmed, owners, {}), list(owners))
    return _added(given, own, values, expressions, types), proved


def _with_numbers(given: Given, names: Sequence[str]) -> tuple[Given, Proved]:
    """The rows with the `number` that each text spells, or the `fault` that it has."""
    texts, columns = list(map(identifier, names)), {}
    for at, parsed in enumerate(spellings.numbers(given, texts)):
        faults = {spellings.sql("blank", text=texts[at]): None, **parsed.faults}
        cases = " ".join(f"when {test} then {literal(cause)}" for test, cause in faults.items())
        columns[f"fault {at}"] = f"'''' || left({texts[at]}, 60) || ''' ' || case {cases} end"
        columns[f"number {at}"] = parsed.value
    numbers = given.db.view(staging_name(), f"select *, {selected(columns)} from {given.rows}")
    type_ = given.db.columns(numbers)["number 0"]
    wider = f"decimal({38 if type_.startswith('decimal(38') else _SHORT},{decimal_places(type_)})"
    casts = {f"number {at}": f'cast("number {at}" as {wider})' for at in range(len(texts))}
    return _over(given, f"select * replace ({selected(casts)}) from {numbers}"), parsed.proved


def _added(
    given: Given,
    own: str,
    values: Mapping[str, str],
    expressions: Mapping[str, Expression],
    types: Mapping[str, str],
) -> Given:
    """A table of the `own` columns and these values. One that fails is refused with its row."""
    db, columns = given.db, given.db.columns(given.rows)
    inputs = {c: type_ for c, type_ in columns.items() if " " in c}
    for column, value in values.items():
        setting = expressions[column].setting
        plan = config_sql.plan(value, inputs, setting)
        if types.get(column) == "amount":
            refuse_inexact(plan, setting)
    try:
        query = f"select {own}, {selected(values)} from {given.rows}"
        return given._replace(rows=db.table(staging_name(), query))
    except (duckdb.Error, InputError):
        for column, value in values.items():
            _refuse_first_failure(given, value, expressions[column].setting)
        raise


def _refuse_first_failure(given: Given, value: str, setting: str) -> None:
    """An engine does not say which row an error came from, so halving finds it."""

    def failure(among: str) -> Exception | None:
        chosen = f"case when {among} then cast({value} as varchar) end"
        try:
            given.db.rows(f"select max({chosen}) from {given.rows}")
        except (duckdb.Error, InputError) as error:
            return error
        return None

    def first(key: str, among: str) -> int:
        [(low, high)] = given.db.rows(f"select 0, max({key}) from {given.rows} where {among}")
        while low < high:
            middle = (low + high) // 2
            fails = failure(f"{among} and {key} between {low} and {middle}")
            low, high = (low, middle) if fails else (middle + 1, high)
        return int(low)

    if not failure("true"):
        return
    which = first("which", "true")
    nth, part = first("nth", f"which = {which}"), given.parts[which]
    said = str(failure(f"which = {which} and nth = {nth}")).splitlines()[0]
    cause = re.sub(_ENGINES_WORDS, "", said).rstrip(".")
    raise InputError(f"{part.label}, row {nth + part.first_row}, {setting}: {cause[:300]}.")
