"""The screen's state from night to night: the snapshot of balances and the refs already applied.

It is made of DuckDB's hashes, so it is only ever a cache. If it is damaged, or anything that
shaped it has changed, it is made again from the rows.
"""

from concurrent.futures import Executor, Future
from typing import Any

import numpy as np

from ledgerlib.archive.folder import Entry, Folder
from ledgerlib.arrays import Array
from ledgerlib.checks.scope import Scope
from ledgerlib.checks.screen.scan import leg_columns
from ledgerlib.checks.screen.screen import Screen
from ledgerlib.checks.screen.suspects import Suspects
from ledgerlib.errors import InputError

_LAYOUT = 3


class CachedScreen:
    """Screens tonight's rows alone, where last night's state can be trusted."""

    def __init__(self, archive: Folder, new_legs: str, writer: Executor) -> None:
        self._archive, self._new_legs, self._writer = archive, new_legs, writer
        # Arrays that are in a file already, by id. Holding each keeps its id from being reused.
        self._stored: dict[int, tuple[Array, Entry]] = {}
        self._saved: Future[dict[str, Any]] | None = None

    def __call__(self, scope: Scope) -> Suspects:
        shaped_by = _shaped_by(scope)
        restored = self._restored(shaped_by)
        screen = restored or Screen()
        suspects = screen.take(
            scope, self._new_legs if restored else "recorded_legs", scope.db.folder
        )
        self._saved = self._writer.submit(self._save, screen, shaped_by)
        return suspects

    def entry(self) -> dict[str, Any] | None:
        """What the manifest should hold, once the files are written."""
        return self._saved.result() if self._saved else None

    def _restored(self, shaped_by: str) -> Screen | None:
        def load(stored: Any) -> Any:
            if isinstance(stored, list):
                return [*map(load, stored)]
            if not isinstance(stored, dict):
                return stored
            if "sha256" not in stored:
                return {name: load(inner) for name, inner in stored.items()}
            array = np.load(self._archive.checked(stored), mmap_mode="r").view(np.ndarray)
            self._stored[id(array)] = array, stored
            return array

        cached = self._archive.manifest.get("cache")
        if not cached or cached["shaped_by"] != shaped_by:
            return None
        try:
            return Screen(**load(cached["screen"]))
        except InputError:
            return None

    def _save(self, screen: Screen, shaped_by: str) -> dict[str, Any]:
        def store(value: Any) -> Any:
            if isinstance(value, list):
                return [*map(store, value)]
            if isinstance(value, dict):
                return {name: store(inner) for name, inner in value.items()}
            if not isinstance(value, np.ndarray):
                return value
            if id(value) in self._stored:
                return self._stored[id(value)][1]
            return self._archive.add("screen.npy", lambda path: np.save(path, value), "cache")

        return {"shaped_by": shaped_by, "screen": store(vars(screen.compacted()))}


def _shaped_by(scope: Scope) -> str:
    db, source = scope.db, scope.source
    renamed = "select sum(hash(asset, address)) from asset_names" if db.has("asset_names") else "0"
    engine = db.rows(f"select version(), hash('a text longer than twelve', 1), ({renamed})")
    settings = scope.config.accounts, scope.config.journal, source.opening
    return repr((_LAYOUT, engine, settings, scope.amount_type, leg_columns(scope)))
