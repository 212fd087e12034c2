"""Tonight's logs joined to the archived ones, and the new rows written away.

The archive keeps the export's own rows, not the postings made of them. So each night's postings
come from the same code as one full run's, whatever the cuts between nights and today's config.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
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
from ledgerlib.sources import overlap, pithy, rewritten, vixen
from ledgerlib.sources.coverage import numbering
from ledgerlib.sources.delivery import Delivery
from ledgerlib.sources.overlap import Log

sql = Queries(__file__)

# Small groups, so that fetching a suspect's rows from old parts reads little else.
_GROUPS = "row_group_size 16384"
_PARQUET = "format parquet, dictionary_size_limit 1000, write_bloom_filter false"
_LOG_OPTIONS = f"{_PARQUET}, {_GROUPS}, compression zstd, compression_level 1"
# A state is written whole each night and kept for one, so time matters more than size or order.
_STATE_OPTIONS = f"{_PARQUET}, compression uncompressed, preserve_order false"


@dataclass(frozen=True)
class Growth:
    """One log: what the archive had, and what tonight's export adds. Each may be absent."""

    kept: Raw | None = None
    new: Raw | None = None
    changed: Raw | None = None  # later versions that the archive did not have
    added: int = 0
    sent: int = 0  # tonight's rows, with the copies
    moved_on: bool = False  # it adds rows past the archive's end
    behind: bool = False  # it ends before the archive does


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
) -> tuple[dict[str, Log], dict[str, Growth]]:
    """Each log whole, and how it grew."""
    _refuse_other_expressions(archive, delivery)
    _refuse_other_reading(config, archive, delivery)
    logs, growths = {}, {}
    for name, table in delivery.tables.items():
        stored = archive.manifest["tables"].get(name, {})
        if table.role == "log" and (stored.get("parts") or name in delivery.logs):
            logs[name], growths[name] = _join_log(db, config, archive, delivery, table, stored)
    return logs, growths


def copy_of(db: Database, archive: Folder, table: Table, parts: Sequence[Entry]) -> Raw:
    """A stored table that is no log, in memory, since a later run deletes its file."""
    rows = stored_rows(db, archive, parts)
    # An earlier release may not have read a column that is optional.
    absent = (name for name in table.columns if name not in db.columns(str(rows)))
    nulls = "".join(f", cast(null as timestamp) as {identifier(name)}" for name in absent)
    return db.table(f"{table.name}_kept", f"select *{nulls} from {rows}")


def save(db: Database, archive: Folder, table: Table, growth: Growth | None) -> None:
    """Write tonight's part of a table, and note it in the manifest."""
    kept = archive.manifest["tables"].setdefault(table.name, {"headers": {}, "parts": []})
    if not growth or not kept["headers"]:
        kept["headers"] = {column: table.header(column) for column in table.columns}
    kept["sql"] = {setting: each.sql for setting, each in table.expressions.items()}
    if not growth:
        kept["parts"] = [_write(db, archive, table, table.name, table.name)]
        return
    if growth.changed:
        versions = _write(db, archive, table, growth.changed, f"{table.name}_changed")
        kept.setdefault("rewritten", []).append(versions)
    if growth.new and growth.added:
        kept["parts"].append(_write(db, archive, table, growth.new, table.name))


def _join_log(
    db: Database,
    config: Config,
    archive: Folder,
    delivery: Delivery,
    table: Table,
    stored: Mapping[str, Any],
) -> tuple[Log, Growth]:
    kept, versions = (
        stored_rows(db, archive, stored.get(key, [])) for key in ("parts", "rewritten")
    )
    new = changed = None
    compared = added = size = 0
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
            later = f"from {merged.later} where {tonight}"
            changed = db.table_unless_empty(f"{table.name}_changed", later)
        added, compared = db.value(f"select count(*) from {new}"), merged.compared
        size = db.value(f"select count(*) from {sent}")
    rows = _union(db, kept, new)
    later_versions = _union(db, versions, changed) if versions or changed else None
    if later_versions and stored.get("adopted"):
        rows, later_versions = _adopt(db, table, rows, later_versions, stored["adopted"])
    differing = db.value(f"select count(*) from {later_versions}") if later_versions else 0
    # DuckDB counts Parquet files from their footers, but not through a union.
    used = added + (db.value(f"select count(*) from {kept}") if kept else 0)
    log = Log(rows, _union(db, rows, sent), later_versions, compared, size - added, differing, used)
    growth = Growth(kept, new, changed, added, size, moved_on=bool(added))
    if kept and sent and size and (clocks := _clocks(db, table, rows)):
        arrived = _union(db, new, changed)
        # The manifest knows the highest number, which spares most nights a pass over the rest.
        highs = [part.get("high") for part in stored["parts"]]
        number = None not in highs and numbering(db, table, rows)
        moved_on = bool(
            number and db.rows(f"from {arrived} where {number} >= {max(highs)} limit 1")
        )
        moved_on = moved_on or any(_ends(db, c, arrived, kept) in ("with", "after") for c in clocks)
        behind = not moved_on and all(_ends(db, c, sent, kept) == "before" for c in clocks)
        growth = replace(growth, moved_on=moved_on, behind=behind)
    return log, growth


