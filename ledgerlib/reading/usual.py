"""SQL for a column whose values are typed already, or have their usual spelling."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.sql import Raw, identifier, literal
from ledgerlib.reading.parts import Part, fold, pick
from ledgerlib.reading.schema import Column, Table
from ledgerlib.reading.spellings import sql

_WHOLE = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"}
_ABSENT = {"amount": "integer", "integer": "bigint", "time": "timestamp", "millis": "timestamp"}
_EXACT_BELOW = {"float": 2**24, "double": 2**53}
_MOST_USUAL_PLACES = 9
_TEXTS = ("text", "json")


@dataclass(frozen=True)
class Cell:
    """One column of a table, as some parts that read alike have it."""

    name: Raw  # ours, quoted. `usual` reads the given value under this name.
    text: Raw  # what `odd` calls the given value
    header: str
    spec: Column
    given: str  # SQL over the parts' own columns
    native: bool  # typed already, so `usual` cannot misread it
    usual: str  # SQL for the value
    odd: str  # a condition on `name` and `text`: this row needs more care
    from_float: bool
    trimmed: bool


def cells(
    table: Table, parts: Sequence[Part], which: str, settings: InputSettings
) -> dict[str, Cell]:
    return {column: _cell(table, column, parts, which, settings) for column in table.columns}


def bets(
    db: Database, columns: Mapping[str, Cell], given: str, has_points: bool
) -> Iterator[Mapping[str, Cell]]:
    """The columns with whole amounts, then with the decimal places that the first rows have."""
    yield columns
    amounts = {c: x for c, x in columns.items() if x.spec.type == "amount" and not x.native}
    if not (amounts and has_points):
        return
    texts = Raw(", ".join(cell.name for cell in amounts.values()))
    for scale in sorted(set(db.rows(sql("first_scales", texts=texts, rows=Raw(given)))[0])):
        if scale is not None and scale <= _MOST_USUAL_PLACES:
            yield {**columns, **{c: _at_scale(cell, scale) for c, cell in amounts.items()}}


def _at_scale(cell: Cell, scale: int) -> Cell:
    plain = rf"regexp_full_match({cell.text}, '-?\d{{1,{18 - scale}}}(\.\d{{0,{scale}}}0*)?')"
    type_ = f"decimal(18,{scale})" if scale else "bigint"
    odd = f"not coalesce({plain}, {literal(cell.spec.blank)})"
    return replace(cell, usual=f"try_cast({cell.name} as {type_})", odd=odd)


def selected(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{value} as {identifier(name)}" for name, value in columns.items())


def blank(text: str) -> str:
    """A condition: the text says that there is no number, or no time."""
    return sql("blank", text=Raw(text))


def _cell(
    table: Table, column: str, parts: Sequence[Part], which: str, settings: InputSettings
) -> Cell:
    spec, header, first = table.columns[column], table.header(column), parts[0]
    name, text = identifier(column), identifier(f"{column} given")
    absent = _ABSENT.get(spec.type, "varchar")
    given, type_ = first.columns.get(fold(header), (f"cast(null as {absent})", absent))
    if spec.type == "json":
        given, type_ = first.document or "cast(null as varchar)", "varchar"
    elif fold(header) in first.partition:
        given = pick([part.partition[fold(header)] for part in parts], which, "varchar")
    from_float = type_ in _EXACT_BELOW
    trimmed = spec.trimmed and first.separator is not None
    is_absent = fold(header) not in first.columns and spec.type != "json"
    native = name if is_absent else _native(spec, name, type_, settings)
    if from_float:
        given = sql("float_text", value=Raw(given), exact_below=_EXACT_BELOW[type_])
    elif not native and type_ != "varchar":
        given = f"cast({given} as varchar)"
    if settings.nulls and not native and spec.type not in _TEXTS:
        given = f"case when {given} not in ({literal(settings.nulls)}) then {given} end"

    odd = [] if spec.blank else [f"{name} is null"]
    usual = native or name
    if spec.type == "text" and not is_absent:
        if not spec.blank and not first.separator:
            odd.append(f"{name} = ''")
        if from_float or (first.separator and spec.may_be_number and (trimmed or not spec.blank)):
            odd.append(f"contains({name}, 'E+')")
        if trimmed:
            odd.append(sql("untidy", text=name))
    elif not native and spec.type not in _TEXTS:
        # A cast would round 1.5 and take 0x10, so the number must spell the text again.
        if spec.type == "time":
            usual = sql("instant", time=Raw(f"try_cast({name} as timestamptz)"))
        elif spec.type == "millis":
            usual = sql("from_millis", count=Raw(f"try_cast({name} as bigint)"))
            odd.append(f"cast(epoch_ms({name}) as varchar) <> {text}")
        else:
            usual = f"try_cast({name} as bigint)"
            odd.append(f"cast({name} as varchar) <> {text}")
        if spec.type in ("time", "millis") and (settings.time_format or settings.timezone != "UTC"):
            odd.append("true")
        if spec.blank:
            odd.append(f"({name} is null and not {blank(text)})")
    condition = " or ".join(odd) or "false"
    return Cell(
        name, text, header, spec, given, bool(native), usual, condition, from_float, trimmed
    )


def _native(spec: Column, name: Raw, type_: str, settings: InputSettings) -> str | None:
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
