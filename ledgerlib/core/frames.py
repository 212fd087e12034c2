"""Results as frames, without the floats that pandas would put in."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError


def frame(rows: Iterable[Sequence[Any]], columns: str) -> pd.DataFrame:
    """Rows worked out in Python. No amount becomes a float, even beside a missing one."""
    table = pd.DataFrame(list(rows), columns=columns.split(), dtype=object)
    if "time" in table:
        table["time"] = pd.to_datetime(table["time"], utc=True)
    return table.apply(lambda c: c if c.hasnans else c.infer_objects()) if len(table) else table


def exact_frame(table: pa.Table) -> pd.DataFrame:
    """Whole amounts become int64 or, past 64 bits, Python ints; the rest become Decimals."""
    frame = pd.DataFrame({at: _series(column) for at, column in enumerate(table.columns)})
    return frame.set_axis(table.column_names, axis="columns")


def _series(column: pa.ChunkedArray) -> "pd.Series":
    if pa.types.is_decimal(column.type):
        largest = pc.max(pc.abs(column)).as_py() or 0
        if int(largest) >= 10 ** (38 - column.type.scale):
            raise InputError(TOO_MANY_DIGITS)
        if column.type.scale == 0 and largest < 2**63:
            column = column.cast(pa.int64())
        elif column.type.scale == 0:
            whole = [None if amount is None else int(amount) for amount in column.to_pylist()]
            return pd.Series(whole, dtype=object)
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", "UTC"), safe=False)
    nullable = pa.types.is_integer(column.type) and column.null_count
    series: pd.Series = column.to_pandas(
        types_mapper=(lambda _: pd.Int64Dtype()) if nullable else None
    )
    return series
