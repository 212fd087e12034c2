"""Grouping and searching arrays of integers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]
Columns = dict[str, Array]

NONE: Array = np.empty(0, np.uint64)


def grouped(hashes: Array) -> tuple[Array, Array]:
    """The stable order that sorts the hashes, and the hashes in it.

    A radix sort on 16 bits leaves little to merge. That is quicker than `argsort`, and than
    NumPy's vector sort on processors such as AMD's Zen 4.
    """
    rough = np.argsort((hashes >> np.uint64(48)).astype(np.uint16), kind="stable")
    order, in_order = merged(hashes.take(rough))
    return rough.take(order), in_order


def merged(hashes: Array) -> tuple[Array, Array]:
    """The same as `grouped`, and quicker where the hashes are a few sorted pieces."""
    order = np.argsort(hashes, kind="stable")
    return order, hashes.take(order)


def starts(*columns: Array, breaks: Array | None = None) -> Array:
    """Where each run of equal rows begins. One also begins at each of `breaks`."""
    begins = np.zeros(len(columns[0]), bool) if breaks is None else breaks.copy()
    begins[:1] = True
    for column in columns:
        begins[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(begins)


def distinct(*arrays: Array) -> Array:
    """Sorted. `np.unique` hashes, which is far slower on millions of integers."""
    in_order = np.concatenate(arrays)
    in_order.sort()
    return in_order.take(starts(in_order))


def locate(haystack: Array, needles: Array) -> tuple[Array, Array]:
    """Where each needle belongs in a sorted array, and whether it is there."""
    places = np.searchsorted(haystack, needles)
    if not len(haystack):
        return places, np.zeros(len(needles), bool)
    return places, haystack.take(places, mode="clip") == needles


def ranges(firsts: Array, sizes: Array) -> Array:
    """Each of `firsts`, followed by the next numbers until there are `sizes` of them."""
    ends = np.cumsum(sizes)
    numbers: Array = np.repeat(firsts - (ends - sizes), sizes) + np.arange(sizes.sum())
    return numbers


def beyond(numbers: Array, limit: int) -> Array:
    """Where the numbers are at least this far from zero, which is usually nowhere."""
    if max(int(numbers.max(initial=0)), -int(numbers.min(initial=0))) < limit:
        return np.empty(0, np.int64)
    return np.flatnonzero((numbers >= limit) | (numbers <= -limit))


def taken(rows: Columns, places: Array) -> Columns:
    return {name: values.take(places) for name, values in rows.items()}


def joined(pieces: Sequence[Columns]) -> Columns:
    if len(pieces) == 1:
        return pieces[0]
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def as_array(column: pa.ChunkedArray) -> Array:
    """A column as an array. Decimals count their smallest unit."""
    if pa.types.is_decimal(column.type):
        whole = pa.decimal128(38, 0)
        column = pa.chunked_array([chunk.view(whole) for chunk in column.chunks], whole)
        try:
            column = column.cast(pa.int64())
        except pa.ArrowInvalid:
            return np.array(list(map(int, column.to_pylist())), dtype=object)
    array: Array = column.to_numpy()
    return array
