"""Rows worked out in Python, as frames."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd


def frame(rows: Iterable[Sequence[Any]], columns: str) -> pd.DataFrame:
    """A frame in which no amount becomes a float, even beside a missing one."""
    table = pd.DataFrame(list(rows), columns=columns.split(), dtype=object)
    if "time" in table:
        table["time"] = pd.to_datetime(table["time"], utc=True)
    return table.apply(lambda c: c if c.hasnans else c.infer_objects()) if len(table) else table
