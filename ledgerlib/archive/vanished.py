"""Archived rows that an export declared complete no longer has, and the purges among them."""

from collections.abc import Mapping
from dataclasses import replace

from ledgerlib.archive.tables import Growth
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.reading.schema import Table
from ledgerlib.sources import overlap, rewritten
from ledgerlib.sources.delivery import Delivery
from ledgerlib.sources.source import Source
from ledgerlib.sources.system import Probe, with_probes

sql = Queries(__file__)


def find(
    source: Source, delivery: Delivery, growths: Mapping[str, Growth]
) -> tuple[Raw | None, int]:
    """The legs that are absent tonight, which stand until the next complete export.

    And how many rows were looked for.
    """
    db, queries, compared = source.db.workspace(), [], 0
    for at, (name, growth) in enumerate(growths.items()):
        log, sent = delivery.tables[name], delivery.logs.get(name)
        if not sent and (log.mapped or not at):
            raise InputError(f"--complete needs the whole of {name}, and it is not in the export.")
        # Records are replaced, not added to; their own source compares exports.
        if sent and growth.kept and set(log.key) != set(log.columns):
            queries.append(f"({_absent(log, growth.kept, sent)})")
            compared += db.value(f"select count(*) from {growth.kept}")
    if not queries:
        return None, 0
    absent = db.table("absent", " union all ".join(queries))
    return db.table_unless_empty("vanished", sql("vanished", absent=absent)), compared


def _absent(log: Table, kept: Raw, sent: Raw) -> Raw:
    if log.key:
        name = rewritten.row_name(log)
        return sql("absent_keys", key=overlap.key(log), name=name, kept=kept, sent=sent)
    return sql("absent_contents", content=overlap.content(log), kept=kept, sent=sent)


def purges(source: Source, known: Raw, gone: Raw | None, new_legs: Raw | None) -> Raw:
    """The known purges whose rows have stayed away, and the holders who are now wholly gone."""
    if not gone:
        return Raw(f"select * from ({known}) where false")
    new = new_legs or Raw("(select * from exported where false)")
    query = sql("purges", known=known, gone=gone, new=new, numbered=source.numbered)
    return Raw(f"select * from {source.db.workspace().table('purges', query)}")


def reported(source: Source, gone: Raw | None, compared: int) -> Source:
    query = sql("findings", vanished=gone, purged=source.purged_legs) if gone else ""
    probes = with_probes(source, {"rewritten-history": [Probe(query, compared)]})
    return replace(source, probes=probes)
