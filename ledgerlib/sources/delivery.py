"""The files of one load, each recognised as a table of some system."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ledgerlib.core import progress
from ledgerlib.core.config import COLUMN_NAMES, Config
from ledgerlib.core.database import Database
from ledgerlib.core.sql import Raw
from ledgerlib.reading import typed
from ledgerlib.reading.files import find_parts
from ledgerlib.reading.parts import Part, column_key
from ledgerlib.reading.schema import Table
from ledgerlib.reading.spellings import Proved, Typed
from ledgerlib.reading.typed import Numbered, Read
from ledgerlib.sources import pithy, postgres, table, vixen
from ledgerlib.sources.outside import Outside, claim
from ledgerlib.sources.recognise import has_log, sort_parts, unrecognised
from ledgerlib.sources.system import System


@dataclass(frozen=True)
class Delivery:
    systems: Sequence[System]
    parts: Mapping[str, Sequence[Numbered]]  # by table
    strangers: Sequence[Part]
    logs: Mapping[str, Raw]  # each log's rows, copies and all
    read: Read
    next_part: int  # the number for the first part of a later delivery
    proved: Mapping[str, Proved]  # what each log showed of its spellings
    filtered: int = 0  # rows that failed a `where`
    outside: Outside = field(default_factory=Outside)

    @property
    def tables(self) -> dict[str, Table]:
        """Every table that some system knows, whether or not it came."""
        return {each.name: each for system in self.systems for each in system.tables}


def systems(config: Config, parts: Sequence[Part]) -> list[System]:
    """Every system, in the order in which they claim parts."""
    plain = table.system(config, parts)
    known = [vixen.SYSTEM, pithy.SYSTEM]
    if any(part.document for part in parts):
        from ledgerlib.sources import requests, roblox

        known += [roblox.SYSTEM, requests.SYSTEM]
    return [plain] if config.columns or config.logs else [*known, plain]


def known_system(parts: Sequence[Part]) -> str | None:
    """The system that wrote these parts, if it is one that needs no config."""
    *known, _ = systems(Config(), parts)
    return next((system.name for system in known if has_log(parts, system.tables)), None)


def find(
    db: Database, sources: Sequence[Any], config: Config, known: type[frozenset[str]] = frozenset
) -> tuple[list[Part], set[Path]]:
    """Every part in the sources, and the files that were asked for by name."""
    progress.step("Finding the tables")
    headers = {t.header(c) for s in systems(config, ()) for t in s.tables for c in t.sources}
    local = [
        postgres.download(each, db.folder / f"postgres-{at}") if postgres.is_address(each) else each
        for at, each in enumerate(sources)
    ]
    keys = known(map(column_key, [*headers, *COLUMN_NAMES]))
    return find_parts(db, local, config.input, keys, all(log.files for log in config.all_logs))


def receive(
    db: Database,
    sources: Sequence[Any],
    config: Config,
    earlier: Sequence[Part] = (),
    first_part: int = 0,
    spellings: Mapping[str, Collection[str]] | None = None,
) -> Delivery:
    """Read the sources on this machine.

    An archive gives the headers it has seen as `earlier`, and what its logs proved as `spellings`.
    """
    found, named = find(db, sources, config)
    outside, parts = claim(db, config, found)

    def read(table: Table, parts: Sequence[Numbered]) -> Typed:
        known = Proved((spellings or {}).get(table.name, ()))
        return typed.read(db, table, parts, config.input, known)

    candidates = systems(config, [*parts, *earlier])
    return replace(recognised(db, candidates, parts, named, read, first_part), outside=outside)


def recognised(
    db: Database,
    candidates: Sequence[System],
    parts: Sequence[Part],
    named: Collection[Path],
    read: Read,
    first_part: int = 0,
) -> Delivery:
    tables = [each for system in candidates for each in system.tables]
    found, strangers = sort_parts(parts, tables, named, first_part)
    logs, proved, filtered = {}, {}, 0
    for log in (each for each in tables if each.name in found and each.role == "log"):
        progress.step(f"Reading {log.name}")
        query, proved[log.name] = read(log, found[log.name])
        if log.where:
            filtered += db.value(f"select count(*) from ({query}) as judged where filtered")
            query = f"select * exclude (filtered) from ({query}) as judged where not filtered"
        logs[log.name] = db.view(f"{log.name}_sent", query)
    is_by_name = all(each.files for each in tables if each.role == "log")
    if (
        not logs
        and strangers
        and not is_by_name
        and not (found and all(part.foreign for part in strangers))
    ):
        raise unrecognised(strangers[0])
    return Delivery(
        candidates, found, strangers, logs, read, first_part + len(parts), proved, filtered
    )
