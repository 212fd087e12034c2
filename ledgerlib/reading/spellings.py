"""Text to numbers and times, however people spell them. What reads two ways is never guessed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import duckdb

from ledgerlib.core.config import TIME_UNITS, InputSettings
from ledgerlib.core.database import TOO_MANY_BETWEEN_THEM, Database
from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError
from ledgerlib.core.sql import Queries, Raw, identifier, literal
from ledgerlib.reading.formats import staging_name
from ledgerlib.reading.parts import Part

sql = Queries(__file__)

_SPACES = r"\pZ'’"  # noqa: RUF001
_MINUS = "\N{MINUS SIGN}"


class Ambiguous(Exception):
    """A text that reads two ways, and what to do about it."""

    def __init__(self, text: str, advice: str) -> None:
        self.text, self.advice = text, advice


def exact_type(db: Database, relation: str, texts: Sequence[str]) -> str:
    """The narrowest type that holds the numbers in these text columns to their last digit."""
    whole, scale = db.rows(sql("digits", texts=Raw(", ".join(texts)), rows=Raw(relation)))[0]
    if scale > 38:
        raise InputError(TOO_MANY_DIGITS.replace("A sum", "An amount"))
    if max(whole, 0) + scale <= 18:
        return f"decimal(18,{scale})" if scale else "bigint"
    return f"decimal(38,{scale})"


def decimal_mark(
    db: Database, rows: str, texts: Sequence[str], part: Part, setting: str | None
) -> str:
    """The mark that the numbers in these columns use, by the setting or by what they show."""
    if setting and part.separator:
        return setting
    patterns = {"point": _spelt("."), "comma": _spelt(",")}
    query = sql("marks", rows=Raw(rows), texts=Raw(", ".join(texts)), **patterns)
    point, comma, with_comma, with_point = db.rows(query)[0]
    if point or comma:
        return "." if point else ","
    # Where the comma marks decimals, CSV has some other separator.
    doubtful = with_comma or (with_point if part.separator not in (None, ",") else None)
    if doubtful and not setting:
        raise Ambiguous(
            doubtful,
            "may have thousands or decimals. Say which mark this file puts before decimals: "
            '[input] decimal_mark = "." or ","',
        )
    return setting if setting and doubtful else "."


def number(text: str, mark: str) -> str:
    """SQL for a number as DuckDB spells it, and null where the text is none."""
    other = "," if mark == "." else "."
    noise = f"^[-+{_MINUS}(]|[-)]$|[{other}{_SPACES}]"
    plain = r"-?\d+(\.\d+)?" if mark == "." else r"-?\d+"
    return sql("number", text=Raw(text), plain=plain, spelt=_spelt(mark), noise=noise)


def _spelt(mark: str) -> str:
    """A pattern for numbers with this decimal mark, grouped in thousands or as in India."""
    group = f"[{',' if mark == '.' else '.'}{_SPACES}]"
    whole = rf"\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?(,\d\d)+{group}\d{{3}}"
    whole = whole if mark == "." else whole.rsplit("|", 1)[0]
    size = rf"(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d{{1,3}})?"
    return rf"[-+{_MINUS}]?{size}|{size}-|\({size}\)"


def times(db: Database, rows: str, text: str, settings: InputSettings) -> str:
    """A table of each `text` in a column with its `time` in UTC, which is null where it is bad."""
    name, format_ = Raw(staging_name()), settings.time_format
    has_zone = format_ is not None and (format_ in TIME_UNITS or "%z" in format_.lower())
    by_setting = f"try_strptime(text, {literal(format_)})" if format_ else "cast(null as timestamp)"
    if format_ == "spreadsheet":
        has_zone = False
        by_setting = "try(timestamp '1899-12-30' + to_seconds(round(serial * 86400, 3)))"
        by_setting = by_setting.replace("serial", "cast(replace(text, ',', '.') as double)")
    elif format_ in TIME_UNITS:
        micros = 1_000_000 if format_ == "seconds" else 1000
        by_setting = f"try(make_timestamp(cast(number * {micros} as bigint)))"
    try:
        db.table(name, sql("readings", rows=Raw(rows), text=Raw(text), by_setting=Raw(by_setting)))
    except duckdb.InvalidInputException as error:
        reason = str(error).splitlines()[0].split(": ")[-1]
        raise InputError(f"[input] time_format is {format_!r}. {reason}.") from None
    day_first, month_first, doubtful = db.rows(sql("day_or_month", readings=name))[0]
    if format_ and "%d" in format_ and "%m" in format_:
        day_first = format_.index("%d") < format_.index("%m")
        month_first = not day_first
    if doubtful and bool(day_first) == bool(month_first):
        raise Ambiguous(
            doubtful,
            "may have the day first or the month first. Give its order in a config, such as "
            '[input] time_format = "%d/%m/%Y" or "%m/%d/%Y"',
        )
    iso = "case when text like '____-__-__ %:% %/%' then try(cast(text as timestamptz)) end"
    values = {
        "local": "null" if has_zone else "given",
        "absolute": sql("instant", time=Raw("given" if has_zone else iso)),
        "ordered": "month_first" if month_first and not day_first else "day_first",
        "counted": sql("from_count"),
    }
    raw = {key: Raw(value) for key, value in values.items()}
    db.table(name, sql("times", readings=name, zone=settings.timezone, **raw))
    return name


def put_exactly(
    db: Database, name: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]
) -> Raw:
    """Like `db.put`; columns of the type "amount" get one exact type that fits them all."""
    amounts = [identifier(column) for column, type_ in columns.items() if type_ == "amount"]
    as_text = {c: "varchar" if type_ == "amount" else type_ for c, type_ in columns.items()}
    texts = db.put(name, as_text, rows)
    type_ = exact_type(db, texts, amounts)
    casts = ", ".join(f"cast({column} as {type_}) as {column}" for column in amounts)
    try:
        return db.table(name, f"select * replace ({casts}) from {texts}")
    except duckdb.ConversionException:
        raise InputError(TOO_MANY_BETWEEN_THEM) from None
