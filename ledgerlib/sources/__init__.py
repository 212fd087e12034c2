"""Exports to postings: read the tables, count each row once, and let each system build on them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ledgerlib import progress
from ledgerlib.config import COLUMN_NAMES, Config
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.sources import overlap, pithy, postgres, postings, rewritten, table, vixen
from ledgerlib.sources.reading import typed
from ledgerlib.sources.reading.files import find_parts
from ledgerlib.sources.reading.parts import Part, fold
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.recognise import sort_parts
from ledgerlib.sources.system import Source, System
from ledgerlib.text import count

Reader = Callable[[Table, Sequence[typed.Numbered]], str]


def systems(config: Config, parts: Sequence[Part]) -> list[System]:
    """Every system, in the order in which they claim parts and build."""
    plain = table.system(config, parts)
    known = [vixen.SYSTEM, pithy.SYSTEM]
    if any(part.document for part in parts):
        from ledgerlib.sources import requests, roblox

        known += [roblox.SYSTEM, requests.SYSTEM]
    return [plain] if config.columns else [*known, plain]


def find(db: Database, sources: Sequence[Any], config: Config) -> tuple[list[Part], set[Path]]:
    """Every part in the sources, and the files that were asked for by name."""
    progress.step("Finding the tables")
    headers = {t.header(c) for s in systems(config, ()) for t in s.tables for c in t.columns}
    local = [
        postgres.download(each, db.folder / f"postgres-{at}") if postgres.is_address(each) else each
        for at, each in enumerate(sources)
    ]
    return find_parts(db, local, config.input, set(map(fold, [*headers, *COLUMN_NAMES])))


def read_tables(source: Source, sources: Sequence[Any], first_part: int = 0) -> list[System]:
    """Put every recognised table of the sources in the database. Gives the systems to build."""
    source.parts, named = find(source.db, sources, source.config)
    read = partial(typed.read, source.db, settings=source.config.input)
    return take_parts(source, named, read, first_part)


def take_parts(source: Source, named: set[Path], read: Reader, first_part: int = 0) -> list[System]:
    """Recognise `source.parts`, and make each table from the query that `read` gives for it."""
    db = source.db
    candidates = systems(source.config, source.parts)
    tables = [each for system in candidates for each in system.tables]
    found, strangers = sort_parts(source.parts, tables, named, first_part)
    source.parts_read = [each.part for parts in found.values() for each in parts]
    logs = [each for each in tables if each.name in found and each.role == "log"]
    if strangers and not logs:
        raise table.unrecognised(strangers[0])
    if left := [part.label for part in strangers if not part.holds_export]:
        shown = ", ".join(left[:5]) + (", ..." if len(left) > 5 else "")
        source.notes.append(f"Left out {count(len(left), 'file')} of no known table: {shown}.")
    for log in logs:
        progress.step(f"Reading {log.name}")
        db.view(f"{log.name}_read", read(log, found[log.name]))
        if compared := overlap.add_up(db, log, f"{log.name}_read", len(found[log.name]) > 1):
            source.probes["rewritten-history"].append(rewritten.overlaps(log, compared))
    for state in (each for each in tables if each.name in found and each.role != "log"):
        parts = found[state.name]
        if logs and len({part.export for part in parts}) > 1:
            parts = overlap.latest(db, logs[0], parts)
        db.view(state.name, read(state, parts))
        if len(parts) > 1 and state.role == "state":
            overlap.refuse_two_states(db, state)
    return candidates


def build(source: Source, candidates: Sequence[System]) -> None:
    """Let each system whose tables are there build its relations, then complete the postings."""
    db = source.db
    progress.step("Building the postings")
    present = [system for system in candidates if any(db.has(t.name) for t in system.tables)]
    journals = [s.name for s in present if db.has(s.tables[0].name) and s.tables[0].role == "log"]
    if len(set(journals) - {"requests"}) > 1:
        raise InputError(f"These are exports of {' and '.join(journals)}. Load one at a time.")
    for system in present:
        system.build(source)
    if not db.has("legs"):
        labels = ", ".join(part.label for part in source.parts[:5]) or "no readable file"
        raise InputError(f"There is no journal among the sources, which hold {labels}.")
    if not source.skipped and not source.first_legs:
        raise InputError("The journal is empty: it has no rows.")
    source.system = source.system or journals[0]
    postings.complete(source)
