"""`[tables]`: outside records, such as a store's receipts, with every column as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ledgerlib.core.config import Config, as_tuple
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier
from ledgerlib.reading import typed
from ledgerlib.reading.files import suffix
from ledgerlib.reading.parts import Part, matching
from ledgerlib.reading.schema import Column, Table
from ledgerlib.sources.source import Source

sql = Queries(__file__)

_NO_COLUMNS = "no columns"  # the one column of an empty JSON list


@dataclass(frozen=True)
class Outside:
    rows: Mapping[str, Raw] = field(default_factory=dict)  # by table
    files: Mapping[str, Path | None] = field(default_factory=dict)
    unsent: Sequence[str] = ()  # tables that an archive has had, and its latest export lacks


def claim(db: Database, config: Config, parts: Sequence[Part]) -> tuple[Outside, list[Part]]:
    """The tables read, and the parts that are left for the journal."""
    # A checksum or a note may have a table's name.
    readable = [p for p in parts if p.columns or not (p.foreign and p.origin and suffix(p.origin))]
    claimed = {name: matching(readable, as_tuple(files)) for name, files in config.tables.items()}
    rows = {name: _read(db, config, own) for name, own in claimed.items() if own}
    files = {part.label: part.origin for own in claimed.values() for part in own}
    # The tables of players and balances may serve rules too.
    sides = filter(None, [config.players, *(log.balances for log in config.logs)])
    shared = {part.label for side in sides for part in matching(parts, as_tuple(side.files))}
    return Outside(rows, files), [p for p in parts if p.label not in files or p.label in shared]


def merged(db: Database, relations: Sequence[str]) -> Raw:
    """Exports overlap, so a row counts as often as it comes in the one relation with most of it."""
    numbered = [sql("numbered", rows=Raw(rows), source=n) for n, rows in enumerate(relations)]
    every = db.workspace().view("outside_rows", " union all by name ".join(numbered))
    names = [name for name in db.columns(every) if name not in ("source number", _NO_COLUMNS)]
    columns = Raw(", ".join(map(identifier, names or [_NO_COLUMNS])))
    return db.workspace().table("outside", sql("merged", rows=every, columns=columns))


def attach(source: Source, outside: Outside) -> Source:
    """The source with each table under its name."""
    db = source.db
    for name in source.config.tables:
        if db.has(name.lower()):
            raise InputError(f"[tables] {name} is the name of one of ledgerlib's own. Rename it.")
        if name in outside.rows:
            handle = identifier(name) if db.local else name.lower()  # Spark adds its own quotes
            db.view(handle, f"select * from {outside.rows[name]}")
    if source.config.rules and db.local:
        db.run(sql("number"))
    reading = replace(source.reading, files={**source.reading.files, **outside.files})
    extras = [*source.extras, *outside.rows]
    return replace(source, reading=reading, extras=extras, unsent=outside.unsent)


def _read(db: Database, config: Config, parts: Sequence[Part]) -> Raw:
    relations = []
    for part in parts:
        if part.problem:
            raise InputError(part.problem)
        if not part.columns:
            relations.append(f"(select '' as {identifier(_NO_COLUMNS)} where false)")
            continue
        # Numbered, since a header may be one of the names that reading adds, such as `file`.
        headers = {f"column_{n}": key for n, key in enumerate(filter(None, part.columns))}
        text = Column(blank=True, trimmed=True)
        table = Table("outside", {c: replace(text, header=key) for c, key in headers.items()})
        rows = typed.read(db, table, [typed.Numbered(0, 0, part)], config.input).query
        named = ", ".join(f"{column} as {identifier(key)}" for column, key in headers.items())
        relations.append(f"(select {named} from ({rows}))")
    return merged(db, relations)
