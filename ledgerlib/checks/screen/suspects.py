"""Take a journal through the screens, and fetch the suspects' rows."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ledgerlib import progress
from ledgerlib.checks.screen import entries, holdings
from ledgerlib.checks.screen.fingerprints import (
    CLASS,
    ESCROW,
    HUGE,
    NONE,
    Array,
    Columns,
    among,
    distinct,
    fetch,
    locate,
    starts,
    whole,
)
from ledgerlib.database import Database
from ledgerlib.sql import Raw, literal

if TYPE_CHECKING:
    from ledgerlib.checks.scope import Scope

GROUPS = {"entries": "entry", "refs": "ref", "holdings": "holding"}

BLOCK_ROWS = 2_000_000
_LARGEST_BLOCK = 11_000_000
_MOST_LISTED = 2_000  # more values than this go in a table, not in the query


@dataclass
class Suspects:
    hashes: dict[str, Array]
    examined: dict[str, int]
    has_escrow: bool

    def narrowed(self, db: Database, groups: str, relation: str, key: str) -> Raw:
        """A relation of the rows in the suspect groups, and no others."""
        name = f"suspect_{groups}_{relation}"
        rows = "suspect_rows" if relation == "recorded_legs" else relation
        chosen = _member(db, f"hash({key})", f"{name}_hashes", self.hashes[groups])
        db.view(name, f"select * from {rows} where {chosen}")
        return Raw(name)


@dataclass
class Screen:
    """All that is carried from one block to the next."""

    snapshot: Columns = field(default_factory=holdings.empty)
    # The hashes met so far, in sorted runs that share none.
    seen: dict[str, list[Array]] = field(default_factory=lambda: {"entries": [], "refs": []})
    suspect: Columns = field(default_factory=lambda: dict.fromkeys(GROUPS, NONE))
    stated_rows: int = 0
    # Which rows each group has, a block at a time: see `_index`.
    indexes: list[Array | Path] = field(default_factory=list)

    def take(self, scope: Scope, rows: str, spill_to: Path | None = None) -> None:
        """Screen the relation `rows`: legs that were not taken before."""
        seen = {groups: [NONE] for groups in self.seen}
        for block in _blocks(scope, rows):
            # numpy lets go of the interpreter, so the two halves run side by side.
            with ThreadPoolExecutor(1) as pool:
                replay = pool.submit(holdings.replay, self.snapshot, block, scope.from_zero)
                for groups, screen in (("entries", entries.unbalanced), ("refs", entries.repeated)):
                    present, suspects = screen(block)
                    seen[groups].append(present)
                    self._suspect(groups, suspects)
                self._index(block, spill_to)
                self._suspect("holdings", replay.result())
            self.stated_rows += int(np.count_nonzero(block.get("stated", NONE)))
            del block
        _remember(self.seen["entries"], seen.pop("entries"))
        self._suspect("refs", _remember(self.seen["refs"], seen.pop("refs")))

    def suspects(self, scope: Scope) -> Suspects:
        """Compare with the stated balances, and make `suspect_rows`."""
        db, snapshot = scope.db, self.snapshot
        type_ = db.columns("movements")["delta"]
        columns = {name: whole(name, type_) for name in ("balance", "held")}
        stated = fetch(
            db, columns | {"holding": "hash(account, asset)", "class": CLASS}, "statements"
        )
        drifting, compared = NONE, 0
        if scope.has_statements:
            drifting, compared = holdings.drifting(
                snapshot, stated, scope.from_zero, scope.states_world
            )
        hashes = self.suspect | {"holdings": distinct(self.suspect["holdings"], drifting)}
        seqs = [np.empty(0, np.int64)]
        for stored in self.indexes:
            index = np.load(stored, mmap_mode="r") if isinstance(stored, Path) else stored
            for groups, short_hashes in zip(GROUPS, index[2:], strict=True):
                if len(hashes[groups]):
                    rows = among(short_hashes, hashes[groups])
                    seqs.append(index[:2].ravel().view(np.int64).take(rows))
        chosen = _member(db, "seq", "suspect_seqs", distinct(*seqs))
        db.table("suspect_rows", f"select * from recorded_legs where {chosen}")
        examined = {groups: sum(map(len, runs)) for groups, runs in self.seen.items()} | {
            "stated_rows": self.stated_rows,
            "guarded": int(np.count_nonzero((snapshot["class"] <= ESCROW) & snapshot["known"])),
            "compared": compared,
        }
        return Suspects(hashes, examined, bool((snapshot["class"] == ESCROW).any()))

    def _suspect(self, groups: str, hashes: Array) -> None:
        self.suspect[groups] = distinct(self.suspect[groups], hashes)

    def _index(self, block: Columns, spill_to: Path | None) -> None:
        """One array: two lines that hold the `seq`s, then the low half of each of three hashes."""
        index = np.empty((2 + len(GROUPS), len(block["seq"])), np.uint32)
        index[:2].ravel().view(np.int64)[:] = block["seq"]
        for line, name in enumerate(GROUPS.values(), 2):
            index[line] = block[name]
        if spill_to:
            np.save(path := spill_to / f"index-{len(self.indexes)}.npy", index)
        self.indexes.append(path if spill_to else index)


def _remember(runs: list[Array], blocks: list[Array]) -> Array:
    """Add the blocks' hashes to the runs. Gives those that came in more than one of either."""
    hashes = np.concatenate(blocks)
    blocks.clear()
    hashes.sort()
    again = [hashes[1:][hashes[1:] == hashes[:-1]]]
    hashes = hashes.take(starts(hashes))
    for run in runs:
        known = locate(run, hashes)[1]
        again.append(hashes[known])
        hashes = hashes[~known]
    # Merging runs of like size keeps them few, and leaves the large ones alone on most nights.
    while runs and len(runs[-1]) <= 2 * len(hashes):
        hashes = distinct(runs.pop(), hashes)
    runs += [hashes] * bool(len(hashes))
    return np.concatenate(again)


