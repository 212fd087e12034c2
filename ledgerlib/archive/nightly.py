"""One night's run: add the export to the archive, verify the whole, and remember the findings."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import partial
from os import PathLike
from typing import Any

from ledgerlib.archive import memory, outside, records, recovery, tables
from ledgerlib.archive.folder import Folder, writing
from ledgerlib.archive.whole import Joined, joined, stored_config
from ledgerlib.checks import catalogue
from ledgerlib.checks.findings import Facts, Finding, Memory, Restated
from ledgerlib.checks.report import Report
from ledgerlib.checks.run import is_screened, run_checks
from ledgerlib.core import progress
from ledgerlib.core.config import Config, ConfigLike
from ledgerlib.core.config_file import read_config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import count
from ledgerlib.journal import Journal
from ledgerlib.reading.archives import is_archive
from ledgerlib.sources import summaries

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
        whole = joined(folder, exports, settings, reducer, complete)
        source, past, db = whole.source, whole.past, whole.source.db
        _recheck_one_part(folder)
        # Written while the postings are checked, which leaves a core idle at times.
        saving = [
            writer.submit(tables.save, db.sibling(), folder, table, whole.growths.get(name))
            for name, table in whole.delivery.tables.items()
            if name in whole.delivery.logs or name in whole.chosen.taken
        ]
        cache, screen, checked = whole.cache, None, past
        if is_screened(source):
            from ledgerlib.archive.screens import CachedScreen

            new_legs = cache.admit(source, past.new_legs)
            unscreened = new_legs if source.stable_under is None else whole.unscreened
            source, screen = replace(source, summaries=cache), CachedScreen(folder, cache.kept)
            checked = replace(past, source=source, screen=partial(screen.add, unscreened, writer))
            cache.by_day(summaries.totals)  # for the report, which is read after the commit
        if "openings" in whole.worked_out and "openings" not in folder.manifest:
            # The table came, and as the first it gives the openings instead of testing them.
            only, require = only and only | require, require - {"balance-drift"}
        report = Journal(source, checked).verify(only, require, strict)
        progress.step("Writing the archive")
        for each in saving:
            each.result()
        outside.save(db, folder, whole.delivery)
        for name, rows in whole.worked_out.items():
            tables.keep_rows(db, folder, name, rows)
        last_seq = source.last_seq
        folder.manifest["cache"] = screen and cache.entry(last_seq) | screen.entry()
        resolved = report.memory.resolved if report.memory else []
        records.keep(folder, report.findings)
        # A system's further logs, such as its op keys, are no rows of the journal.
        journals = [name for name in whole.growths if whole.delivery.tables[name].mapped]
        added = sum(whole.growths[name].added for name in journals or [*whole.growths][:1])
        nights = memory.add_night(folder, added, report.findings, len(resolved))
        restated = _restated(db, folder, past.new_legs) if past.new_legs else []
        _carry_on(folder, whole, [check.check for check in report.checks], last_seq)
        folder.commit()
    notes = [*report.notes, f"Added {count(added, 'row')} to the archive."]
    if days := sorted({str(each.day) for each in restated}):
        notes.append(
            f"Late rows restated {count(len(days), 'closed day')}: {', '.join(days[-9:])}."
        )
    earlier = {finding.id: finding for finding in report.findings}
    past = replace(past, earlier=earlier, nights=nights, judged=folder.manifest["judged"])
    journal = Journal(source, replace(past, new_legs=None, rejudges_state=False))
    return replace(report, notes=notes, journal=journal, memory=Memory(nights, resolved, restated))


def acknowledge(
    id_: str, reason: str, *, archive: str | PathLike[str], adopt: bool = False
) -> list[Finding]:
    """Stop a finding, and those that it explains, from failing the run. Gives them all.

    With `adopt`, the latest version of a rewritten row is replayed from now on.
    """
    with writing(archive, create=False) as folder:
        config = read_config(folder.manifest.get("config") or None)
        if folder.unnamed():  # later nights are taken back first, with their findings
            recovery.take_back(Database(), config, folder)
        covered = records.acknowledge(folder, id_, reason)
        if adopt:
            _adopt(folder, config, id_)
        folder.commit()
    return covered


def _adopt(folder: Folder, config: Config, id_: str) -> None:
    source = joined(folder, (), config, None).source
    found = run_checks(source, {"rewritten-history"}).findings
    facts = next((finding.facts for finding in found if finding.id == id_), Facts())
    if "log" not in facts:
        raise InputError(f"{id_} is no row that came back changed, so there is nothing to adopt.")
    adopted = folder.manifest["tables"][facts["log"]].setdefault("adopted", {})
    adopted[facts["variant"]] = folder.manifest["next_part"]
    folder.manifest["cache"] = None


def _carry_on(folder: Folder, whole: Joined, checks: list[str], last_seq: int) -> None:
    """Note in the manifest what the next run starts from."""
    manifest, past = folder.manifest, whole.past
    if whole.chosen.digest:
        manifest.setdefault("seen", []).append(whole.chosen.digest)
        manifest.setdefault("began", manifest.get("last_time"))
        manifest |= {"settled_seq": past.settled, "table_seq": last_seq}
    manifest["last_change"] = whole.chosen.since
    manifest["judged"] = memory.judged_after(past, checks, last_seq)
    manifest["config"] = stored_config(whole.source.config)
    manifest["next_part"] = whole.delivery.next_part
    spellings = manifest.setdefault("spellings", {})
    for log, proved in whole.delivery.proved.items():
        spellings[log] = sorted(proved.union(spellings.get(log, ())))
    manifest["runs"] += 1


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