def _clocks(db: Database, table: Table, rows: Raw) -> list[str]:
    """What shows how far a log goes. One wrong clock in the future must not end it for ever."""
    clocks = [f"max({number})"] if (number := numbering(db, table, rows)) else []
    if time := table.time and identifier(table.time):
        clocks.append(f"max({time}) filter ({time} < now() + interval 1 day)")
    return clocks


def _ends(db: Database, clock: str, rows: Raw, other: Raw) -> str | None:
    ends: str | None = db.value(sql("ends", clock=Raw(clock), rows=rows, other=other))
    return ends


def _adopt(
    db: Database, table: Table, rows: Raw, versions: Raw, adopted: Mapping[str, int]
) -> tuple[Raw, Raw]:
    """The rows with each adopted version in place of the first, and the versions after those."""
    db, name = db.workspace(), rewritten.row_name(table)
    listed = db.put("adopted", {"adopted": "varchar", "next_part": "integer"}, adopted.items())
    values = {"versions": versions, "listed": listed, "name": name, "key": overlap.key(table)}
    taken = db.table("adopted_rows", sql("adopted", **values))
    others = db.view("unadopted", sql("unadopted", rows=rows, taken=taken, **values))
    return _union(db, others, taken), db.view("still_later", sql("still_later", **values))


def _near(
    db: Database, archive: Folder, table: Table, sent: Raw, parts: Sequence[Entry]
) -> Raw | None:
    """The archived rows that tonight's could be copies of."""
    number = numbering(db, table, sent)
    if not number or any("low" not in part for part in parts):  # not all the ids were numbers
        return stored_rows(db, archive, parts)
    low, high = db.rows(f"select min({number}), max({number}) from {sent}")[0]
    parts = [p for p in parts if low is not None and p["low"] <= high and low <= p["high"]]
    rows = stored_rows(db, archive, parts)
    return rows and db.view(
        f"{table.name}_near", f"from {rows} where {number} between {low} and {high}"
    )


def _union(db: Database, *relations: Raw | None) -> Raw:
    present = [relation for relation in relations if relation]
    return present[0] if len(present) == 1 else db.workspace().view("joined", union(db, present))


def _same(table: Table) -> Raw:
    columns = map(identifier, table.columns)
    return Raw(" and ".join(f"sent.{c} is not distinct from near.{c}" for c in columns))


def stored_rows(db: Database, archive: Folder, parts: Sequence[Entry]) -> Raw | None:
    relations = []
    for _, alike in groupby(parts, lambda part: part["types"]):
        files = [escape(str(archive.checked(part))) for part in alike]
        relations.append(db.workspace().view("stored", sql("stored", files=files)))
    return _union(db, *relations) if relations else None


def keep_rows(db: Database, archive: Folder, name: str, rows: Raw | None) -> None:
    """Store what the archive has worked out for itself, in place of last night's."""
    archive.manifest.pop(name, None)
    if rows:
        archive.manifest[name] = write_rows(db, archive, name, f"from {rows}")


def kept_rows(db: Database, archive: Folder, name: str) -> Raw | None:
    if not (entry := archive.manifest.get(name)):
        return None
    return db.workspace().table(name, sql("stored", files=[escape(str(archive.checked(entry)))]))


def write_rows(
    db: Database,
    archive: Folder,
    name: str,
    query: str,
    options: str = "format parquet",
    shelf: str = "parts",
) -> Entry:
    def write(path: Path) -> None:
        db.run(f"copy ({query}) to {literal(str(path))} ({options})")

    return archive.add(f"{name}.parquet", write, shelf)


def _write(db: Database, archive: Folder, table: Table, rows: str, name: str) -> Entry:
    number = numbering(db, table, rows)
    query = sql("labelled", rows=Raw(rows), run=f"run {archive.run}: ")
    options = _LOG_OPTIONS if table.role == "log" else _STATE_OPTIONS
    entry = write_rows(db, archive, name, query, options)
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
        roles = ("state", "lookup") if name in delivery.parts else ("state",)
        if not kept["headers"] or (table and table.role in roles):
            continue
        headers = {c: column_key(table.header(c)) for c in table.columns} if table else {}
        if headers != {column: column_key(header) for column, header in kept["headers"].items()}:
            stored = ", ".join(f"{ours} = {theirs!r}" for ours, theirs in kept["headers"].items())
            raise InputError(
                f"The archive's table {name} was read with other columns: {stored}. Export "
                "those and list just them under [columns] in a config, or start a new archive."
            )
