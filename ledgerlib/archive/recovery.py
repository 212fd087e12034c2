"""Take back the nights that a manifest does not know, because an older one was put in its place.

A run stores only the rows that the archive lacked, and numbers its input files on from the last
run's. Every writer takes such parts back before it adds its own. So parts whose numbers carry on
from the manifest's are its next nights, and can be named again as they stand.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import Any

import duckdb

from ledgerlib.archive.folder import Entry, Folder
from ledgerlib.archive.tables import headers_seen
from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import literal
from ledgerlib.core.text import count
from ledgerlib.reading.schema import Table
from ledgerlib.sources import overlap
from ledgerlib.sources.coverage import numbering
from ledgerlib.sources.delivery import systems


def take_back(db: Database, config: Config, archive: Folder) -> list[str]:
    """Name the later nights' files in the manifest again. Gives a note if there were any."""
    manifest, unnamed = archive.manifest, archive.unnamed()
    if not unnamed or not manifest["runs"]:  # only a first night says how its columns were read
        return []
    tables = {t.name: t for system in systems(config, headers_seen(archive)) for t in system.tables}
    parts = {path: facts for path in unnamed if (facts := _facts(db, path, tables))}
    logs = {path: facts for path, facts in parts.items() if _table(path, tables).role == "log"}
    if not _carry_on(db, archive, logs, tables):
        return []
    last_run = manifest["runs"]
    findings = _later_findings(archive, unnamed, max(map(_run, parts), default=0))
    for path in sorted(parts, key=lambda path: _kind(path) not in tables):  # later versions last
        table = _table(path, tables)
        if _lacks_first_versions(db, archive, table, path):
            continue
        # A run writes its findings last. Without them, its balances may lack their rows.
        if path in logs or (findings and last_run < _run(path) <= _run(findings)):
            _name_part(archive, path, parts[path], table)
    if findings:
        manifest["findings"] = archive.take_back(findings)
        manifest["runs"] = max(manifest["runs"], _run(findings) - 1)
        for kind in ("vanished", "openings"):
            if kind in manifest and not archive.find(manifest[kind]).exists():
                del manifest[kind]  # a later run replaced it
            for path in unnamed:
                if _kind(path) == kind and last_run < _run(path) <= _run(findings):
                    manifest[kind] = archive.take_back(path)
        manifest.pop("last_change", None)
    if not (taken := len(unnamed) - len(archive.unnamed())):
        return []
    manifest["cache"] = None
    return [
        f"The archive's manifest was older than its files. Took back {count(taken, 'file')} of "
        "later rows, findings and acknowledgements."
    ]


def _run(path: Path) -> int:
    return int(path.name.partition("-")[0])


def _kind(path: Path) -> str:
    return path.stem.split("-", 2)[-1]


def _table(path: Path, tables: Mapping[str, Table]) -> Table:
    return tables[_kind(path).removesuffix("_changed")]


def _facts(db: Database, path: Path, tables: Mapping[str, Table]) -> Entry | None:
    """What the manifest would say of a part, or None if it is no whole part of a known table."""
    with suppress(KeyError, InputError, duckdb.Error):
        table = _table(path, tables)
        db.view("unnamed", f"from read_parquet({_file(path)}, hive_partitioning = false)")
        types = db.columns("unnamed")
        if set(table.columns) <= set(types):
            # Reading every cell stands in for the checksum, which went with the manifest.
            db.rows("select max(hash(columns(*))) from unnamed")
            facts: Entry = {"run": _run(path), "types": " ".join(types.values())}
            facts["inputs"] = db.rows("select min(part), max(part) from unnamed")[0]
            if number := numbering(db, table, "unnamed"):
                bounds = f"select min({number}), max({number}) from unnamed"
                facts["low"], facts["high"] = db.rows(bounds)[0]
            return facts
    return None


def _carry_on(
    db: Database, archive: Folder, logs: dict[Path, Entry], tables: Mapping[str, Table]
) -> bool:
    """Whether these are one line of runs after the manifest's, with no row stored twice."""
    if len({(_run(path), _kind(path)) for path in logs}) < len(logs):
        return False
    last_run, next_part = archive.manifest["runs"], archive.manifest["next_part"]
    for run in sorted(set(map(_run, logs))):
        inputs = [n for path in logs if _run(path) == run for n in logs[path]["inputs"]]
        if run <= last_run or min(inputs) < next_part:
            return False
        next_part = max(inputs) + 1
    for table in (tables[name] for name in set(map(_kind, logs)) & set(tables)):
        if table.key and set(table.key) != set(table.columns):
            added = [path for path in logs if _kind(path) == table.name]
            rows, keys = _count_keys(db, archive, table, added)
            if rows > keys:
                return False
    return True


def _lacks_first_versions(db: Database, archive: Folder, table: Table, path: Path) -> bool:
    """A later version stored without the first would keep that from ever being added."""
    if _kind(path) == table.name:
        return False
    if table.name not in archive.manifest["tables"]:
        return True
    return _count_keys(db, archive, table, [path])[1] > _count_keys(db, archive, table, [])[1]


def _count_keys(db: Database, archive: Folder, table: Table, added: list[Path]) -> tuple[int, int]:
    """The rows, and the different keys, in a log's named parts and these."""
    named = archive.manifest["tables"].get(table.name, {}).get("parts", [])
    files = ", ".join(map(_file, [*map(archive.checked, named), *added]))
    rows = f"read_parquet([{files}], union_by_name = true, hive_partitioning = false)"
    return db.rows(f"select count(*), count(distinct ({overlap.key(table)})) from {rows}")[0]


def _name_part(archive: Folder, path: Path, facts: Entry, table: Table) -> None:
    manifest = archive.manifest
    # A part does not say what its export called its columns. The next export will.
    kept = manifest["tables"].setdefault(table.name, {"headers": {}, "parts": []})
    _, last_input = facts.pop("inputs")
    entry = archive.take_back(path) | facts
    if table.role != "log":
        kept["parts"] = [entry]
    else:
        kept.setdefault("parts" if _kind(path) == table.name else "rewritten", []).append(entry)
    manifest["next_part"] = max(manifest["next_part"], (last_input or 0) + 1)
    manifest["runs"] = max(manifest["runs"], _run(path))


def _later_findings(archive: Folder, unnamed: list[Path], last_stored_run: int) -> Path | None:
    """The last findings written, if they came after those that the manifest names."""
    whole = [path for path in unnamed if _kind(path) == "findings" and _records(path) is not None]
    last = max(whole, key=lambda path: (_run(path), path.stat().st_mtime_ns), default=None)
    if not last or "findings" not in archive.manifest:
        return last
    named = archive.find(archive.manifest["findings"])
    if _run(last) != _run(named):
        return last if _run(last) > _run(named) else None
    # An `ack` shares its number with other acks, and with the run after it.
    before, after = _records(named), _records(last) or []
    if before is None or last_stored_run > archive.manifest["runs"]:
        return last
    same_findings = [each["id"] for each in before] == [each["id"] for each in after]
    return last if same_findings and _acknowledged(before) < _acknowledged(after) else None


def _records(path: Path) -> list[dict[str, Any]] | None:
    with suppress(OSError, ValueError):
        return list(json.loads(path.read_bytes()))
    return None


def _acknowledged(records: list[dict[str, Any]]) -> set[str]:
    return {each["id"] for each in records if each["acknowledged"]}


def _file(path: Path) -> str:
    return literal(escape(str(path)))
