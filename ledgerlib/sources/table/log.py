"""One log's rows under our own names, in order, each with a ref and a signed amount."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources.system import Export
from ledgerlib.sources.table import columns, order
from ledgerlib.sources.table.mapping import JOURNAL, of_log

sql = Queries(__file__)


class Log(NamedTuple):
    rows: Raw
    shape: str  # the query that makes legs of them
    given: Collection[str]  # those of our columns that it has
    named: Raw
    order: order.Order
    lacks_kinds: bool
    notes: Sequence[str]

    @property
    def by_ref(self) -> bool:
        """Whether its refs make its entries."""
        return "ref" in self.given and "entry" not in self.given


def log_of(export: Export, at: int, kept: Sequence[str]) -> Log:
    db, config, table = export.db.workspace(), export.config, export.tables[of_log(JOURNAL, at)]
    settings, given = config.all_logs[at], table.columns
    is_transfers, one_sided = "from" in given, settings.one_sided
    shape = "transfers" if is_transfers else "one_sided" if one_sided else "legs"
    notes = []
    if typed_in := export.typed_in.get(table.name):
        notes = columns.look_for_slips(db, config, table, typed_in)
    named = db.view("table_named", columns.named(config, table, settings.asset, kept))
    ordered = order.decide(db, table, named)
    signed = sql("signed_transfer" if is_transfers else "signed_delta", one_sided=one_sided)
    prefix = f"log{at + 1}-row-" if at else "row-"
    # DuckDB works on a plain column of few values once for each value, rather than for each row.
    lacks_kinds = bool(db.rows(f"select 1 from {named} where kind is null limit 1"))
    otherwise = sql("kind_by_sign") if shape == "one_sided" else None
    kind = sql("kind_or_prefix", otherwise=otherwise) if lacks_kinds else Raw("kind")
    query = sql("rows", rows=Raw(ordered.rows), signed=signed, prefix=prefix, kind=kind)
    notes += filter(None, [ordered.note])
    if "time" not in given and len(config.all_logs) > 1:
        notes.append(
            f"The log {', '.join(table.files)} has no times, so it is replayed whole: first if the "
            "config lists it before those that have, and otherwise last."
        )
    return Log(db.view("table_rows", query), shape, given, named, ordered, lacks_kinds, notes)
