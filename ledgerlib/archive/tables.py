"""Tonight's tables joined to the archived ones, and the new rows written away.

The archive keeps the export's own rows, not the postings made of them. So each night's postings
come from the same code as one full run's, whatever the cuts between nights and today's config.
"""

from collections.abc import Sequence
from glob import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from ledgerlib.archive.folder import Entry, Folder
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.sources import overlap, pithy, rewritten, systems, vixen
from ledgerlib.sources.reading.parts import Part, fold
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.reading.typed import union
from ledgerlib.sources.system import Source, System
from ledgerlib.sql import Queries, Raw, identifier, literal

sql = Queries(__file__)

# Small groups, so that fetching a suspect's rows from old parts reads little else.
_GROUPS = "row_group_size 16384"
_PARQUET = f"format parquet, dictionary_size_limit 1000, write_bloom_filter false, {_GROUPS}"
_LOG_OPTIONS = f"{_PARQUET}, compression zstd, compression_level 1"
# A state is written whole each night and kept for one, so time matters more than size or order.
_STATE_OPTIONS = f"{_PARQUET}, compression uncompressed, preserve_order false"


def candidates(source: Source, archive: Folder) -> list[System]:
    """The systems, as the archived headers and tonight's together call for."""
    tabular = {table.name for system in (vixen.SYSTEM, pithy.SYSTEM) for table in system.tables}
    earlier = [
        Part(name, name, {fold(h): ("", "") for h in kept["headers"].values()}, "", document="{}")
        for name, kept in archive.manifest["tables"].items()
        if name not in tabular
    ]
    return systems(source.config, [*source.parts, *earlier])


def join(source: Source, archive: Folder, known: Sequence[System]) -> list[Table]:
    """Make each table whole. Gives those that came tonight; `<log>_new` has a log's new rows."""
    db, kept = source.db, archive.manifest["tables"]
    tables = {table.name: table for system in known for table in system.tables}
    _refuse_other_reading(source, archive, tables)
    tonight = [table for table in tables.values() if db.has(table.name)]
    source.probes.pop("rewritten-history", None)
    for table in tables.values():
        earlier = kept.get(table.name, {})
        if table.role == "log" and (earlier or table in tonight):
            _join_log(source, archive, table, earlier)
        elif earlier and table not in tonight:
            # A table of balances is true only of the night that it came.
            current = not tonight and earlier["parts"][0]["run"] == archive.manifest["runs"]
            if table.role == "lookup" or current:
                db.table(table.name, _read(db, archive, table.name, earlier["parts"]))
    return tonight


def save(db: Database, archive: Folder, table: Table) -> int:
    """Write tonight's part of a table, and note it in the manifest. Gives the rows written."""
    headers = {column: table.header(column) for column in table.columns}
    kept = archive.manifest["tables"].setdefault(table.name, {"headers": {}, "parts": []})
    kept["headers"] = kept["headers"] or headers
    if table.role != "log":
        kept["parts"] = [_write(db, archive, table, table.name, table.name)]
        return 0
    if db.has(changed := f"{table.name}_changed") and db.rows(f"select 1 from {changed} limit 1"):
        kept.setdefault("rewritten", []).append(_write(db, archive, table, changed, changed))
    rows_ = int(db.value(f"select count(*) from {table.name}_new"))
    if rows_:
        kept["parts"].append(_write(db, archive, table, f"{table.name}_new", table.name))
    return rows_


def numbering(db: Database, table: Table, rows: str) -> Raw | None:
    """The column, if any, whose whole numbers a log's rows are found by."""
    numbered = table.key and db.columns(rows)[table.key[0]] == "bigint"
    return identifier(table.key[0]) if numbered else None


