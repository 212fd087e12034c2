"""Which entries players could no longer afford, once some legs have changed.

Sorting the legs takes most of the time, and is the same for any change, so it is done once.
Amounts count their smallest unit.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from ledgerlib.core.arrays import Array, as_array, grouped, starts

Refusal = tuple[int, int | None, int | None, int | None]  # entry, holding, needed, had

_ROWS_AT_ONCE = 50_000


class Holdings:
    """Every holding's legs in order, from the query `by_holding` of tables.sql."""

    def __init__(self, legs: pa.Table) -> None:
        self._leg, self._entry, self._ref, self._related, self._seq, self._holding, self._was = map(
            as_array, legs.columns
        )
        self._first = _run_starts(self._holding)
        # The legs that share a `seq` count together.
        self._last = len(legs) - 1 - _run_starts(self._holding[::-1], self._seq[::-1])[::-1]
        order, entries = grouped(self._entry)
        self._entry_number = np.empty(len(legs), np.int64)
        self._entry_number[order] = _run_starts(entries)

    def refused(self, changes: pa.Table) -> Iterator[Refusal]:
        """`changes` has each `leg` that changes, once, with its `change`."""
        legs, amounts = map(as_array, changes.columns)
        size = sum(np.abs(each.astype(float)).sum() for each in (self._was, amounts))
        exact = np.int64 if size < 2**62 else object
        by_leg = np.zeros(len(self._leg) + 1, exact)  # the last is for the leg -1
        by_leg[legs] = amounts.astype(exact)
        was, change = self._was.astype(exact, copy=False), by_leg[self._leg]
        delta, history = was + change, self._running(was)
        # The balance if nothing is refused. Where history went below zero, so may we.
        room = np.maximum(history, 0) + self._running(change)
        if not ((delta < 0) & (room < 0)).any():
            return iter(())
        # A leg is at risk if it would run short were every entry that might be refused to give
        # nothing. Any other entry applies whatever happens, so its effect is already in `room`.
        follows = self._related != 0
        refusable = self._whole_entries((delta < 0) | follows)
        at_risk = self._running(np.where(refusable & (delta > 0), 0, delta)) < 0
        doubtful = np.flatnonzero(self._whole_entries(((delta < 0) & at_risk) | follows))
        return _in_turn(self._netted(doubtful, delta, room, -np.minimum(history, 0)))

    def _running(self, amounts: Array) -> Array:
        sums = np.cumsum(amounts)
        running: Array = sums[self._last] - (sums - amounts)[self._first]
        return running

    def _whole_entries(self, legs: Array) -> Array:
        chosen = np.zeros(len(legs), bool)
        chosen[self._entry_number[legs]] = True
        whole: Array = chosen[self._entry_number]
        return whole

    def _netted(
        self, rows: Array, delta: Array, room: Array, overdraft: Array
    ) -> Iterator[tuple[int, ...]]:
        """A row for each entry and holding, in the order in which the entries began."""
        rows = rows[grouped(self._entry[rows])[0]]
        bounds = starts(self._entry[rows], self._holding[rows])
        first, last = rows[bounds], rows[np.append(bounds[1:], len(rows)) - 1]
        entry, seq = self._entry[first], self._seq[first]
        entries = starts(entry)
        began = np.repeat(np.minimum.reduceat(seq, entries), np.diff(entries, append=len(seq)))
        order = np.lexsort((seq, entry, began))
        columns = (
            *(entry, self._holding[first], np.add.reduceat(delta[rows], bounds)),
            *(room[last], overdraft[last], self._ref[first]),
            np.maximum.reduceat(self._related[rows], bounds),
        )
        for at in range(0, len(order), _ROWS_AT_ONCE):
            some = order[at : at + _ROWS_AT_ONCE]
            yield from zip(*(column[some].tolist() for column in columns), strict=True)


def _run_starts(*columns: Array) -> Array:
    """For each row, where its run of equal rows begins."""
    firsts = starts(*columns)
    return np.repeat(firsts, np.diff(firsts, append=len(columns[0])))


def _in_turn(rows: Iterable[tuple[int, ...]]) -> Iterator[Refusal]:
    """Go through the doubtful entries in order. Gives those that are refused, and why.

    Each leg comes with the balance after it if nothing had been refused. Less what refusals have
    cost that holding so far, this is its balance without replaying the entries in between.
    """
    refused_refs: set[int] = set()
    lost: dict[int, int] = {}
    for entry, group in groupby(rows, itemgetter(0)):
        legs, short, orphan = list(group), None, False
        for _, holding, delta, room, overdraft, _, related in legs:
            orphan = orphan or related in refused_refs
            if delta < 0 and (after := room - lost.get(holding, 0)) < 0:
                short = holding, -delta, after - delta - overdraft
        if orphan or short:
            for _, holding, delta, _, _, ref, _ in legs:
                refused_refs.add(ref)
                lost[holding] = lost.get(holding, 0) + delta
            yield (entry, *short) if short and not orphan else (entry, None, None, None)
