"""Archived rows that an export declared complete no longer has."""

from dataclasses import replace
from glob import escape
from pathlib import Path

from ledgerlib.archive.folder import Folder
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, literal
from ledgerlib.sources import overlap, rewritten
from ledgerlib.sources.delivery import Delivery
from ledgerlib.sources.source import Source
from ledgerlib.sources.system import Probe, with_probes

sql = Queries(__file__)


def compare(
    source: Source, archive: Folder, delivery: Delivery, name: str, kept: Raw | None
) -> Source:
    """Keep what is absent tonight. It stands until the next complete export."""
    db, log, sent = source.db, delivery.tables[name], delivery.logs.get(name)
    if not sent:
        raise InputError(f"--complete needs the whole of {name}, and it is not in the export.")
    archive.manifest.pop("vanished", None)
    # Records are replaced, not added to; their own source compares exports.
    if not kept or set(log.key) == set(log.columns):
        return source
    values = {"kept": kept, "sent": sent}
    if log.key:
        query = sql("absent_keys", key=overlap.key(log), name=rewritten.row_name(log), **values)
    else:
        query = sql("absent_contents", content=overlap.content(log), **values)
    absent = db.table("absent", query)
    if db.rows(f"select 1 from {absent} limit 1"):

        def write(path: Path) -> None:
            rows = sql("vanished", absent=absent)
            db.run(f"copy ({rows}) to {literal(str(path))} (format parquet)")

        archive.manifest["vanished"] = archive.add("vanished.parquet", write)
    return _with_probe(source, Probe("", f"select count(*) from {kept}"))


def recall(source: Source, archive: Folder, has_export: bool) -> Source:
    """Report the vanished rows, and excuse the purged holders from the table of balances."""
    db = source.db
    if has_export:
        archive.manifest["purged"] = sorted(name for (name,) in db.rows(source.purged_accounts))
    elif source.has_statements:
        # Only the export itself could show who was absent from it.
        purged = db.put("purged", {"account": "varchar"}, zip(archive.manifest["purged"]))
        source = replace(source, purged=f"select account from {purged}")
    if not (entry := archive.manifest.get("vanished")):
        return source
    rows = db.table("vanished", sql("stored", file=escape(str(archive.checked(entry)))))
    source = replace(source, purged=sql("purged", tonight=source.purged_accounts, vanished=rows))
    return _with_probe(source, Probe(sql("findings", vanished=rows), 0))


def _with_probe(source: Source, probe: Probe) -> Source:
    return replace(source, probes=with_probes(source, {"rewritten-history": [probe]}))
