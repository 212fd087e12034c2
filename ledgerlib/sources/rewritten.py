"""Rows that came back changed in a later export."""

from ledgerlib.database import Database
from ledgerlib.sources.overlap import key
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.system import Probe
from ledgerlib.sql import Queries, Raw, identifier, literal

sql = Queries(__file__)


def overlaps(db: Database, table: Table) -> Probe:
    """Compare each later version in `<table>_rewritten` with the version that was kept."""
    if not db.has(f"{table.name}_rewritten"):
        return Probe("", 0)
    changes = ", ".join(
        sql("change", column=identifier(column), header=table.header(column))
        for column in table.columns
    )
    name = " || ', ' || ".join(
        f"{literal(table.header(column) + ' ')} || cast({identifier(column)} as varchar)"
        for column in table.key
    )
    values = {"kept": Raw(table.name), "later": Raw(f"{table.name}_rewritten"), "key": key(table)}
    return Probe(
        sql("rewritten", changes=Raw(changes), name=Raw(name), **values),
        f"select count(*) from {table.name}_read_versions where version = 1",
    )
