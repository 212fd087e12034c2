"""Tonight's tables joined to the archived ones, and the new rows written away.

The archive keeps the export's own rows, not the postings made of them. So each night's postings
come from the same code as one full run's, whatever the cuts between nights and today's config.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from glob import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from ledgerlib.archive.folder import Entry, Folder
from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier, literal
from ledgerlib.reading.parts import Part, column_key
from ledgerlib.reading.schema import Table
from ledgerlib.reading.typed import union
from ledgerlib.sources import overlap, pithy, states, vixen
from ledgerlib.sources.delivery import Delivery
from ledgerlib.sources.loading import Tables
from ledgerlib.sources.overlap import Log

sql = Queries(__file__)

# Small groups, so that fetching a suspect's rows from old parts reads little else.
_GROUPS = "row_group_size 16384"
_PARQUET = f"format parquet, dictionary_size_limit 1000, write_bloom_filter false, {_GROUPS}"
_LOG_OPTIONS = f"{_PARQUET}, compression zstd, compression_level 1"
# A state is written whole each night and kept for one, so time matters more than size or order.
_STATE_OPTIONS = f"{_PARQUET}, compression uncompressed, preserve_order false"


@dataclass(frozen=True)
class Growth:
    """One log: what the archive had, and what tonight's export adds. Each may be absent."""

    kept: Raw | None = None
    new: Raw | None = None
    changed: Raw | None = None  # later versions that the archive did not have
    added: int = 0


def headers_seen(archive: Folder) -> list[Part]:
    """The archived tables as parts with no rows, so that tonight's are read as those were."""
    tabular = {table.name for system in (vixen.SYSTEM, pithy.SYSTEM) for table in system.tables}
    return [
        Part(name, name, {column_key(h): ("", "") for h in kept["headers"].values()}, document="{}")
        for name, kept in archive.manifest["tables"].items()
        if name not in tabular
    ]


def join(
    db: Database, config: Config, archive: Folder, delivery: Delivery
) -> tuple[Tables, dict[str, Growth]]:
    """Each table whole, and how each log grew."""
    _refuse_other_expressions(archive, delivery)
    _refuse_other_reading(config, archive, delivery)
    queries, superseded = states.latest(db, delivery)
    logs, growths = {}, {}
    for name, table in delivery.tables.items():
        stored = archive.manifest["tables"].get(name, {})
        if table.role == "log" and (stored.get("parts") or name in delivery.logs):
            logs[name], growths[name] = _join_log(db, config, archive, delivery, table, stored)
        elif table.role != "log" and stored and name not in queries:
            # A table of balances is true only of the night that it came.
            current = not delivery.parts and stored["parts"][0]["run"] == archive.manifest["runs"]
            if table.role == "lookup" or current:
                copy = db.table(f"{name}_kept", f"from {_read(db, archive, stored['parts'])}")
                queries[name] = f"select * from {copy}"
    return Tables(logs, queries, superseded), growths


def save(db: Database, archive: Folder, table: Table, growth: Growth | None) -> None:
    """Write tonight's part of a table, and note it in the manifest."""
    kept = archive.manifest["tables"].setdefault(table.name, {"headers": {}, "parts": []})
    kept["headers"] = kept["headers"] or {column: table.header(column) for column in table.columns}
    kept["sql"] = {setting: each.sql for setting, each in table.expressions.items()}
    if not growth:
        kept["parts"] = [_write(db, archive, table, table.name, table.name)]
        return
    if growth.changed:
        versions = _write(db, archive, table, growth.changed, f"{table.name}_changed")
        kept.setdefault("rewritten", []).append(versions)
    if growth.new and growth.added:
        kept["parts"].append(_write(db, archive, table, growth.new, table.name))


def numbering(db: Database, table: Table, rows: str) -> Raw | None:
    """The column, if any, whose whole numbers a log's rows are found by."""
    numbered = table.key and db.columns(rows)[table.key[0]] == "bigint"
    return identifier(table.key[0]) if numbered else None


