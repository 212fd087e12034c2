"""Text to numbers and times, however people spell them. What reads two ways is never guessed."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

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
_OTHER = {".": ",", ",": "."}


ROUNDED = (
    "has lost digits, in a spreadsheet or as a floating-point number. "
    "Export the column as text, with every digit"
)
_TOO_FINE = "has more than 38 digits, the most that can be kept exactly. Export it rounded"
_WHICH_MARK = (
    "may have thousands or decimals. Say which mark this file puts before decimals: "
    '[input] decimal_mark = "." or ","'
)
_WHICH_FIRST = (
    "may have the day first or the month first. Give its order in a config, such as "
    '[input] time_format = "%d/%m/%Y" or "%m/%d/%Y"'
)
_NO_TIME = (
    "is not a time that can be read without help. Give its form in a config, such as [input] "
    'time_format = "%d/%m/%y %H:%M", or "seconds", "milliseconds" or "spreadsheet" for a count'
)
_NO_PLAIN_TIME = (
    "is not a time that Spark can read: ISO text or a count since 1970, with no need of the "
    "[input] settings. Give the column its type first"
)


# What some values have shown of how their writer spells: any of the marks and the orders below.
Proved = frozenset[str]
MARKS, ORDERS = (".", ","), ("day first", "month first")


class Given(NamedTuple):
    """A relation of the fields' given values, with `which` part each row is in and its `nth`."""

    db: Database
    rows: Raw
    parts: Sequence[Part]
    settings: InputSettings
    earlier: Proved = frozenset()


class Parsed(NamedTuple):
    value: str  # SQL
    # Conditions, each with what is then wrong, or None if nothing is. The first that holds decides.
    faults: dict[str, str | None]
    proved: Proved = frozenset()


class Typed(NamedTuple):
    """Rows that have been read, and what their values proved."""

    query: str
    proved: Proved = frozenset()


def exact_type(db: Database, relation: str, texts: Sequence[str]) -> str:
    """The narrowest type that holds the numbers in these text columns to their last digit."""
    whole, scale, _ = _digits(db, relation, texts)
    if scale > 38:
        raise InputError(TOO_MANY_DIGITS.replace("A sum", "An amount"))
    return _narrowest(whole, scale)


def _digits(db: Database, relation: str, texts: Sequence[str]) -> tuple[Any, ...]:
    """The most digits before the point and after it, and a number that has the most after it."""
    return db.rows(sql("digits", texts=Raw(", ".join(texts)), rows=Raw(relation)))[0]


def _narrowest(whole: int, scale: int) -> str:
    if max(whole, 0) + scale <= 18:
        return f"decimal(18,{scale})" if scale else "bigint"
    return f"decimal(38,{scale})"


def numbers(given: Given, texts: Sequence[Raw]) -> list[Parsed]:
    """These columns as exact numbers of one type. `earlier` settles what they leave in doubt."""
    if not texts:
        return []
    mark, doubtful, proved = _decimal_mark(given, texts)
    whole, scale, finest = _digits(given.db, given.rows, [number(text, mark) for text in texts])
    type_ = _narrowest(whole, scale if scale <= 38 else 0)
    too_fine = literal(finest if scale > 38 else None)
    other_mark = f'is not a number where the decimal mark is "{mark}"; see [input] decimal_mark'

    def parsed(text: Raw) -> Parsed:
        value = f"try_cast({number(text, mark)} as {type_})"
        faults = {
            f"{text} = {literal(doubtful)}": _WHICH_MARK,
            sql("rounded", text=text): ROUNDED,
            f"lower({number(text, mark)}) = {too_fine}": _TOO_FINE,
            f"{value} is not null": None,
            f"{number(text, mark)} is not null": (
                "needs more than 38 digits, with the decimal places of the others"
            ),
            f"{number(text, _OTHER[mark])} is not null": other_mark,
            "true": "is not a number",
        }
        return Parsed(value, faults, proved)

    return list(map(parsed, texts))


def _decimal_mark(given: Given, texts: Sequence[Raw]) -> tuple[str, str | None, Proved]:
    """The mark, any number that leaves it in doubt, and what the numbers prove."""
    db, rows, parts, settings, earlier = given
    separator, setting = parts[0].separator, settings.decimal_mark
    if setting and separator:
        return setting, None, frozenset()
    patterns = {"point": _spelt("."), "comma": _spelt(",")}
    query = sql("marks", rows=rows, texts=Raw(", ".join(texts)), **patterns)
    point, comma, with_comma, with_point = db.rows(query)[0]
    if mark := "." if point else "," if comma else None:
        return mark, None, frozenset([mark])
    doubtful = with_comma or (None if has_points(separator, earlier) else with_point)
    if doubtful and (mark := setting or _only(MARKS, earlier)):
        return mark, None, frozenset()
    return ".", doubtful, frozenset()