def _join_log(source: Source, archive: Folder, table: Table, earlier: dict[str, Any]) -> None:
    db, name = source.db, table.name
    parts, versions = earlier.get("parts", []), earlier.get("rewritten", [])
    whole, later = [], []
    if parts:
        db.view(f"{name}_kept", _read(db, archive, name, parts))
        whole.append(f"{name}_kept")
    if versions:
        db.view(f"{name}_kept_versions", _read(db, archive, f"{name}_versions", versions))
        later.append(f"{name}_kept_versions")
    compared = 0
    if db.has(name):
        db.rename(f"{name}_read", f"{name}_sent")
        compared = _find_new(db, archive, table, parts, later)
        whole.append(f"{name}_new")
        later += [f"{name}_changed"] * db.has(f"{name}_changed")
    if not whole:
        return
    db.view(name, union(db, whole))
    db.view(f"{name}_read", union(db, [name, *[f"{name}_sent"] * db.has(f"{name}_sent")]))
    if later:
        db.view(f"{name}_rewritten", union(db, later))
        source.probes["rewritten-history"].append(rewritten.overlaps(table, compared))


def _find_new(
    db: Database, archive: Folder, table: Table, parts: list[Entry], versions: list[str]
) -> int:
    """Make `_new` and `_changed` from `_sent`. Gives how many rows had been seen before."""
    name, first = table.name, archive.manifest["next_part"]
    if number := numbering(db, table, f"{name}_sent"):
        low, high = db.rows(f"select min({number}), max({number}) from {name}_sent")[0]
        if any("low" not in part for part in parts):  # earlier nights' ids were not all numbers
            number = None
        else:
            parts = [p for p in parts if low is not None and p["low"] <= high and low <= p["high"]]
    relations = [f"{name}_sent", *versions]
    if parts:
        near = f"select * from ({_read(db, archive, f'{name}_near', parts)})"
        if not table.key:  # occurrences count through the whole archive, as through one file
            near = near.replace("*", "* replace (-1 as part)", 1)
        db.view(
            f"{name}_near", near + (f" where {number} between {low} and {high}" if number else "")
        )
        relations.append(f"{name}_near")
    db.view(f"{name}_both", union(db, relations))
    db.drop(f"{name}_rewritten")
    compared = overlap.add_up(db, table, f"{name}_both", several=True)
    db.rename(name, f"{name}_merged")
    new = f"select * from {name}_merged where part >= {first}"
    if parts and set(table.key) == set(table.columns):
        unseen = sql("unseen", rows=Raw(new), near=Raw(f"{name}_near"), same=_same(table))
        # Records are whole states, and an export of them means something only when it is whole.
        whole = any(column.type == "json" for column in table.columns.values())
        new = f"{new} and exists ({unseen})" if whole else unseen
    # With nothing to take away, it stays a view, so a first night of any size fits in memory.
    (db.table if parts or compared else db.view)(f"{name}_new", new)
    if db.has(f"{name}_rewritten"):
        db.table(f"{name}_changed", f"select * from {name}_rewritten where part >= {first}")
    return compared


def _same(table: Table) -> Raw:
    columns = map(identifier, table.columns)
    return Raw(" and ".join(f"sent.{c} is not distinct from near.{c}" for c in columns))


def _read(db: Database, archive: Folder, name: str, parts: Sequence[Entry]) -> str:
    relations = []
    for at, (_, alike) in enumerate(groupby(parts, lambda part: part["types"])):
        files = [escape(str(archive.checked(part))) for part in alike]
        relations.append(f"{name}_{at}_stored")
        db.view(relations[-1], sql("stored", files=files))
    return union(db, relations)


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


def _refuse_other_reading(source: Source, archive: Folder, tables: dict[str, Table]) -> None:
    """Rows read one way cannot be joined to rows read another."""
    zone = source.config.input.timezone
    if archive.manifest.setdefault("timezone", zone) != zone and source.parts:
        raise InputError(
            f"The archive was read with [input] timezone = {archive.manifest['timezone']!r}. "
            "Set that again, or start a new archive."
        )
    for name, kept in archive.manifest["tables"].items():
        if not kept["headers"]:  # taken back, and not yet sent again
            continue
        table = tables.get(name)
        headers = {c: fold(table.header(c)) for c in table.columns} if table else {}
        same = headers == {column: fold(header) for column, header in kept["headers"].items()}
        if not same or (source.db.has(name) and not set(headers) <= set(source.db.columns(name))):
            stored = ", ".join(f"{ours} = {theirs!r}" for ours, theirs in kept["headers"].items())
            raise InputError(
                f"The archive's table {name} was read with other columns: {stored}. Export "
                "those and list just them under [columns] in a config, or start a new archive."
            )
