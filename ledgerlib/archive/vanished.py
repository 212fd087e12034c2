"""Archived rows that an export declared complete no longer has."""

from glob import escape
from pathlib import Path

from ledgerlib.archive.folder import Folder
from ledgerlib.errors import InputError
from ledgerlib.sources import overlap, rewritten
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.system import Probe, Source
from ledgerlib.sql import Queries, Raw, literal

sql = Queries(__file__)


def compare(source: Source, archive: Folder, log: Table) -> None:
    """Keep what is absent tonight. It stands until the next complete export."""
    db = source.db
    if not db.has(f"{log.name}_sent"):
        raise InputError(f"--complete needs the whole of {log.name}, and it is not in the export.")
    archive.manifest.pop("vanished", None)
    if not db.has(f"{log.name}_kept"):
        return
    values = {"kept": Raw(f"{log.name}_kept"), "sent": Raw(f"{log.name}_sent")}
    if set(log.key) == set(log.columns):
        return  # records are replaced, not added to; their own source compares exports
    if log.key:
        absent = sql("absent_keys", key=overlap.key(log), name=rewritten.row_name(log), **values)
    else:
        absent = sql("absent_contents", content=overlap.content(log), **values)
    db.table("absent", absent)
    source.probes["rewritten-history"].append(Probe("", f"select count(*) from {values['kept']}"))
    if db.rows("select 1 from absent limit 1"):

        def write(path: Path) -> None:
            db.run(f"copy ({sql('vanished')}) to {literal(str(path))} (format parquet)")

        archive.manifest["vanished"] = archive.add("vanished.parquet", write)


def recall(source: Source, archive: Folder) -> None:
    """Report the vanished rows, and excuse the purged holders from the table of balances."""
    db = source.db
    if source.parts:
        archive.manifest["purged"] = [name for (name,) in db.rows("from purged order by 1")]
    elif source.has_statements:
        # Only the export itself could show who was absent from it.
        db.put("purged", {"account": "varchar"}, zip(archive.manifest["purged"]))
    if entry := archive.manifest.get("vanished"):
        db.table("vanished", sql("stored", file=escape(str(archive.checked(entry)))))
        db.rename("purged", "purged_tonight")
        db.table("purged", sql("purged"))
        source.probes["rewritten-history"].append(Probe(sql("findings"), 0))
