"""The screen's part of the cache: the snapshot of balances and the refs already applied."""

from collections.abc import Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from ledgerlib.archive.folder import Folder
from ledgerlib.checks.screen.blocks import Block, Spilled, find, spill
from ledgerlib.checks.screen.scan import leg_columns, scan
from ledgerlib.checks.screen.screen import BLOCK_ROWS, Screen
from ledgerlib.checks.screen.suspects import Suspects, member
from ledgerlib.core.arrays import distinct, ranges
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.sources.source import Source


class CachedScreen:
    """Screens tonight's legs alone, if `kept` has last night's state."""

    def __init__(self, archive: Folder, kept: Mapping[str, Any]) -> None:
        self._archive, self._kept = archive, kept
        self._stored: dict[Path, dict[str, Any]] = {}  # blocks that are in the archive already
        self._saved: Future[dict[str, Any]] | None = None

    def add(
        self, new_legs: str, writer: Executor, source: Source, fingerprint: str, recent: str
    ) -> Suspects:
        columns = repr(leg_columns(source))
        restored = self._restored() if self._kept.get("columns") == columns else None
        screen, rows = restored or Screen(), new_legs if restored else "recorded_legs"
        suspects = screen.add(source, fingerprint, recent, rows, source.db.folder)
        self._saved = writer.submit(lambda: self._save(screen) | {"columns": columns})
        return suspects

    def sharing_a_ref(self, db: Database, rows: str) -> str | None:
        """A condition on `seq`, for the earlier rows that have the ref of one of these."""
        if not (screen := self._restored()):
            return None
        refs = scan(db, {"ref": "hash(ref)"}, rows, BLOCK_ROWS, lambda block: block["ref"])
        runs = find(screen.stored["ref"], distinct(*refs))
        return member(db, "seq", "sharing_a_ref", ranges(runs["seq"], runs["size"]))

    def entry(self) -> dict[str, Any]:
        """What the manifest should hold, once the files are written."""
        return self._saved.result() if self._saved else {}

    def _restored(self) -> Screen | None:
        def load(stored: dict[str, Any]) -> Block:
            path = self._archive.checked(stored["file"])
            self._stored[path] = stored
            return Spilled(path, stored["length"], dict(stored["types"]))

        if cached := self._kept.get("blocks"):
            with suppress(InputError):
                blocks = {name: [*map(load, each)] for name, each in cached.items()}
                return Screen(blocks, self._kept["counts"])
        return None

    def _save(self, screen: Screen) -> dict[str, Any]:
        def store(block: Block) -> dict[str, Any]:
            if isinstance(block, Spilled) and block.path in self._stored:
                return self._stored[block.path]
            stored: dict[str, Any] = {}

            def write(path: Path) -> None:
                spilled = spill(block, path)
                stored.update(length=spilled.length, types=[*spilled.types.items()])

            file = self._archive.add("screen", write, "cache")
            return stored | {"file": file}

        screen.compact()
        blocks = {name: [*map(store, each)] for name, each in screen.stored.items()}
        return {"blocks": blocks, "counts": screen.counts}
