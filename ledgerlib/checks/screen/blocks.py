"""Rows kept in blocks, each sorted by its `key`, a hash.

Any range of keys, or any few keys, can then be gathered from all the blocks without a scan. So
a screen sees whole groups whatever order the rows came in, and holds few of them at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from mmap import ACCESS_READ, mmap
from pathlib import Path
from uuid import uuid4

import numpy as np

from ledgerlib.core.arrays import Array, Columns, grouped, joined, merged, ranges, taken

Span = tuple[int, int]  # the lowest key and the highest


@dataclass
class Spilled:
    """A block in a file. Its pages count as our memory only while it is open."""

    path: Path
    length: int
    types: dict[str, str]

    def open(self) -> Columns:
        with self.path.open("rb") as file:
            mapped = mmap(file.fileno(), 0, access=ACCESS_READ) if self.length else b""
        rows, offset = {}, 0
        for name, type_ in self.types.items():
            rows[name] = np.frombuffer(mapped, type_, self.length, offset)
            offset += rows[name].nbytes
        return rows


Block = Columns | Spilled


def sorted_block(rows: Columns, spill_to: Path | None = None) -> Block:
    order, keys = grouped(rows["key"])
    kept = {"key": keys} | {n: _narrow(v).take(order) for n, v in rows.items() if n != "key"}
    return spill(kept, spill_to / uuid4().hex) if spill_to else kept


def spill(stored: Block, path: Path) -> Spilled:
    (rows,) = _opened([stored])
    widest_first = sorted(rows, key=lambda name: -rows[name].itemsize)  # keeps each one aligned
    with path.open("wb") as file:
        file.writelines(rows[name].data for name in widest_first)
    return Spilled(path, len(rows["key"]), {name: rows[name].dtype.str for name in widest_first})


def spans(count: int) -> list[Span]:
    """All keys, in this many parts. Keys with the same high half are in the same part."""
    cuts = [(n << 32) // count << 32 for n in range(count + 1)]
    return [(low, high - 1) for low, high in pairwise(cuts)]


def within(keys: Array, span: Span) -> slice:
    low, high = map(np.uint64, span)
    return slice(np.searchsorted(keys, low), np.searchsorted(keys, high, "right"))


def between(blocks: list[Block], span: Span) -> Columns:
    """The rows with a key in the span, block after block."""
    pieces = []
    for stored, rows in zip(blocks, _opened(blocks), strict=True):
        inside = within(rows["key"], span)
        copy = isinstance(stored, Spilled)  # which lets its file close before the next opens
        pieces.append({name: np.array(values[inside], copy=copy) for name, values in rows.items()})
    return joined(pieces)


def in_order(blocks: list[Block], span: Span) -> Columns:
    rows = between(blocks, span)
    return rows if len(blocks) == 1 else taken(rows, merged(rows["key"])[0])


def find(blocks: list[Block], keys: Array, low_bits: int = 0) -> Columns:
    """The rows with one of the sorted keys, which may lack some low bits."""
    highest = keys | np.uint64((1 << low_bits) - 1)
    pieces = []
    for rows in _opened(blocks if len(keys) else blocks[:1]):
        firsts = np.searchsorted(rows["key"], keys)
        there = rows["key"].take(firsts, mode="clip") <= highest if len(rows["key"]) else firsts < 0
        firsts, ends = firsts[there], np.searchsorted(rows["key"], highest[there], "right")
        pieces.append(taken(rows, ranges(firsts, ends - firsts)))
    return joined(pieces)


def compacted(blocks: list[Block], largest: int) -> list[Block]:
    """Joining the last blocks while they are of like size keeps them few, and spares the large."""
    blocks = list(blocks)
    while len(blocks) > 1:
        earlier, later = _opened(blocks[-2:])
        if len(earlier["key"]) > min(2 * len(later["key"]), largest - len(later["key"])):
            break
        blocks[-2:] = [sorted_block(joined([earlier, later]))]
    return blocks


def _opened(blocks: list[Block]) -> Iterator[Columns]:
    return (each.open() if isinstance(each, Spilled) else each for each in blocks)


def _narrow(values: Array) -> Array:
    """Most amounts and counts fit in half the bytes."""
    fits = values.dtype == np.int64 and values.min(initial=0) >= -(2**31)
    return values.astype(np.int32) if fits and values.max(initial=0) < 2**31 else values
