"""What the screens could not clear, as relations for the exact checks."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa

from ledgerlib.checks.screen.scan import HOLDING, group_hashes
from ledgerlib.core.arrays import Array, Columns
from ledgerlib.core.database import Database
from ledgerlib.core.exact import decimal_places
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources.source import Source

sql = Queries(__file__)

_MOST_JOINED = 2_000_000


@dataclass(frozen=True)
class Suspects:
    hashes: Columns  # of each group's suspects
    seqs: Array  # of the suspect entries' and refs' rows, and of the relevant ones
    twin_seqs: Array  # of all the rows of each holding that may have a twin
    relevant: Columns
    examined: Mapping[str, int]
    states_world: bool

    def fetch(self, db: Database) -> Raw:
        """One fetch for all the checks, since each reads whole row groups for a few rows."""
        chosen = member(db, "seq", "suspect_seqs", self.seqs)
        return db.table("suspect_rows", f"select * from recorded_legs where {chosen}")

    def rows(self, db: Database, source: Source, group: str, fetched: Raw) -> Raw:
        """The rows of the suspect groups. Those of a "holding" are only the relevant ones."""
        name, hashes = f"suspect_{group}", group_hashes(source)
        if group == "holding":
            type_ = Raw(source.amount_type)
            unit = Decimal(1).scaleb(-decimal_places(type_))
            values = {"rows": fetched, "holding": Raw(hashes[group])}
            values["relevant"] = _put(db, "relevant", self.relevant)
            return db.view(name, sql("relevant_rows", unit=unit, amount=type_, **values))
        if group == "twin":  # from the journal, since these may be many and few columns are read
            chosen = member(db, "seq", "twin_seqs", self.twin_seqs)
            return db.view(name, f"select * from recorded_legs where {chosen}")
        chosen = member(db, hashes[group], f"{name}_hashes", self.hashes[group])
        return db.view(name, f"select * from {fetched} where {chosen}")

    def statements(self, db: Database) -> Raw:
        chosen = member(db, HOLDING, "suspect_holdings", self.hashes["holding"])
        return Raw(f"(select * from statements where {chosen}) as statements")


def member(db: Database, value: str, table: str, values: Array) -> str:
    """A condition that `value` is one of `values`."""
    if not len(values):
        return "false"
    joined = f"{value} in (select value from {_put(db, table, {'value': values})})"
    # With a very long list DuckDB would index the journal instead, unless this is no join.
    return f"({joined}) is true" if len(values) > _MOST_JOINED else joined


def _put(db: Database, table: str, columns: Columns) -> Raw:
    # From the buffers, since Arrow's own conversion imports pandas.
    arrays = [
        pa.Array.from_buffers(pa.from_numpy_dtype(v.dtype), len(v), [None, pa.py_buffer(v)])
        for v in columns.values()
    ]
    return db.put_arrow(table, pa.Table.from_arrays(arrays, list(columns)))
