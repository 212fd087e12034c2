"""Stretches of a log that lie between two of its files, as when a night is never sent."""

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, identifier
from ledgerlib.reading.schema import Table
from ledgerlib.sources.system import Probe

sql = Queries(__file__)


def probes(db: Database, log: Table) -> list[Probe]:
    if log.role != "log" or not log.time:
        return []
    number = numbering(db, log, log.name) or Raw("cast(null as bigint)")
    rows = sql("rows", log=Raw(log.name), number=number, time=identifier(log.time))
    return [Probe(sql("holes", rows=rows, log=log.name), 1)]


def numbering(db: Database, table: Table, rows: str) -> Raw | None:
    """The column, if any, whose whole numbers a log's rows are found by."""
    numbered = table.key and db.columns(rows)[table.key[0]] == "bigint"
    return identifier(table.key[0]) if numbered else None
