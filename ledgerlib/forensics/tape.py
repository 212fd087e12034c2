"""Some assets' legs as arrays of integers, indexed so that a trace visits only what it taints."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from ledgerlib.checks.screen.fingerprints import CLASS, Array, grouped, starts
from ledgerlib.forensics.legs import Reader, sql
from ledgerlib.sql import Raw, fill


class Tape:
    """The rows in order, cut into steps. A step is one entry's legs in one asset."""

    after: Array

    def __init__(self, reader: Reader, assets: Collection[str]) -> None:
        self.keyed = reader.keyed(fill("asset in ($assets)", assets=sorted(assets)))
        table = reader.db.arrow(sql("tape", keyed=self.keyed, class_number=Raw(CLASS)))
        columns = {}
        for name in table.column_names:
            columns[name], table = _array(reader, table.column(0)), table.remove_column(0)
        steps = columns["entry_id"] + columns.pop("asset")
        order = _replay_order(columns["seq"], columns.pop("leg"), steps)
        self.id, self.seq, self.entry, self.purse, self.class_, self.delta = (
            columns.pop(name).take(order)
            for name in ("row_id", "seq", "entry_id", "purse", "class", "delta")
        )
        self.bounds = np.append(starts(steps.take(order)), len(order))
        self.step = np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))
        self._link(known_openings=reader.source.opening != "unknown")
        # What a holder's row states is what the game let them spend, whatever the replay says.
        stated = columns["stated"].take(order)
        self.after = np.where(stated, columns["balance"].take(order), self.after)

    def locate(self, ids: Collection[int]) -> dict[int, int]:
        """The position of each row."""
        at = np.flatnonzero(np.isin(self.id, np.fromiter(ids, np.uint64, len(ids))))
        return dict(zip(self.id.take(at).tolist(), at.tolist(), strict=True))

    def _link(self, known_openings: bool) -> None:
        """For each row: its purse's balance after it, and that purse's next and previous rows."""
        order, purses = grouped(self.purse)
        firsts = starts(purses)
        lengths = np.diff(np.append(firsts, len(order)))
        deltas = self.delta.take(order)
        levels = np.cumsum(deltas)
        levels -= np.repeat(levels.take(firsts) - deltas.take(firsts), lengths)
        if not known_openings and len(order):  # the least that each purse can have begun with
            levels -= np.repeat(np.minimum(np.minimum.reduceat(levels, firsts), 0), lengths)
        self.after = np.empty_like(levels)
        self.after[order] = levels
        self.next, self.previous = np.full((2, len(order)), -1)
        linked = purses[1:] == purses[:-1]
        earlier, later = order[:-1][linked], order[1:][linked]
        self.next[earlier], self.previous[later] = later, earlier


def _array(reader: Reader, column: pa.ChunkedArray) -> Array:
    if pa.types.is_decimal(column.type):
        return np.array([reader.units(amount) for amount in column.to_pylist()], dtype=object)
    array: Array = column.to_numpy()
    return array


def _replay_order(seq: Array, leg: Array, steps: Array) -> Array:
    """Entries may interleave, so each takes the place of its last leg, where it committed."""
    in_order = (seq[1:] > seq[:-1]).all()
    by_seq = np.arange(len(seq)) if in_order else np.lexsort((leg, seq))
    order, together = grouped(steps.take(by_seq))
    bounds = np.append(starts(together), len(order))
    last = np.empty_like(order)
    last[order] = np.repeat(order.take(bounds[1:] - 1), np.diff(bounds))
    return by_seq.take(np.argsort(last, kind="stable"))