def _join_log(
    db: Database,
    config: Config,
    archive: Folder,
    delivery: Delivery,
    table: Table,
    stored: Mapping[str, Any],
) -> tuple[Log, Growth]:
    kept, versions = (_read(db, archive, stored.get(shelf, [])) for shelf in ("parts", "rewritten"))
    new = changed = None
    compared = added = copies = 0
    if sent := delivery.logs.get(table.name):
        near = _near(db, archive, table, sent, stored.get("parts", []))
        both = _union(db, sent, versions, near)
        merged = overlap.merge(db, delivery, table.name, both, config.journal.overlap)
        tonight = f"part >= {archive.manifest['next_part']}"
        query = f"select * from {merged.rows} where {tonight}"
        if near and set(table.key) == set(table.columns):
            unseen = sql("unseen", rows=Raw(query), near=near, same=_same(table))
            # Records are whole states, and an export of them means something only when whole.
            whole = any(column.type == "json" for column in table.columns.values())
            query = f"{query} and exists ({unseen})" if whole else unseen
        # With nothing to take away, it stays a view, so a first night of any size fits in memory.
        new = (db.table if near or merged.copies else db.view)(f"{table.name}_new", query)
        if merged.changed:
            later = db.table(f"{table.name}_changed", f"from {merged.later} where {tonight}")
            changed = later if db.rows(f"select 1 from {later} limit 1") else None
        added, compared = db.value(f"select count(*) from {new}"), merged.compared
        copies = db.value(f"select count(*) from {sent}") - added
    rows = _union(db, kept, new)
    later_versions = _union(db, versions, changed) if versions or changed else None
    rewritten = db.value(f"select count(*) from {later_versions}") if later_versions else 0
    log = Log(rows, _union(db, rows, sent), later_versions, compared, copies, rewritten)
    return log, Growth(kept, new, changed, added)


def _near(
    db: Database, archive: Folder, table: Table, sent: Raw, parts: Sequence[Entry]
) -> Raw | None:
    """The archived rows that tonight's could be copies of."""
    number = numbering(db, table, sent)
    if not number or any("low" not in part for part in parts):  # not all the ids were numbers
        return _read(db, archive, parts)
    low, high = db.rows(f"select min({number}), max({number}) from {sent}")[0]
    parts = [p for p in parts if low is not None and p["low"] <= high and low <= p["high"]]
    rows = _read(db, archive, parts)
    return rows and db.view(
        f"{table.name}_near", f"from {rows} where {number} between {low} and {high}"
    )


def _union(db: Database, *relations: Raw | None) -> Raw:
    present = [relation for relation in relations if relation]
    return present[0] if len(present) == 1 else db.workspace().view("joined", union(db, present))


def _same(table: Table) -> Raw:
    columns = map(identifier, table.columns)
    return Raw(" and ".join(f"sent.{c} is not distinct from near.{c}" for c in columns))


def _read(db: Database, archive: Folder, parts: Sequence[Entry]) -> Raw | None:
    relations = []
    for _, alike in groupby(parts, lambda part: part["types"]):
        files = [escape(str(archive.checked(part))) for part in alike]
        relations.append(db.workspace().view("stored", sql("stored", files=files)))
    return _union(db, *relations) if relations else None


def _write(db: Database, archive: Folder, table: Table, rows: str, name: str) -> Entry:
    number = numbering(db, table, rows)
    query = sql("labelled", rows=Raw(rows), run=f"run {archive.run}: ")
    options = _LOG_OPTIONS if table.role == "log" else _STATE_OPTIONS

    def write(path: Path) -> None:
        db.run(f"copy ({query}) to {literal(str(path))} ({options})")

    entry = archive.add(f"{name}.parquet", write)
    entry |= {"run": archive.run, "types": " ".join(db.columns(rows).values())}
    if number:
        entry["low"], entry["high"] = db.rows(f"select min({number}), max({number}) from {rows}")[0]
    return entry


def _refuse_other_expressions(archive: Folder, delivery: Delivery) -> None:
    """The archive has what a log's expressions gave, and only the rows that passed its `where`."""
    for name, table in delivery.tables.items():
        kept = archive.manifest["tables"].get(name, {})
        if table.role != "log" or not kept.get("headers"):
            continue
        stored = kept.get("sql", {})
        for setting in sorted({*stored, *table.expressions}):
            now = table.expressions.get(setting)
            if stored.get(setting) != (now and now.sql):
                was = f"as {stored[setting]}" if setting in stored else "set to no SQL"
                raise InputError(
                    f"The archive's table {name} was read with `{setting}` {was}. Its stored rows "
                    "would mean something else now. Set that again, or start a new archive."
                )


def _refuse_other_reading(config: Config, archive: Folder, delivery: Delivery) -> None:
    """Rows read one way cannot be joined to rows read another."""
    zone = config.input.timezone
    if archive.manifest.setdefault("timezone", zone) != zone and delivery.parts:
        raise InputError(
            f"The archive was read with [input] timezone = {archive.manifest['timezone']!r}. "
            "Set that again, or start a new archive."
        )
    for name, kept in archive.manifest["tables"].items():
        table = delivery.tables.get(name)
        # Another table replaces a stored one, and one that was taken back has no headers yet.
        if not kept["headers"] or (table and table.role != "log"):
            continue
        headers = {c: column_key(table.header(c)) for c in table.columns} if table else {}
        if headers != {column: column_key(header) for column, header in kept["headers"].items()}:
            stored = ", ".join(f"{ours} = {theirs!r}" for ours, theirs in kept["headers"].items())
            raise InputError(
                f"The archive's table {name} was read with other columns: {stored}. Export "
                "those and list just them under [columns] in a config, or start a new archive."
            )
