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
from ledgerlib.sql import Queries, Raw

if TYPE_CHECKING:
    from ledgerlib.checks.scope import Scope

sql = Queries(__file__)

_MOST_LISTED = 2_000  # more values than this go in a table, not in the query
_MOST_JOINED = 2_000_000


@dataclass
class Suspects:
    hashes: Columns  # of each group's suspects
    seqs: Array  # of the suspect entries' and refs' rows, and of the telling ones
    twin_seqs: Array  # of all the rows of each holding that may have a twin
    telling: Columns
    examined: Mapping[str, int]
    states_world: bool
    _is_fetched: bool = False

    def rows(self, scope: Scope, group: str) -> Raw:
        """The rows of the suspect groups. Those of a "holding" are only the telling ones."""
        db, name, hashes = scope.db, f"suspect_{group}", group_hashes(scope)
        if group == "holding":
            _put(db, "telling", self.telling)
            type_ = Raw(scope.amount_type)
            unit = Decimal(1).scaleb(-decimal_places(type_))
            values = {"rows": self._fetched(scope), "holding": Raw(hashes[group])}
            db.view(name, sql("telling_rows", unit=unit, amount=type_, **values))
        elif group == "twin":  # a view, since these may be many and few columns are read
            chosen = _member(db, "seq", "twin_seqs", self.twin_seqs)
            db.view(name, f"select * from recorded_legs where {chosen}")
        else:
            chosen = _member(db, hashes[group], f"{name}_hashes", self.hashes[group])
            db.view(name, f"select * from {self._fetched(scope)} where {chosen}")
        return Raw(name)

    def statements(self, scope: Scope) -> Raw:
        holding = group_hashes(scope)["holding"]
        chosen = _member(scope.db, holding, "suspect_holdings", self.hashes["holding"])
        return Raw(f"(select * from statements where {chosen}) as statements")

    def _fetched(self, scope: Scope) -> Raw:
        """One fetch for all the checks, since each reads whole row groups for a few rows."""
        if not self._is_fetched:
            chosen = _member(scope.db, "seq", "suspect_seqs", self.seqs)
            scope.db.table("suspect_rows", f"select * from recorded_legs where {chosen}")
            self._is_fetched = True
        return Raw("suspect_rows")


def _member(db: Database, value: str, table: str, values: Array) -> str:
    """A condition that `value` is one of `values`. A short list lets the scan skip row groups."""
    if len(values) > _MOST_LISTED:
        _put(db, table, {"value": values})
        joined = f"{value} in (select value from {table})"
        # With a very long list DuckDB would index the journal instead, unless this is no join.
        return f"({joined}) is true" if len(values) > _MOST_JOINED else joined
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
