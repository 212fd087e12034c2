"""One night's run: add the export to the archive, verify the whole, and remember the findings."""

from __future__ import annotations

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from datetime import datetime
from os import PathLike
from typing import Any

from ledgerlib.archive import memory, outside, recovery, tables
from ledgerlib.archive.folder import Folder, writing
from ledgerlib.archive.tables import Growth
from ledgerlib.archive.whole import joined
from ledgerlib.checks import catalogue
from ledgerlib.checks.findings import Finding, Memory, Restated
from ledgerlib.checks.report import Report
from ledgerlib.checks.run import is_screened
from ledgerlib.core import progress
from ledgerlib.core.config import Config, ConfigLike, read_config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import count
from ledgerlib.journal import Journal
from ledgerlib.reading.archives import is_archive
from ledgerlib.reading.schema import Table

sql = Queries(__file__)

_NIGHTLY_BYTES = 50_000_000


def nightly(
    *exports: Any,
    archive: str | PathLike[str],
    config: ConfigLike = None,
    reducer: Any = None,
    only: str | Iterable[str] | None = None,
    require: str | Iterable[str] = (),
    strict: bool = False,
    complete: bool = False,
) -> Report:
    """Verify the archive with these exports added. A run that raises changes nothing.

    `complete` declares that the exports hold the whole history, so an absent row is a finding.
    """
    settings = read_config(config)
    # Refused before any reading.
    only, require = catalogue.named(only, settings), catalogue.named(require, settings)
    if not str(archive):
        raise InputError("--archive is empty. Name a folder.")
    if not exports or any(map(is_archive, exports)):
        raise InputError("Give tonight's export as the source, and the archive as --archive.")
    with writing(archive) as folder, ThreadPoolExecutor(2) as writer:
        source, delivery, growths, past = joined(folder, exports, settings, reducer, complete)
        db, (name, growth) = source.db, next(iter(growths.items()))
        _recheck_one_part(folder)
        # Written while the postings are checked, which leaves a core idle at times.
        saving = [
            writer.submit(tables.save, db.sibling(), folder, delivery.tables[t], growths.get(t))
            for t in delivery.parts
        ]
        new_legs, screen = _new_legs(db, delivery.tables[name], growth), None
        if source.stable_under is not None and is_screened(source):
            from ledgerlib.archive.cache import CachedScreen

            screen = CachedScreen(folder, new_legs, writer)
        report = Journal(source, replace(past, screen=screen)).verify(only, require, strict)
        progress.step("Writing the archive")
        for each in saving:
            each.result()
        outside.save(db, folder, delivery)
        # None if no check needed the screen, so that the next one that does starts afresh.
        folder.manifest["cache"] = screen and screen.entry()
        resolved = report.memory.resolved if report.memory else []
        memory.keep(folder, report.findings)
        nights = memory.add_night(folder, growth.added, report.findings, len(resolved))
        restated = _restated(db, folder, new_legs)
        folder.manifest["config"] = _stored_config(settings)
        folder.manifest["next_part"] = delivery.next_part
        folder.manifest["runs"] += 1
        folder.commit()
    notes = [*report.notes, f"Added {count(growth.added, 'row')} to the archive."]
    if days := sorted({str(each.day) for each in restated}):
        notes.append(
            f"Late rows restated {count(len(days), 'closed day')}: {', '.join(days[-9:])}."
        )
    earlier = {finding.id: finding for finding in report.findings}
    journal = Journal(source, replace(past, earlier=earlier, nights=nights, moved_on=False))
    return replace(report, notes=notes, journal=journal, memory=Memory(nights, resolved, restated))


def acknowledge(id_: str, reason: str, *, archive: str | PathLike[str]) -> list[Finding]:
    """Stop a finding, and those that it explains, from failing the run. Gives them all."""
    with writing(archive, create=False) as folder:
        if folder.unnamed():  # later nights are taken back first, with their findings
            recovery.take_back(
                Database(), read_config(folder.manifest.get("config") or None), folder
            )
        covered = memory.acknowledge(folder, id_, reason)
        folder.commit()
    return covered


def _new_legs(db: Database, log: Table, growth: Growth) -> Raw:
    if not growth.kept:
        return Raw("recorded_legs")
    if not growth.new:
        return Raw("(select * from recorded_legs where false)")
    if len(log.key) == 1 and (number := tables.numbering(db, log, growth.new)):
        low = db.value(f"select min({number}) from {growth.new}")
        return sql("new_by_number", low=low, number=number, rows=growth.new)
    return sql("new_by_origin")


def _restated(db: Database, folder: Folder, new_legs: Raw) -> list[Restated]:
    """Days before the one that was still open after the last run."""
    previous = folder.manifest.get("last_time")
    # By the last row and not the latest time, which one wrong clock could put years ahead.
    seq, time = db.rows(sql("last_row", rows=new_legs))[0]
    if time and seq >= folder.manifest.get("last_seq", seq):
        folder.manifest |= {"last_seq": seq, "last_time": time.isoformat()}
    if not previous:
        return []
    open_day = datetime.fromisoformat(previous[:10])
    return [Restated(*day) for day in db.rows(sql("days", rows=new_legs, before=open_day))]


def _recheck_one_part(folder: Folder) -> None:
    """Decay on a disk leaves no sign in a file's dates, so runs take turns at rereading parts."""
    parts = [part for kept in folder.manifest["tables"].values() for part in kept["parts"]]
    # The golden ratio spreads the turns evenly over a list that keeps growing.
    if parts := [part for part in parts if part["run"] < folder.run - 1]:
        part = parts[int(folder.run * 0.618034 % 1 * len(parts))]
        # A first night may hold years, so a part takes its turns as often as its size allows.
        if folder.run % min(30, 1 + part["stamp"][0] // _NIGHTLY_BYTES) == 0:
            folder.checked(part, thoroughly=True)


def _stored_config(config: Config) -> dict[str, Any]:
    """The sections that differ from the defaults, less those about one machine or one night."""
    defaults = asdict(Config())
    sections = {
        name: section
        for name, section in asdict(config).items()
        if section != defaults[name] and name not in ("engine", "archive")
    }
    stored: dict[str, Any] = json.loads(json.dumps(sections, default=str))
    return stored
