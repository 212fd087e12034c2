"""Rows kept in blocks, each sorted by its `key`, a hash.

Any range of keys, or any few keys, can then be gathered from all the blocks without a scan. So
a screen sees whole groups whatever order the rows came in, and holds few of them at a time.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from uuid import uuid4

import numpy as np

from ledgerlib.arrays import Array, Columns, grouped, joined, ranges, taken

Block = Mapping[str, Array | Path]
Shelf = list[Block]
Span = tuple[int, int]  # the lowest key and the highest


def block(rows: Columns, spill_to: Path | None = None) -> Block:
    order, keys = grouped(rows["key"])
    kept = {"key": keys} | {n: _narrow(v).take(order) for n, v in rows.items() if n != "key"}
    if not spill_to:
        return kept
    paths = {name: spill_to / f"{uuid4().hex}.npy" for name in kept}
    for name, path in paths.items():
        np.save(path, kept[name])
    return paths


def spans(count: int) -> list[Span]:
    """All keys, in this many parts. Keys with the same high half are in the same part."""
    cuts = [(n << 32) // count << 32 for n in range(count + 1)]
    return [(low, high - 1) for low, high in pairwise(cuts)]


def within(keys: Array, span: Span) -> slice:
    low, high = map(np.uint64, span)
    return slice(np.searchsorted(keys, low), np.searchsorted(keys, high, "right"))


def between(shelf: Shelf, span: Span) -> Columns:
    """The rows with a key in the span, block after block."""
    pieces = []
    for rows in _opened(shelf):
        inside = within(rows["key"], span)
        pieces.append({name: values[inside] for name, values in rows.items()})
    return pieces[0] if len(pieces) == 1 else joined(pieces)


def in_order(shelf: Shelf, span: Span) -> Columns:
    rows = between(shelf, span)
    return rows if len(shelf) == 1 else taken(rows, grouped(rows["key"])[0])


def find(shelf: Shelf, keys: Array, low_bits: int = 0) -> Columns:
    """The rows with one of the sorted keys, which may lack some low bits."""
    highest = keys | np.uint64((1 << low_bits) - 1)
    pieces = []
    for rows in _opened(shelf if len(keys) else shelf[:1]):
        firsts = np.searchsorted(rows["key"], keys)
        there = rows["key"].take(firsts, mode="clip") <= highest if len(rows["key"]) else firsts < 0
        firsts, ends = firsts[there], np.searchsorted(rows["key"], highest[there], "right")
        pieces.append(taken(rows, ranges(firsts, ends - firsts)))
    return joined(pieces)


def compacted(shelf: Shelf, largest: int) -> Shelf:
    """Joining the last blocks while they are of like size keeps them few, and spares the large."""
    shelf = list(shelf)
    while len(shelf) > 1:
        earlier, later = _opened(shelf[-2:])
        if len(earlier["key"]) > min(2 * len(later["key"]), largest - len(later["key"])):
            break
        shelf[-2:] = [block(joined([earlier, later]))]
    return shelf


def _opened(shelf: Shelf) -> Iterator[Columns]:
    for stored in shelf:
        yield {
            name: np.load(values, mmap_mode="r") if isinstance(values, Path) else values
            for name, values in stored.items()
        }


def _narrow(values: Array) -> Array:
    """Most amounts and counts fit in half the bytes."""
    fits = values.dtype == np.int64 and values.min(initial=0) >= -(2**31)
    return values.astype(np.int32) if fits and values.max(initial=0) < 2**31 else values
