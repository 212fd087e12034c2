"""Take a journal through the screens, and fetch the suspects' rows."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ledgerlib.checks.screen import entries, holdings
from ledgerlib.checks.screen.blocks import blocks, group_hashes, statements
from ledgerlib.checks.screen.fingerprints import (
    ESCROW,
    HOLDER,
    NONE,
    Array,
    Columns,
    among,
    distinct,
    fetch,
    remember,
)
from ledgerlib.database import Database
from ledgerlib.sql import Raw

if TYPE_CHECKING:
    from ledgerlib.checks.scope import Scope

GROUPS = ("entry", "ref", "holding")

_MOST_ROWS_INDEXED_IN_MEMORY = 20_000_000
_MOST_LISTED = 2_000  # more values than this go in a table, not in the query


@dataclass
class Suspects:
    hashes: Columns
    examined: dict[str, int]
    has_escrow: bool
    states_world: bool
    _made: set[str] = field(default_factory=set)

    def narrowed(self, scope: Scope, group: str, relation: str) -> Raw:
        """A view of the rows in the suspect groups, and no others."""
        db, name = scope.db, f"suspect_{group}_{relation}"
        if name in self._made:
            return Raw(name)
        self._made.add(name)
        rows = "suspect_rows" if relation == "recorded_legs" else relation
        chosen = _member(db, group_hashes(scope)[group], f"{name}_hashes", self.hashes[group])
        db.view(name, f"select * from {rows} where {chosen}")
        return Raw(name)


@dataclass
class Screen:
    """All that is carried from one block to the next."""

    snapshot: Columns = field(default_factory=holdings.empty)
    # The hashes met so far, in sorted runs that share none.
    seen: dict[str, list[Array]] = field(default_factory=lambda: {"entry": [], "ref": []})
    suspect: Columns = field(default_factory=lambda: dict.fromkeys(GROUPS, NONE))
    stated_rows: int = 0
    # Which rows each group has, a block at a time: see `_index`.
    indexes: list[Array | Path] = field(default_factory=list)

    def take(self, scope: Scope, rows: str, spill_to: Path | None = None) -> Array:
        """Screen the relation `rows`: legs that were not taken before. Gives their twin prints."""
        seen = {group: [NONE] for group in self.seen}
        twin_prints = [NONE]
        # NumPy lets go of the interpreter, so the holdings are screened beside the rest.
        with ThreadPoolExecutor(1) as pool:
            for block in blocks(scope, rows):
                replayed = pool.submit(holdings.replay, self.snapshot, block, scope.from_zero)
                for group, screen in (("entry", entries.unbalanced), ("ref", entries.repeated)):
                    present, suspects = screen(block)
                    seen[group].append(present)
                    self._suspect(group, suspects)
                self._index(block, spill_to)
                self.stated_rows += int(np.count_nonzero(block.get("stated", NONE)))
                if "twin" in block:
                    twin_prints.append(block["twin"][block["twin"] != 0])
                self._suspect("holding", replayed.result())
                block.clear()
            repeated = pool.submit(remember, self.seen["ref"], seen.pop("ref"))
            remember(self.seen["entry"], seen.pop("entry"))
            self._suspect("ref", repeated.result())
        return np.concatenate(twin_prints)

    def suspects(
        self, scope: Scope, stated: Future[Columns], twin_prints: Array | None = None
    ) -> Suspects:
        """Compare with the stated balances, and make `suspect_rows`.

        `twin_prints` are those of the whole journal, if one call of `take` gave them all.
        """
        db, snapshot = scope.db, self.snapshot
        drifting, compared, states_world = NONE, 0, False
        if scope.has_statements:
            table = stated.result()
            states_world = all((rows["class"] != HOLDER).any() for rows in (table, snapshot))
            drifting, compared = holdings.drifting(snapshot, table, scope.from_zero, states_world)
        if twin_prints is None and scope.twin_print:
            twin_prints = fetch(db, {"twin": scope.twin_print}, "recorded_legs")["twin"]
            twin_prints = twin_prints[twin_prints != 0]
        hashes = self.suspect | {
            "holding": distinct(self.suspect["holding"], drifting),
            "twin": entries.twinned(NONE if twin_prints is None else twin_prints),
        }
        # One fetch for all the checks, since each reads whole row groups for a few rows.
        wanted = hashes | {"holding": np.concatenate([hashes["holding"], hashes["twin"]])}
        chosen = _member(db, "seq", "suspect_seqs", self._rows_of(wanted))
        db.table("suspect_rows", f"select * from recorded_legs where {chosen}")
        examined = {
            "entries": sum(map(len, self.seen["entry"])),
            "refs": sum(map(len, self.seen["ref"])),
            "stated_rows": self.stated_rows,
            "guarded": int(np.count_nonzero((snapshot["class"] <= ESCROW) & snapshot["known"])),
            "compared": compared,
        }
        has_escrow = bool((snapshot["class"] == ESCROW).any())
        return Suspects(hashes, examined, has_escrow, states_world)

    def _suspect(self, group: str, hashes: Array) -> None:
        self.suspect[group] = distinct(self.suspect[group], hashes)

    def _index(self, block: Columns, spill_to: Path | None) -> None:
        """One array: two lines that hold the `seq`s, then the low half of each of three hashes."""
        index = np.empty((2 + len(GROUPS), len(block["seq"])), np.uint32)
        index[:2].ravel().view(np.int64)[:] = block["seq"]
        for line, group in enumerate(GROUPS, 2):
            index[line] = block[group]
        if spill_to:
            np.save(path := spill_to / f"index-{len(self.indexes)}.npy", index)
        self.indexes.append(path if spill_to else index)

    def _rows_of(self, hashes: Columns) -> Array:
        finders = {n: among(hashes[g]) for n, g in enumerate(GROUPS, 2) if len(hashes[g])}

        def found_in(stored: Array | Path) -> Array:
            index = np.load(stored, mmap_mode="r") if isinstance(stored, Path) else stored
            rows = [find(index[line]) for line, find in finders.items()]
            return index[:2].ravel().view(np.int64).take(np.concatenate(rows))

        with ThreadPoolExecutor(2) as pool:
            return distinct(
                np.empty(0, np.int64), *pool.map(found_in, self.indexes * bool(finders))
            )


def screen_all(scope: Scope) -> Suspects:
    screen, stated = Screen(), statements(scope)
    large = scope.db.value("select count(*) from legs") > _MOST_ROWS_INDEXED_IN_MEMORY
    twin_prints = screen.take(scope, "recorded_legs", scope.db.folder if large else None)
    return screen.suspects(scope, stated, twin_prints)


def _member(db: Database, value: str, table: str, values: Array) -> str:
    """A condition that `value` is one of `values`. A short list lets the scan skip row groups."""
    import pyarrow as pa

    type_ = "ubigint" if values.dtype == np.uint64 else "bigint"
    if len(values) <= _MOST_LISTED:
        listed = ", ".join(f"'{each}'::{type_}" for each in values.tolist())
        return f"{value} in ({listed})" if listed else "false"
    buffers = [None, pa.py_buffer(values)]
    column = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)
    db.connection.register("members", pa.Table.from_arrays([column], ["value"]))
    db.table(table, "select * from members")
    db.connection.unregister("members")
    return f"{value} in (select value from {table})"
