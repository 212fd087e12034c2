"""One night's run: add the export to the archive, verify the whole, and remember the findings."""

from __future__ import annotations

import json
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict
from datetime import datetime
from os import PathLike
from typing import Any

from ledgerlib import progress, sources
from ledgerlib.archive import memory, tables, vanished
from ledgerlib.archive.cut_entries import soften_cut_entries
from ledgerlib.archive.folder import Folder, writing
from ledgerlib.archive.whole import joined, lacks_state
from ledgerlib.checks import catalogue
from ledgerlib.checks.findings import CheckResult, Finding
from ledgerlib.checks.report import Report
from ledgerlib.checks.run import refuse_skipped, run_checks, worth_screening
from ledgerlib.config import Config, ConfigLike, read_config
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.journal import Journal
from ledgerlib.sources.reading.archives import is_archive
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.system import Source
from ledgerlib.sql import Queries, Raw
from ledgerlib.text import count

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
    required, wanted = catalogue.named(require), catalogue.named(only)
    if not str(archive):
        raise InputError("--archive is empty. Name a folder.")
    if not exports or any(map(is_archive, exports)):
        raise InputError("Give tonight's export as the source, and the archive as --archive.")
    with writing(archive) as folder, ThreadPoolExecutor(2) as writer:
        source, known, came = joined(folder, exports, read_config(config), reducer)
        db = source.db
        _recheck_one_part(folder)
        # Written while the postings are built and checked, which leaves a core idle at times.
        saved = {t.name: writer.submit(tables.save, db.sibling(), folder, t) for t in came}
        logs = [t for s in known for t in s.tables if t.role == "log" and db.has(t.name)]
        sources.build(source, known)
        log = logs[0]
        if complete:
            vanished.compare(source, folder, log)
        vanished.recall(source, folder)
        new_legs = _new_legs(db, log)
        results, findings = _verify(source, folder, wanted and wanted | required, new_legs, writer)
        refuse_skipped(results, required)
        progress.step("Writing the archive")
        added = {name: rows.result() for name, rows in saved.items()}.get(log.name, 0)

        earlier = memory.remembered(folder)
        soften_cut_entries(db, findings, earlier)
        resolved = memory.compare(findings, results, earlier, lacks_state(db, folder))
        memory.keep(folder, findings)
        nights = memory.add_night(folder, added, findings, len(resolved))
        restated = _restated(db, folder, new_legs)
        folder.manifest["config"] = _stored_config(source.config)
        folder.manifest["next_part"] += len(source.parts)
        folder.manifest["runs"] += 1
        folder.commit()
    notes = [*source.notes, f"Added {count(added, 'row')} to the archive."]
    if days := sorted({str(each.day) for each in restated}):
        notes.append(
            f"Late rows restated {count(len(days), 'closed day')}: {', '.join(days[-9:])}."
        )
    remembered = memory.Memory(nights, resolved, restated)
    return Report(results, findings, notes, Journal(source), strict, remembered)


def acknowledge(id_: str, reason: str, *, archive: str | PathLike[str]) -> list[Finding]:
    """Stop a finding, and those that it explains, from failing the run. Gives them all."""
    with writing(archive, create=False) as folder:
        if folder.unnamed():  # later nights are taken back first, with their findings
            joined(folder, (), read_config(folder.manifest.get("config") or None), None)
        covered = memory.acknowledge(folder, id_, reason)
        folder.commit()
    return covered


def _verify(
    source: Source, folder: Folder, only: set[str], new_legs: str, writer: Executor
) -> tuple[list[CheckResult], list[Finding]]:
    screen = None
    if source.append_only and worth_screening(source):
        from ledgerlib.archive.cache import CachedScreen

        screen = CachedScreen(folder, new_legs, writer)
    results = run_checks(source, only, screen)
    # None if no check needed the screen, so that the next one that does starts afresh.
    folder.manifest["cache"] = screen and screen.entry()
    return results


def _new_legs(db: Database, log: Table) -> Raw:
    rows = f"{log.name}_new"
    if not db.has(f"{log.name}_kept"):
        return Raw("recorded_legs")
    if not db.has(rows):
        return Raw("(select * from recorded_legs where false)")
    if len(log.key) == 1 and (number := tables.numbering(db, log, rows)):
        low = db.value(f"select min({number}) from {rows}")
        return sql("new_by_number", low=low, number=number, rows=Raw(rows))
    return sql("new_by_origin")


def _restated(db: Database, folder: Folder, new_legs: Raw) -> list[memory.Restated]:
    """Days before the one that was still open after the last run."""
    previous = folder.manifest.get("last_time")
    # By the last row and not the latest time, which one wrong clock could put years ahead.
    seq, time = db.rows(sql("last_row", rows=new_legs))[0]
    if time and seq >= folder.manifest.get("last_seq", seq):
        folder.manifest |= {"last_seq": seq, "last_time": time.isoformat()}
    if not previous:
        return []
    open_day = datetime.fromisoformat(previous[:10])
    return [memory.Restated(*day) for day in db.rows(sql("days", rows=new_legs, before=open_day))]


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
