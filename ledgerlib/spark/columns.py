"""The columns of a Spark frame as a table's, with no value rounded, guessed or dropped."""

from collections.abc import Sequence

from pyspark.sql import Column as Value
from pyspark.sql import DataFrame
from pyspark.sql import functions as fn

from ledgerlib.config import InputSettings
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.parts import fold
from ledgerlib.sources.reading.schema import Column, Table
from ledgerlib.sources.reading.typed import Numbered

_WHOLE = ("tinyint", "smallint", "int", "bigint")
_NUMBER = r"^[+-]?(?=\.?\d)0*(\d*)(?:\.(\d*?)0*)?(?:[eE]([+-]?\d{1,3}))?$"
_ABSENT = {"amount": "int", "integer": "bigint", "time": "timestamp", "millis": "timestamp"}


def named(column: str) -> Value:
    return fn.col("`" + column.replace("`", "``") + "`")


def described(frame: DataFrame) -> dict[str, tuple[str, str]]:
    """The frame's columns as a `Part` lists them."""
    return {fold(name): (name, type_) for name, type_ in frame.dtypes}


def typed_frame(
    rows: DataFrame, table: Table, parts: Sequence[Numbered], settings: InputSettings
) -> DataFrame:
    """`rows` has the parts' own columns, `_which` and `_index`. A bad value is refused by its row."""

    def pick(values: Sequence[int | str]) -> Value:
        return fn.lit(values[0]) if len(set(values)) == 1 else fn.lit(values)[fn.col("_which")]

    found = described(rows)
    values, faults = {}, []
    for column, spec in table.columns.items():
        header = table.header(column)
        if fold(header) not in parts[0].part.columns:
            values[column] = fn.lit(None).cast(_ABSENT.get(spec.type, "string"))
            continue
        name, type_ = found[fold(header)]
        given = named(name)
        values[column] = _value(rows, spec, given, type_, settings)
        text = given.cast("string")
        unset = (
            text.isin("", "-infinity") | text.startswith("0001-01-0")
            if spec.blank
            else fn.lit(False)
        )
        bad = values[column].isNull() & (~unset if spec.blank else fn.lit(True))
        faults.append(fn.when(bad, fn.array(fn.lit(column), text)))
    faulty = rows.select("_which", "_index", fn.coalesce(*faults).alias("fault")).dropna()
    for which, index, (column, text) in faulty.orderBy("_which", "_index").take(1):
        kind = table.columns[column].type
        cause = f"{text[:60]!r} is not a valid {kind}" if text else "is empty"
        place = f"{parts[which].part.label}, row {index + 1}, column {table.header(column)}"
        raise InputError(f"{place}: {cause}.")
    values |= {
        "part": pick([each.number for each in parts]),
        "file": pick([each.part.label for each in parts]),
        "export": pick([each.export for each in parts]),
        "row": fn.col("_index") + 1,
    }
    return rows.select(*(value.alias(name) for name, value in values.items()))


def _value(
    rows: DataFrame, spec: Column, given: Value, type_: str, settings: InputSettings
) -> Value:
    """The column in its type, and null where it has none."""
    text = fn.trim(given.cast("string"))
    dated = type_.startswith(("timestamp", "date"))
    if spec.type == "text":
        # An id that went through a float has lost digits.
        return fn.lit(None).cast("string") if type_ in ("float", "double") else given.cast("string")
    if spec.type in ("time", "millis") or (spec.type == "order" and dated):
        return _time(spec, given, type_, settings)
    if type_ in _WHOLE:
        return given.cast("bigint")
    if spec.type == "amount" and type_.startswith("decimal"):
        return given
    is_number = text.rlike(_NUMBER)
    whole, fraction, power = (fn.regexp_extract(text, _NUMBER, group) for group in (1, 2, 3))
    shift = fn.coalesce(power.try_cast("int"), fn.lit(0))
    digits, scale, numbers = rows.agg(
        fn.max(fn.length(whole) + shift),
        fn.max(fn.length(fraction) - shift),
        fn.bool_and(is_number),
    ).collect()[0]
    digits, scale = max(digits or 0, 0), max(scale or 0, 0)
    if spec.type == "order" and not numbers:
        return given.cast("string")
    if spec.type == "integer":
        is_number, scale = is_number & (fn.length(fraction) <= shift), 0
    precision = 18 if digits + scale <= 18 else 38
    fits = is_number & (fn.length(fraction) - shift <= 38)
    number = fn.when(fits, text.try_cast(f"decimal({precision},{min(scale, 38)})"))
    return number.cast("bigint") if (precision, scale) == (18, 0) else number


def _time(spec: Column, given: Value, type_: str, settings: InputSettings) -> Value:
    if type_ == "timestamp":
        time = given
    elif type_.startswith(("timestamp", "date")):
        time = fn.to_utc_timestamp(given.cast("timestamp"), settings.timezone)
    else:
        text = fn.trim(given.cast("string"))
        number = text.try_cast("decimal(26,6)")
        in_seconds = (number < 10**11) & fn.lit(spec.type != "millis" or type_ not in _WHOLE)
        micros = (
            fn.when(in_seconds, number * 1_000_000)
            .when(number < 10**14, number * 1000)
            .when(number < 10**17, number)
            .otherwise(fn.floor(number / 1000))
        )
        written = fn.when(text.like("____-__-__%"), text.try_cast("timestamp"))
        has_offset = text.rlike(r":\d\d.*[-+A-Za-z]")
        written = fn.when(has_offset, written).otherwise(
            fn.to_utc_timestamp(written, settings.timezone)
        )
        time = fn.coalesce(written, fn.timestamp_micros(micros.try_cast("bigint")))
    # Year 1 is how drivers write a time that was never set.
    return fn.when(fn.unix_micros(time) > -60_000_000_000_000_000, time)
