"""Rows as arrays of integers, and grouping on them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledgerlib.database import Database
from ledgerlib.exact import decimal_places

Array = NDArray[Any]
Columns = dict[str, Array]

NONE: Array = np.empty(0, np.uint64)
# Stands for an amount that 64 bits cannot hold. Whatever has one is a suspect.
HUGE = 2**62

HOLDER, ESCROW, WORLD, UNSEEN = range(4)
CLASS = f"""cast(case class when 'holder' then {HOLDER} when 'escrow' then {ESCROW}
    when 'world' then {WORLD} else {UNSEEN} end as tinyint)"""


def whole(amount: str, type_: str) -> str:
    """SQL for an amount as a count of its smallest unit."""
    if not type_.startswith("decimal"):
        return f"cast({amount} as bigint)"
    unit = 10 ** decimal_places(type_)
    return f"coalesce(try(cast(cast({amount} as {type_}) * {unit} as bigint)), {HUGE})"


def fetch(db: Database, columns: dict[str, str], rows: str) -> Columns:
    """Integer columns that are never null."""
    select = ", ".join(f"{sql} as {name}_" for name, sql in columns.items())
    table = db.arrow(f"select {select} from {rows}")
    arrays = {}
    for name in columns:
        column, table = table.column(0), table.remove_column(0)
        dtype = np.dtype(str(column.type))
        # Straight from the buffers, since Arrow's own conversion imports pandas.
        chunks = [np.frombuffer(c.buffers()[1], dtype, len(c)) for c in column.chunks if len(c)]
        arrays[name] = np.concatenate(chunks) if chunks else np.empty(0, dtype)
    return arrays


def grouped(hashes: Array) -> tuple[Array, Array]:
    """The stable order that sorts the hashes, and the hashes in it.

    Sorting plain integers is several times quicker than `argsort`, so each row's position takes
    the place of its hash's low bits.
    """
    low = np.uint64((1 << len(hashes).bit_length()) - 1)
    packed = hashes & ~low
    packed |= np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    packed &= low
    order = packed.view(np.int64)
    in_order = hashes.take(order)
    if (in_order[1:] < in_order[:-1]).any():  # two hashes differed only in those bits
        again = np.argsort(in_order, kind="stable")
        return order.take(again), in_order.take(again)
    return order, in_order


def starts(*columns: Array) -> Array:
    """Where each run of equal rows begins."""
    begins = np.zeros(len(columns[0]), bool)
    begins[:1] = True
    for column in columns:
        begins[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(begins)


def distinct(*arrays: Array) -> Array:
    """Sorted. `np.unique` hashes, which is far slower on millions of integers."""
    in_order = np.sort(np.concatenate(arrays))
    return in_order.take(starts(in_order))


def locate(haystack: Array, needles: Array) -> tuple[Array, Array]:
    """Where each needle belongs in a sorted array, and whether it is there."""
    places = np.searchsorted(haystack, needles)
    if not len(haystack):
        return places, np.zeros(len(needles), bool)
    return places, haystack.take(places, mode="clip") == needles


def among(hashes: Array) -> Callable[[Array], Array]:
    """A search of 32-bit hashes, for the positions of those that are the low half of these."""
    wanted = np.sort(hashes.astype(np.uint32))
    # A sieve with a few places in a hundred set rules most out at one look each.
    mask = np.uint32((1 << min(26, max(14, (64 * len(wanted)).bit_length()))) - 1)
    sieve = np.zeros(int(mask) + 1, bool)
    sieve[wanted & mask] = True

    def find(short_hashes: Array) -> Array:
        maybe = np.flatnonzero(sieve.take(short_hashes & mask))
        found: Array = maybe[locate(wanted, short_hashes.take(maybe))[1]]
        return found

    return find


def remember(runs: list[Array], blocks: list[Array]) -> Array:
    """Add the blocks' hashes to sorted runs. Gives those that came in more than one of either."""
    hashes = np.concatenate(blocks)
    blocks.clear()
    hashes.sort()
    repeats = np.flatnonzero(hashes[1:] == hashes[:-1])
    again = [hashes.take(repeats)]
    hashes = np.delete(hashes, repeats)
    for run in runs:
        known = locate(run, hashes)[1]
        again.append(hashes[known])
        hashes = hashes[~known]
    # Merging runs of like size keeps them few, and leaves the large ones alone on most nights.
    while runs and len(runs[-1]) <= 2 * len(hashes):
        hashes = distinct(runs.pop(), hashes)
    runs += [hashes] * bool(len(hashes))
    return np.concatenate(again)
