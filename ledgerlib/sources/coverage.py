"""Stretches of a log that lie between two of its files, as when a night is never sent."""

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, identifier
from ledgerlib.reading.schema import Table
from ledgerlib.sources.source import Source
from ledgerlib.sources.system import Probe

sql = Queries(__file__)


def probes(source: Source) -> list[Probe]:
    return [_holes(source, log, log.time) for log in source.in_parts if log.time]


def _holes(source: Source, log: Table, time: str) -> Probe:
    number = numbering(source.db, log, log.name) or Raw("cast(null as bigint)")
    values = {"number": number, "time": identifier(time)}
    files = source.summaries.by_part(lambda rows: sql("files", rows=rows, **values), Raw(log.name))
    return Probe(sql("holes", files=files, rows=Raw(log.name), log=log.name, **values), 1)


def numbering(db: Database, table: Table, rows: str) -> Raw | None:
    """The column, if any, whose whole numbers a log's rows are found by."""
    numbered = table.key and db.columns(rows)[table.key[0]] == "bigint"
    return identifier(table.key[0]) if numbered else None
