"""Rows as arrays of integers, and grouping on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledgerlib.database import Database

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
    unit = 10 ** int(type_.rstrip(")").split(",")[1])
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


def among(short_hashes: Array, hashes: Array) -> Array:
    """The positions of those 32-bit hashes that are the low half of one of `hashes`."""
    wanted = np.sort(hashes.astype(np.uint32))
    sieve = np.zeros(1 << 16, bool)
    sieve[wanted.astype(np.uint16)] = True
    maybe = np.flatnonzero(sieve[short_hashes.astype(np.uint16)])
    found: Array = maybe[locate(wanted, short_hashes.take(maybe))[1]]
    return found
