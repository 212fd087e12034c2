"""Where each column of a table comes from, and SQL for its value if that is typed or plain.

This SQL runs on either engine.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ledgerlib.core.config import InputSettings
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Raw, identifier, literal
from ledgerlib.reading.parts import Part, column_key, pick
from ledgerlib.reading.schema import Column, Table
from ledgerlib.reading.spellings import sql

_WHOLE = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"}
_ABSENT = {"amount": "integer", "integer": "bigint", "time": "timestamp", "millis": "timestamp"}
_EXACT_BELOW = {"float": 2**24, "double": 2**53}
_TEXTS = ("text", "json")


@dataclass(frozen=True)
class Field:
    """One column of a table, as some parts that read alike have it."""

    column: str
    spec: Column
    given: str  # SQL over the parts' own columns
    plain: str  # SQL for the value, from the given one under `name`
    odd: str  # a condition on the value as `name` and the given one as `text`: it is not plain
    typed: bool = False  # so `plain` cannot misread it
    from_float: bool = False
    trimmed: bool = False
    may_be_rounded: bool = False  # an id that a spreadsheet may have taken for a number

    @property
    def name(self) -> Raw:
        return identifier(self.column)

    @property
    def text(self) -> Raw:
        return identifier(f"{self.column} given")

    @property
    def header(self) -> str:
        return self.spec.header or self.column


def fields_of(
    table: Table, parts: Sequence[Part], which: str, settings: InputSettings
) -> list[Field]:
    """`which` is SQL for the part that a row is in."""
    fields, first = [], parts[0]
    for column, spec in table.sources.items():
        key = column_key(table.header(column))
        for part in parts:
            if list(map(column_key, part.headers)).count(key) > 1:
                cause = f"has more than one column {key!r}. Rename the others."
                raise InputError(f"{part.label} {cause}")
        given, type_ = first.columns.get(key, (None, "varchar"))
        if spec.type == "json":
            given, type_ = first.document, "varchar"
        elif key in first.partition:
            given = pick([part.partition[key] for part in parts], which, "varchar")
        if given:
            fields.append(field_of(column, spec, given, type_, bool(first.separator), settings))
        else:
            absent = f"cast(null as {_ABSENT.get(spec.type, 'varchar')})"
            odd = literal(not spec.blank)
            fields.append(Field(column, spec, absent, identifier(column), odd, typed=True))
    return fields


def beside_texts(fields: Sequence[Field]) -> str:
    """A select list of each plain value and the text that it came from, for `odd` to test."""
    return ", ".join(f"{f.plain} as {f.name}, {f.name} as {f.text}" for f in fields)


def field_of(
    column: str, spec: Column, given: str, type_: str, in_sheet: bool, settings: InputSettings
) -> Field:
    name, text = identifier(column), identifier(f"{column} given")
    typed = _typed(spec, name, type_, settings)
    if from_float := type_ in _EXACT_BELOW:
        given = sql("float_text", value=Raw(given), exact_below=_EXACT_BELOW[type_])
    elif not typed and type_ != "varchar":
        given = f"cast({given} as varchar)"
    trimmed = in_sheet and spec.trimmed
    is_id = spec.type == "text" and spec.may_be_number and (trimmed or not spec.blank)
    may_be_rounded = in_sheet and is_id

    plain: str = typed or name
    odd = [] if spec.blank else [f"{name} is null"]
    if spec.type == "text":
        if not spec.blank and not in_sheet:
            odd.append(f"{name} = ''")
        if from_float or may_be_rounded:
            odd.append(f"contains({name}, 'E+')")
        if trimmed:
            odd.append(sql("untidy", text=name))
    elif not typed and spec.type not in _TEXTS:
        if settings.nulls:
            given = f"case when {given} not in ({literal(settings.nulls)}) then {given} end"
        # A cast would round 1.5 and take 0x10, so the number must spell the text again.
        if spec.type == "time":
            plain = sql("instant", time=Raw(f"try_cast({name} as timestamptz)"))
        elif spec.type == "millis":
            plain = sql("from_millis", count=Raw(f"try_cast({name} as bigint)"))
            odd.append(f"cast(epoch_ms({name}) as varchar) <> {text}")
        else:
            plain = f"try_cast({name} as bigint)"
            odd.append(f"cast({name} as varchar) <> {text}")
        if spec.type in ("time", "millis") and (settings.time_format or settings.timezone != "UTC"):
            odd.append("true")
        if spec.blank:
            odd.append(f"({name} is null and not {sql('blank', text=text)})")
    any_odd = " or ".join(odd) or "false"
    return Field(
        column, spec, given, plain, any_odd, bool(typed), from_float, trimmed, may_be_rounded
    )


def _typed(spec: Column, name: Raw, type_: str, settings: InputSettings) -> str | None:
    """SQL for a column that needs no parsing, or None."""
    if spec.type in _TEXTS:
        return None if type_ in _EXACT_BELOW else f"cast({name} as varchar)"
    if spec.type in ("time", "millis", "order") and type_.startswith(("timestamp", "date")):
        if "zone" in type_:
            return sql("instant", time=name)
        if type_ == "date" or settings.timezone == "UTC":
            return sql("instant", time=Raw(f"cast({name} as timestamp)"))
    elif type_ in _WHOLE and spec.type != "time":
        whole = Raw(f"cast({name} as bigint)")
        return sql("from_millis", count=whole) if spec.type == "millis" else whole
    return name if spec.type == "amount" and type_.startswith("decimal") else None
