"""The columns of a Spark frame as a table's, with no value rounded, guessed or dropped.

Text must have its plainest spelling. What people do to a spreadsheet does not reach a lakehouse.
"""

from collections.abc import Sequence

from pyspark.sql import Column as Value
from pyspark.sql import DataFrame
from pyspark.sql import functions as fn

from ledgerlib.core.config import InputSettings
from ledgerlib.core.errors import InputError
from ledgerlib.reading.parts import fold
from ledgerlib.reading.schema import Column, Table
from ledgerlib.reading.typed import Numbered

_WHOLE = ("tinyint", "smallint", "int", "bigint")
_EXACT_BELOW = {"float": 2**24, "double": 2**53}
_NUMBER = r"^[+-]?(?=\.?\d)0*(\d*)(?:\.(\d*?)0*)?(?:[eE](-?\d{1,3}))?$"
_ABSENT = {"amount": "int", "integer": "bigint", "time": "timestamp", "millis": "timestamp"}
_WANTED = {"text": "id", "integer": "whole number", "time": "ISO time", "millis": "time"}
_YEAR_1900 = -2_208_988_800_000_000


def named(column: str) -> Value:
    return fn.col("`" + column.replace("`", "``") + "`")


def described(frame: DataFrame) -> dict[str, tuple[str, str]]:
    """The frame's columns as a `Part` lists them."""
    return {fold(name): (name, type_) for name, type_ in frame.dtypes}


def typed_frame(
    rows: DataFrame, table: Table, parts: Sequence[Numbered], settings: InputSettings
) -> DataFrame:
    """`rows` has the parts' own columns, `_which` and `_index`. A bad value is refused by row."""
    first, found = parts[0].part, described(rows)
    values, faults = {}, []
    for column, spec in table.columns.items():
        header = fold(table.header(column))
        if header not in first.columns:
            values[column] = fn.lit(None).cast(_ABSENT.get(spec.type, "string"))
            continue
        if list(map(fold, first.headers)).count(header) > 1:
            raise InputError(f"{first.label} has more than one column {header!r}. Rename one.")
        name, type_ = found[header]
        if _needs_settings(spec, type_, settings):
            raise InputError(
                f"{first.label}, column {name}: Spark does not parse by the [input] settings. "
                "Give the column its type first."
            )
        values[column] = _value(rows, spec, named(name), type_, settings.timezone)
        faults.append(_fault(column, spec, named(name), type_, values[column]))
    faulty = rows.select("_which", "_index", fn.coalesce(*faults).alias("fault")).dropna()
    for which, index, (column, text) in faulty.orderBy("_which", "_index").take(1):
        wanted = _WANTED.get(table.columns[column].type, "number")
        cause = f"{text[:60]!r} is not a plain, exact {wanted}" if text else "it is empty"
        place = f"{parts[which].part.label}, row {index + 1}, column {table.header(column)}"
        raise InputError(f"{place}: {cause}.")
    values |= {
        "part": _pick([each.number for each in parts]),
        "file": _pick([each.part.label for each in parts]),
        "export": _pick([each.export for each in parts]),
        "row": fn.col("_index") + 1,
    }
    return rows.select(*(value.alias(name) for name, value in values.items()))


def _pick(values: Sequence[int | str]) -> Value:
    return fn.lit(values[0]) if len(set(values)) == 1 else fn.lit(values)[fn.col("_which")]


def _needs_settings(spec: Column, type_: str, settings: InputSettings) -> bool:
    if spec.type in ("time", "millis") and not type_.startswith(("timestamp", "date")):
        zoned = type_ == "string" and settings.timezone != "UTC"
        return zoned or settings.time_format is not None
    return (spec.type, type_, settings.decimal_mark) == ("amount", "string", ",")


def _fault(column: str, spec: Column, given: Value, type_: str, value: Value) -> Value:
    """The column's name and what it holds, where that is bad. Otherwise null."""
    text = given.cast("string")
    bad = value.isNull()
    if spec.blank:
        unset = text.isin("", "NaN", "-infinity") | text.startswith("0001-01-0")
        bad &= ~unset & fn.lit(not type_.startswith(("timestamp", "date")))
    elif spec.type == "text":
        bad |= value == ""
    return fn.when(bad, fn.array(fn.lit(column), text))


def _value(rows: DataFrame, spec: Column, given: Value, type_: str, zone: str) -> Value:
    """The column in its type, and null where it has none."""
    text = given.cast("string")
    if type_ in _EXACT_BELOW:
        whole = given.try_cast("bigint")
        text = fn.when(given == whole, whole.cast("string")).otherwise(text)
        text = fn.when(fn.abs(given) < _EXACT_BELOW[type_], text)
    if spec.type == "text":
        return text
    if type_.startswith(("timestamp", "date")) and spec.type in ("time", "millis", "order"):
        time = given.cast("timestamp")
        return _if_set(fn.to_utc_timestamp(time, zone) if type_ == "timestamp_ntz" else time)
    if spec.type in ("time", "millis"):
        return _if_set(_time(text, spec))
    if type_ in _WHOLE:
        return given.cast("bigint")
    if spec.type == "amount" and type_.startswith("decimal"):
        return given
    return _number(rows, text, spec)


def _number(rows: DataFrame, text: Value, spec: Column) -> Value:
    """The number in the narrowest type that holds all the column to its last digit."""
    is_number = text.rlike(_NUMBER)
    whole, fraction, power = (fn.regexp_extract(text, _NUMBER, group) for group in (1, 2, 3))
    shift = fn.coalesce(power.try_cast("int"), fn.lit(0))
    places = fn.length(fraction) - shift
    digits, scale, numbers, times = rows.agg(
        fn.max(fn.length(whole) + shift),
        fn.max(places),
        fn.avg(is_number.cast("int")),
        fn.avg(text.like("____-__-__%").cast("int")),
    ).collect()[0]
    if spec.type == "order" and (numbers or 0) <= 0.7:
        return _time(text, spec) if (times or 0) > 0.7 else text
    scale = 0 if spec.type == "integer" else min(max(scale or 0, 0), 38)
    precision = 18 if max(digits or 0, 0) + scale <= 18 else 38
    number = fn.when(is_number & (places <= scale), text.try_cast(f"decimal({precision},{scale})"))
    is_bigint = (precision, scale) == (18, 0) or spec.type == "integer"
    return number.try_cast("bigint") if is_bigint else number


def _time(text: Value, spec: Column) -> Value:
    """ISO text, or a count in whichever unit puts it between 1998 and 2099."""
    count = text.try_cast("decimal(26,6)")
    micros = fn.when(count.between(9 * 10**17, 41 * 10**17), fn.floor(count / 1000))
    for unit in (10**6, 10**3, 1):
        in_range = count.between(9 * 10**14 // unit, 41 * 10**14 // unit)
        micros = micros.when(in_range, count * unit)
    if spec.type == "millis":
        micros = micros.when(count.between(0, 10**14 - 1), count * 1000)
    written = fn.when(text.like("____-__-__%"), text.try_cast("timestamp"))
    return fn.coalesce(written, fn.timestamp_micros(micros.cast("bigint")))


def _if_set(time: Value) -> Value:
    """Year 1 is how drivers write a time that was never set."""
    return fn.when(fn.unix_micros(time) > _YEAR_1900, time)
