"""What the screens could not clear, as relations for the exact checks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ledgerlib.arrays import Array, Columns
from ledgerlib.checks.screen.scan import group_hashes
from ledgerlib.database import Database
from ledgerlib.exact import decimal_places
from ledgerlib.sql import Raw, literal

if TYPE_CHECKING:
    from ledgerlib.checks.scope import Scope

_MOST_LISTED = 2_000  # more values than this go in a table, not in the query


@dataclass
class Suspects:
    scope: Scope
    hashes: Columns  # of each group's suspects; for "twin", the high half of a holding's
    seqs: Array  # of every row that some check needs
    telling: Columns
    examined: Mapping[str, int]
    states_world: bool

    def rows(self, group: str) -> Raw:
        """The rows of the suspect groups. Those of a "holding" are only the telling ones."""
        db, name, hashes = self.scope.db, f"suspect_{group}", group_hashes(self.scope)
        if self.seqs is not None:
            # One fetch for all the checks, since each reads whole row groups for a few rows.
            chosen = _member(db, "seq", "suspect_seqs", self.seqs)
            db.table("suspect_rows", f"select * from recorded_legs where {chosen}")
            self.seqs = None
        if group == "holding":
            _put(db, "telling", self.telling)
            type_ = self.scope.amount_type
            unit = literal(Decimal(1).scaleb(-decimal_places(type_)))
            db.view(
                name,
                f"""select suspect_rows.*, cast(skipped * {unit} as {type_}) as skipped,
                cast(skipped_held * {unit} as {type_}) as skipped_held
                from suspect_rows join telling on key = {hashes[group]} and telling.seq = suspect_rows.seq""",
            )
            return Raw(name)
        value = f"({hashes['holding']} >> 32)" if group == "twin" else hashes[group]
        chosen = _member(db, value, f"{name}_hashes", self.hashes[group])
        db.view(name, f"select * from suspect_rows where {chosen}")
        return Raw(name)

    def statements(self) -> Raw:
        holding = group_hashes(self.scope)["holding"]
        chosen = _member(self.scope.db, holding, "suspect_holdings", self.hashes["holding"])
        return Raw(f"(select * from statements where {chosen}) as statements")


def _member(db: Database, value: str, table: str, values: Array) -> str:
    """A condition that `value` is one of `values`. A short list lets the scan skip row groups."""
    if len(values) > _MOST_LISTED:
        _put(db, table, {"value": values})
        return f"{value} in (select value from {table})"
    type_ = "ubigint" if values.dtype == np.uint64 else "bigint"
    listed = ", ".join(f"'{each}'::{type_}" for each in values.tolist())
    return f"{value} in ({listed})" if listed else "false"


def _put(db: Database, table: str, columns: Columns) -> None:
    # From the buffers, since Arrow's own conversion imports pandas.
    arrays = [
        pa.Array.from_buffers(pa.from_numpy_dtype(v.dtype), len(v), [None, pa.py_buffer(v)])
        for v in columns.values()
    ]
    db.connection.register("arrays", pa.Table.from_arrays(arrays, list(columns)))
    db.table(table, "select * from arrays")
    db.connection.unregister("arrays")