def screen_all(scope: Scope) -> Suspects:
    screen = Screen()
    large = scope.db.value("select count(*) from legs") > 2 * _LARGEST_BLOCK
    screen.take(scope, "recorded_legs", scope.db.folder if large else None)
    return screen.suspects(scope)


def _blocks(scope: Scope, rows: str) -> Iterator[Columns]:
    db, source = scope.db, scope.source
    type_ = db.columns("movements")["delta"]
    columns = {
        "seq": "seq",
        "ref": f"hash({source.ref_key})",
        "entry": f"hash({source.entry_key})",
        "holding": "hash(account, asset)",
        "asset": "hash(asset)",
        "delta": whole("delta", type_),
        "class": CLASS,
        "paired": "cast(paired as tinyint)",
    }
    if "leg" in scope.given:
        columns["leg"] = "cast(leg as integer)"
    if "held" in scope.given:
        columns["held"] = whole("held", type_)
    if "balance" in scope.given:
        columns["balance"] = whole("coalesce(balance, 0)", type_)
        columns["stated"] = "cast(balance is not null as tinyint)"
    bounds = _bounds(db, rows)
    for number, (low, high) in enumerate(pairwise(bounds), 1):
        progress.step(f"Screening block {number} of {len(bounds) - 1}")
        inside = [f"seq >= {literal(low)}"] * (low is not None)
        inside += [f"seq < {literal(high)}"] * (high is not None)
        block = _in_order(fetch(db, columns, f"{rows} where {' and '.join(inside) or 'true'}"))
        if len(block["seq"]):
            limit = HUGE // 2 // len(block["seq"])  # no sum of smaller amounts can overflow
            block["huge"] = np.zeros(len(block["seq"]), bool)
            for amounts in (block[name] for name in ("delta", "held") if name in block):
                if amounts.max() >= limit or amounts.min() <= -limit:
                    block["huge"] |= (amounts >= limit) | (amounts <= -limit)
            yield block


def _bounds(db: Database, rows: str) -> list[int | None]:
    """Values of `seq` that cut the rows into blocks of about one size, open at both ends."""
    total = db.value(f"select count(*) from {rows}")
    size = min(max(BLOCK_ROWS, total // 8), _LARGEST_BLOCK)
    if total <= size:
        return [None, None]
    step = max(1, size // 1000)
    sample = fetch(db, {"seq": "seq"}, f"{rows} where hash(seq) % {step} = 0")["seq"]
    if np.count_nonzero(sample[1:] < sample[:-1]) * 4 > len(sample) and size >= 1000:
        size = _LARGEST_BLOCK  # shuffled rows are all read for each block
    sample.sort()
    blocks = -(-total // size)
    cuts = {int(sample[len(sample) * at // blocks]) for at in range(1, blocks) if len(sample)}
    return [None, *sorted(cuts), None]


def _in_order(block: Columns) -> Columns:
    seq, leg = block["seq"], block.pop("leg", None)
    if (seq[1:] > seq[:-1]).all():
        return block
    order = np.argsort(seq) if leg is None or not leg.any() else np.lexsort((leg, seq))
    return {name: block.pop(name).take(order) for name in list(block)}


def _member(db: Database, value: str, table: str, values: Array) -> str:
    """A condition that `value` is one of `values`. A short list lets the scan skip row groups."""
    type_ = "ubigint" if values.dtype == np.uint64 else "bigint"
    if len(values) <= _MOST_LISTED:
        listed = ", ".join(f"'{each}'::{type_}" for each in values.tolist())
        return f"{value} in ({listed})" if listed else "false"
    db.put(table, {"value": type_}, zip(values.tolist()))
    return f"{value} in (select value from {table})"
