"""Rows that came back changed in a later export."""

from dataclasses import replace

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, identifier, literal
from ledgerlib.reading.schema import Table
from ledgerlib.sources.overlap import Log, key
from ledgerlib.sources.system import Probe

sql = Queries(__file__)


def less(db: Database, log: Log, reissued: str | None) -> Log:
    """The log without the later versions that are really new rows, under keys that were freed."""
    if not log.later or not reissued:
        return log
    later = db.workspace().view("changed", sql("less", later=log.later, reissued=Raw(reissued)))
    return replace(log, later=later, changed=db.value(f"select count(*) from {later}"))


def overlaps(table: Table, log: Log) -> Probe:
    """Compare each later version with the version that was kept."""
    changes = ", ".join(
        sql("change", column=identifier(column), header=table.header(column))
        for column in table.columns
    )
    values = {"kept": log.rows, "later": log.later, "key": key(table), "name": row_name(table)}
    return Probe(sql("rewritten", changes=Raw(changes), log=table.name, **values), log.compared)


def row_name(table: Table) -> Raw:
    """SQL for what a row is called: `sequence 1347`."""
    pieces = (
        f"{literal(table.header(column) + ' ')} || cast({identifier(column)} as varchar)"
        for column in table.key
    )
    return Raw(" || ', ' || ".join(pieces))
