"""`[tables]` from night to night. Rules see the whole journal, so they need the whole of these."""

from dataclasses import replace
from functools import partial
from glob import escape
from pathlib import Path

from ledgerlib.archive.folder import Entry, Folder
from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.sql import Raw, fill
from ledgerlib.sources.delivery import Delivery
from ledgerlib.sources.outside import merged


def join(
    db: Database, config: Config, archive: Folder, delivery: Delivery, complete: bool, behind: bool
) -> Delivery:
    """The delivery with the archived rows added to its tables, unless it is `complete`.

    An export that is `behind` the archive adds its rows, and brings no table up to date.
    """
    rows, unsent = dict(delivery.outside.rows), []
    is_export = bool(delivery.parts or rows)
    for name in archive.manifest.get("outside", {}):
        entry = _latest(archive, name)
        if name not in config.tables or (complete and name in rows):
            continue
        # Held against an older table, tonight's rows would all seem to lack their records.
        is_stale = entry["run"] < archive.manifest["runs"]
        if (is_stale and behind) if name in rows else (is_stale or is_export):
            unsent.append(name)
        kept = fill("read_parquet($file)", file=escape(str(archive.checked(entry))))
        rows[name] = merged(db, [kept, rows[name]] if name in rows else [kept])
    return replace(delivery, outside=replace(delivery.outside, rows=rows, unsent=unsent))


def save(db: Database, archive: Folder, delivery: Delivery) -> None:
    def write(rows: Raw, path: Path) -> None:
        db.run(fill("copy $rows to $path (format parquet)", rows=rows, path=str(path)))

    for name, rows in delivery.outside.rows.items():
        stored = archive.manifest.setdefault("outside", {})
        run = stored[name]["run"] if name in delivery.outside.unsent else archive.run
        stored[name] = archive.add(f"outside-{name}.parquet", partial(write, rows)) | {"run": run}


def _latest(archive: Folder, name: str) -> Entry:
    """If an older manifest was put back, the table of the nights that have been taken back."""
    stored: dict[str, Entry] = archive.manifest["outside"]
    for part in archive.unnamed():
        run, is_own = part.name[:6], part.name.split("-", 2)[-1] == f"outside-{name}.parquet"
        if is_own and stored[name]["run"] < int(run) <= archive.manifest["runs"]:
            stored[name] = archive.take_back(part) | {"run": int(run)}
    return stored[name]
