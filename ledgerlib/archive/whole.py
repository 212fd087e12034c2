"""The archive and any new exports, as one source."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ledgerlib import sources
from ledgerlib.archive import memory, recovery, tables, vanished
from ledgerlib.archive.folder import Folder
from ledgerlib.checks.findings import CheckResult, Finding
from ledgerlib.config import Config, ConfigLike, read_config
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.system import Source, System


def open_archive(path: Any, others: Sequence[Any], config: ConfigLike, reducer: Any) -> Source:
    """The archive as a source, under the last run's config unless another is given."""
    folder = Folder(path)
    if not folder.manifest["runs"]:
        raise InputError(f"The archive {path} is empty: no run has finished yet.")
    settings = read_config(config or folder.manifest["config"] or None)
    source, known, _ = joined(folder, others, settings, reducer)
    sources.build(source, known)
    vanished.recall(source, folder)
    earlier, lacking = memory.remembered(folder), lacks_state(source.db, folder)

    def recall(findings: list[Finding], results: list[CheckResult]) -> None:
        asked = {result.check for result in results}
        standing = {id_: replace(f) for id_, f in earlier.items() if f.check in asked}
        memory.compare(findings, results, standing, lacking)

    source.recall = recall
    return source


def lacks_state(db: Database, folder: Folder) -> bool:
    """Whether a table of balances or holds that some night had is absent now."""
    return not all(map(db.has, folder.manifest["tables"]))


def joined(
    folder: Folder, exports: Sequence[Any], config: Config, reducer: Any
) -> tuple[Source, list[System], list[Table]]:
    """The whole tables, the systems to build on them, and the tables that came in the exports."""
    source = Source(Database(config.engine.memory), config, reducer)
    source.notes += [*recovery.take_back(source, folder), *folder.notes()]
    if exports:
        sources.read_tables(source, exports, folder.manifest["next_part"])
    known = tables.candidates(source, folder)
    came = tables.join(source, folder, known)
    if exports and not any(
        source.db.rows(f"select 1 from {t.name}{'_sent' * (t.role == 'log')} limit 1")
        for t in came
        if t.role != "lookup"
    ):
        raise InputError("The export is empty: it has no journal rows and no balances.")
    return source, known, came
