"""The screen's state from night to night: the snapshot of balances and the refs already applied.

It is made of DuckDB's hashes, so it is only ever a cache. If it is damaged, or anything that
shaped it has changed, it is made again from the rows.
"""

from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

from ledgerlib.archive.folder import Folder
from ledgerlib.checks.screen.blocks import Block, Spilled, spill
from ledgerlib.checks.screen.scan import leg_columns
from ledgerlib.checks.screen.screen import Screen
from ledgerlib.checks.screen.suspects import Suspects
from ledgerlib.core.errors import InputError
from ledgerlib.sources.source import Source

_LAYOUT = 5  # of the blocks and their manifest entry. A cache of any other is made again


class CachedScreen:
    """Screens tonight's rows alone, where last night's state can be trusted."""

    def __init__(self, archive: Folder, new_legs: str, writer: Executor) -> None:
        self._archive, self._new_legs, self._writer = archive, new_legs, writer
        self._stored: dict[Path, dict[str, Any]] = {}  # blocks that are in the archive already
        self._saved: Future[dict[str, Any]] | None = None

    def __call__(self, source: Source, fingerprint: str) -> Suspects:
        shaped_by = _shaped_by(source)
        restored = self._restored(shaped_by)
        screen = restored or Screen()
        suspects = screen.add(
            source, fingerprint, self._new_legs if restored else "recorded_legs", source.db.folder
        )
        self._saved = self._writer.submit(self._save, screen, shaped_by)
        return suspects

    def entry(self) -> dict[str, Any] | None:
        """What the manifest should hold, once the files are written."""
        return self._saved.result() if self._saved else None

    def _restored(self, shaped_by: str) -> Screen | None:
        def load(stored: dict[str, Any]) -> Block:
            path = self._archive.checked(stored["file"])
            self._stored[path] = stored
            return Spilled(path, stored["length"], dict(stored["types"]))

        cached = self._archive.manifest.get("cache")
        if not cached or cached["shaped_by"] != shaped_by:
            return None
        try:
            blocks = {name: [*map(load, each)] for name, each in cached["blocks"].items()}
        except InputError:
            return None
        return Screen(blocks, cached["counts"])

    def _save(self, screen: Screen, shaped_by: str) -> dict[str, Any]:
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
        return {"shaped_by": shaped_by, "blocks": blocks, "counts": screen.counts}


def _shaped_by(source: Source) -> str:
    engine = source.db.rows("select version(), hash('a text longer than twelve', 1)")
    settings = source.config.accounts, source.config.journal, source.opening, source.stable_under
    return repr((_LAYOUT, engine, settings, source.amount_type, leg_columns(source)))
