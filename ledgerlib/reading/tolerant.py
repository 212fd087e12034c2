"""The tolerant reader: values however they are spelt, and the exact place of one that is bad."""

from collections.abc import Callable, Sequence

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Raw, literal, selected
from ledgerlib.reading import spellings
from ledgerlib.reading.fields import Field, beside_texts
from ledgerlib.reading.formats import staging_name
from ledgerlib.reading.parts import Part, Rows, with_nth
from ledgerlib.reading.spellings import ROUNDED, Given, Parsed, Proved, Typed, numbers, sql

_MOST = 0.7  # the share of a column's values that says what the others should be


def read(
    db: Database,
    rows: Rows,
    fields: Sequence[Field],
    parts: Sequence[Part],
    settings: InputSettings,
    earlier: Proved,
    parse: Callable[[Given, Sequence[Field]], Typed],
) -> Typed:
    """A table of the values, with `which` and `nth`."""
    columns = {field.column: _tidied(field) for field in fields}
    columns |= {"which": rows.which, "no_row": _is_no_row(parts[0])}
    with db.scratch() as work:
        texts = work.table("texts", f"select {selected(columns)} from {rows.relation}")
        kept = f"select * from {with_nth(work, texts, len(parts))} where not no_row"
        values, proved = parse(
            Given(work, work.view("given", kept), parts, settings, earlier), fields
        )
        return Typed(db.table(staging_name(), f"{values} order by which, nth"), proved)


def parse(given: Given, fields: Sequence[Field]) -> Typed:
    """A query for the values, on either engine. The first row with a bad one is refused."""
    parsed = {field: Parsed(field.plain, {}) for field in fields}
    odd = _odd(given, [f for f in fields if not f.typed and f.spec.type != "text"])
    # One decimal mark and one type for all amounts, since some are added to others.
    amounts = [field for field in odd if field.spec.type == "amount"]
    parsed |= zip(amounts, numbers(given, [field.name for field in amounts]), strict=True)
    parsed |= {field: _spelt(given, field) for field in odd if field not in amounts}
    faults = {f: _faults(f, f in odd) | parsed[f].faults for f in fields}
    _refuse_first(given, {field: each for field, each in faults.items() if each})
    values = selected({field.column: each.value for field, each in parsed.items()})
    proved = Proved().union(*(each.proved for each in parsed.values()))
    return Typed(f"select {values}, which, nth from {given.rows}", proved)


def _tidied(field: Field) -> str:
    trimmed = sql("trimmed", text=Raw(field.given))
    if field.trimmed:
        return f"nfc_normalize({trimmed})"  # Macs and PCs store an accent differently
    return field.given if field.typed or field.spec.type == "text" else trimmed


def _is_no_row(part: Part) -> str:
    """A condition: the row is empty, or is the header again where files were joined."""
    if part.document:
        return "false"
    own = [column for key, (column, _) in part.columns.items() if key not in part.partition]
    repeated = "false"
    if part.separator:
        own = [f"c{at}" for at in range(len(part.headers))]
        again = [f"{c} = {literal(h)}" for c, h in zip(own, part.headers, strict=True) if h]
        repeated = " and ".join(again)
    empty = [f"coalesce(trim(cast({column} as varchar)), '') = ''" for column in own]
    return f"({' and '.join(empty)}) or coalesce({repeated}, false)"


def _odd(given: Given, fields: Sequence[Field]) -> list[Field]:
    """Those that have a value which is not plain."""
    if not fields:
        return []
    tests = ", ".join(f"bool_or({field.odd})" for field in fields)
    [odd] = given.db.rows(f"select {tests} from (select {beside_texts(fields)} from {given.rows})")
    return [field for field, is_odd in zip(fields, odd, strict=True) if is_odd]


def _spelt(given: Given, field: Field) -> Parsed:
    type_ = field.spec.type
    if type_ == "order":
        [(numeric, dates)] = given.db.rows(sql("shares", text=field.name, rows=given.rows))
        if max(numeric, dates) <= _MOST:
            return Parsed(field.name, {})  # ids, which give no order
        type_ = "amount" if numeric > _MOST else "time"
    if type_ in ("time", "millis"):
        db, rows, _, settings, earlier = given
        return spellings.times(db, rows, field.name, settings, type_ == "millis", earlier)
    [number] = numbers(given, [field.name])
    if type_ == "amount":
        return number
    whole = f"try_cast({number.value} as bigint)"
    fault = {
        f"{whole} is distinct from {number.value}": "is not a whole number of at most 18 digits"
    }
    return Parsed(whole, fault | number.faults)


def _faults(field: Field, is_parsed: bool) -> dict[str, str | None]:
    """What is wrong with a value, or excuses it, whatever its spelling."""
    text = Raw(f"cast({field.name} as varchar)")
    faults: dict[str, str | None] = {}
    if not field.spec.blank:
        faults[f"coalesce({text}, '') = ''"] = "is empty"
        if field.typed:
            faults[f"{field.plain} is null"] = "is not a time that was ever set"
    elif is_parsed:
        faults[sql("blank", text=text)] = None
    if field.from_float:
        faults[f"contains({text}, 'E+')"] = ROUNDED
    elif field.may_be_rounded:
        faults[f"contains({text}, 'E+') and {sql('rounded', text=text)}"] = ROUNDED
    return faults


def _refuse_first(given: Given, faults: dict[Field, dict[str, str | None]]) -> None:
    if not faults:
        return
    columns = {}
    for at, (field, causes) in enumerate(faults.items()):
        cases = " ".join(f"when {test} then {literal(cause)}" for test, cause in causes.items())
        columns[f"text_{at}"] = f"cast({field.name} as varchar)"
        columns[f"cause_{at}"] = f"case {cases} end"
    any_cause = " or ".join(f"cause_{at} is not null" for at in range(len(faults)))
    query = f"""select * from (select which, nth, {selected(columns)} from {given.rows})
        where {any_cause} order by which, nth limit 1"""
    for which, nth, *found in given.db.rows(query):
        part = given.parts[which]
        for field, text, cause in zip(faults, found[::2], found[1::2], strict=True):
            if cause:
                place = f"{part.label}, row {nth + part.first_row}, column {field.header}"
                raise InputError(f"{place}: {repr(text[:60]) if text else 'it'} {cause}.")