def has_points(separator: str | None, earlier: Proved) -> bool:
    """Whether 1.234 is a fraction. Where the comma marks decimals, CSV has another separator."""
    return separator is None or (separator == "," and "," not in earlier)


def _only(choices: Sequence[str], proved: Proved) -> str | None:
    """The one choice that is proved. A writer that has used both settles nothing."""
    shown = proved.intersection(choices)
    return min(shown) if len(shown) == 1 else None


def number(text: str, mark: str) -> str:
    """SQL for a number as DuckDB spells it, and null where the text is none."""
    noise = f"^[-+{_MINUS}(]|[-)]$|[{_OTHER[mark]}{_SPACES}]"
    plain = r"-?\d+(\.\d+)?" if mark == "." else r"-?\d+"
    return sql("number", text=Raw(text), plain=plain, spelt=_spelt(mark), noise=noise)


def _spelt(mark: str) -> str:
    """A pattern for numbers with this decimal mark, grouped in thousands or as in India."""
    group = f"[{_OTHER[mark]}{_SPACES}]"
    whole = rf"\d+|[1-9]\d{{0,2}}({group}\d{{3}})+"
    if mark == ".":
        whole += rf"|[1-9]\d?(,\d\d)+{group}\d{{3}}"
    size = rf"(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d{{1,3}})?"
    return rf"[-+{_MINUS}]?{size}|{size}-|\({size}\)"


def times(
    db: Database,
    rows: Raw,
    text: Raw,
    settings: InputSettings,
    millis: bool,
    earlier: Proved = frozenset(),
) -> Parsed:
    """The column as times in UTC. With `millis`, any other count is of milliseconds."""
    doubtful, proved = None, Proved()
    if db.local:
        table, doubtful, proved = _each_time(db, rows, text, settings, earlier)
        ways = [f"(select {table}.time from {table} where {table}.text = {rows}.{text})"]
    else:  # only DuckDB has the functions for the other spellings
        ways = [] if settings.time_format else [_counted(f"try_cast({text} as decimal(38,6))")]
        if ways and settings.timezone == "UTC":
            ways.append(sql("instant", time=Raw(f"try_cast({text} as timestamptz)")))
    if millis:
        count = Raw(f"try_cast(regexp_extract({text}, '^\\d+$') as bigint)")
        ways.append(sql("from_millis", count=count))
    time = f"coalesce({', '.join([*ways, 'cast(null as timestamp)'])})"
    faults: dict[str, str | None] = {
        f"{text} = {literal(doubtful)}": _WHICH_FIRST,
        sql("rounded", text=text): ROUNDED,
        f"{time} is null": _NO_TIME if db.local else _NO_PLAIN_TIME,
    }
    return Parsed(time, faults, proved)


def _counted(number: str) -> Raw:
    return sql("from_count", number=Raw(number))


def _each_time(
    db: Database, rows: Raw, text: Raw, settings: InputSettings, earlier: Proved
) -> tuple[Raw, str | None, Proved]:
    """A table of each `text` and its `time` or null, any date in doubt, and what they prove."""
    format_, has_zone = settings.time_format, False
    by_setting = Raw("cast(null as timestamp)")
    if format_ == "spreadsheet":
        by_setting = sql("from_serial")
    elif format_ in TIME_UNITS:
        micros = 1_000_000 if format_ == "seconds" else 1000
        by_setting, has_zone = Raw(f"try(make_timestamp(cast(number * {micros} as bigint)))"), True
    elif format_:
        by_setting = Raw(f"try_strptime(text, {literal(format_)})")
        has_zone = "%z" in format_.lower()
    try:
        readings = db.table(
            staging_name(), sql("readings", rows=rows, text=text, by_setting=by_setting)
        )
    except duckdb.InvalidInputException as error:
        reason = str(error).splitlines()[0].split(": ")[-1]
        raise InputError(f"[input] time_format is {format_!r}. {reason}.") from None
    *shown, doubtful = db.rows(sql("day_or_month", readings=readings))[0]
    proved = frozenset(compress(ORDERS, shown))
    order = _only(ORDERS, proved or earlier)
    if format_ and "%d" in format_ and "%m" in format_:
        order = "day first" if format_.index("%d") < format_.index("%m") else "month first"
    query = sql(
        "times",
        readings=readings,
        zone=settings.timezone,
        local=Raw("null" if has_zone else "given"),
        absolute=sql("instant", time=Raw("given") if has_zone else sql("with_named_zone")),
        ordered=Raw("month_first" if order == "month first" else "day_first"),
        counted=_counted("number"),
    )
    return db.table(staging_name(), query), None if order else doubtful, proved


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
