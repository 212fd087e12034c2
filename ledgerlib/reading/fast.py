"""The fast reader: one pass at most, on the bet that every value is typed or plainly spelt."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace

import duckdb

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.sql import Raw, literal, selected
from ledgerlib.reading.fields import Field, beside_texts
from ledgerlib.reading.formats import ParquetScan, staging_name
from ledgerlib.reading.parts import Part, Rows, column_key, listed, with_nth
from ledgerlib.reading.spellings import Proved, Typed, has_points, sql

_MOST_PLACES = 9
_LOST_BET = "not plain"


def read(
    db: Database,
    rows: Rows,
    fields: Sequence[Field],
    parts: Sequence[Part],
    settings: InputSettings,
    earlier: Proved,
    only_whole: bool = False,
) -> Typed | None:
    """A relation of the values, with `which` and `nth`. None at the first value that is odd."""
    given = selected({field.column: field.given for field in fields} | {"which": rows.which})
    if isinstance(parts[0].scan, ParquetScan) and _needs_no_parsing(db, fields, parts):
        values = selected({field.column: field.plain for field in fields})
        texts = f"(select {given}, file_row_number as nth from {rows.relation})"
        return Typed(db.view(staging_name(), f"select {values}, which, nth from {texts}"))
    texts = f"(select {given} from {rows.relation})"
    by_point = has_points(parts[0].separator, earlier) and settings.decimal_mark != ","
    for places, bet in _bets(db, fields, texts) if by_point and not only_whole else [(0, fields)]:
        with db.in_any_order() if rows.by_file else nullcontext():
            table = _table_if_plain(db, bet, texts)
        if table:
            # A point before three digits may group thousands.
            return Typed(with_nth(db, table, len(parts)), Proved([] if places in (0, 3) else ["."]))
    return None


def _needs_no_parsing(db: Database, fields: Sequence[Field], parts: Sequence[Part]) -> bool:
    """Whether Parquet files are typed, and their footers promise every value needed."""
    needed = {column_key(field.header) for field in fields if not field.spec.blank}
    if not all(field.typed for field in fields) or not all(
        part.partition.get(name, True) for part in parts for name in needed
    ):
        return False
    names = {name for part in parts for name in part.headers if column_key(name) in needed}
    return not db.value(f"""select count(*) from parquet_metadata({listed([p.file for p in parts])})
        where path_in_schema in ({literal(names)})
            and (stats_null_count is distinct from 0 or stats_min_value = '')""")


def _bets(
    db: Database, fields: Sequence[Field], texts: str
) -> Iterator[tuple[int, Sequence[Field]]]:
    """The fields with whole amounts, then with the decimal places that the first rows have.

    Each comes with the most places that those rows are written with.
    """
    yield 0, fields
    if amounts := [field for field in fields if field.spec.type == "amount" and not field.typed]:
        names = Raw(", ".join(field.name for field in amounts))
        [(needed, written)] = db.rows(sql("first_scales", texts=names, rows=Raw(texts)))
        scales = {needed, written} - {None}
        for scale in sorted(scale for scale in scales if scale <= _MOST_PLACES):
            yield (
                written,
                [_at_scale(field, scale) if field in amounts else field for field in fields],
            )


def _at_scale(field: Field, scale: int) -> Field:
    fits = rf"regexp_full_match({field.text}, '-?\d{{1,{18 - scale}}}(\.\d{{0,{scale}}}0*)?')"
    type_ = f"decimal(18,{scale})" if scale else "bigint"
    odd = f"not coalesce({fits}, {literal(field.spec.blank)})"
    return replace(field, plain=f"try_cast({field.name} as {type_})", odd=odd)


def _table_if_plain(db: Database, fields: Sequence[Field], texts: str) -> Raw | None:
    odd = " or ".join(field.odd for field in fields)
    query = f"""select {", ".join(field.name for field in fields)},
            case when {odd} then error('{_LOST_BET}') else cast(which as integer) end as which
        from (select {beside_texts(fields)}, which from {texts})"""
    try:
        return db.table(staging_name(), query)
    except duckdb.InvalidInputException as error:
        if not str(error).endswith(_LOST_BET):
            raise
        return None
