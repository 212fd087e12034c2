"""Some assets' legs as arrays of integers, indexed so that a trace visits only what it taints."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ledgerlib.core.arrays import Array, grouped, starts
from ledgerlib.core.model import ESCROW


class Place(NamedTuple):
    """A row among those of its subaccount."""

    after: int  # the subaccount's balance
    previous: int | None
    next: int | None


class LegIndex:
    """The rows in order, cut into steps. A step is one entry's legs in one asset."""

    def __init__(
        self, assets: frozenset[str], columns: dict[str, Array], known_openings: bool
    ) -> None:
        self.assets = assets
        steps = columns["entry_id"] + columns.pop("asset")
        order = _replay_order(columns["seq"], columns.pop("leg"), steps)
        self.id, self.seq, self.entry, self.subaccount, self.class_, self.delta = (
            columns.pop(name)[order]
            for name in ("row_id", "seq", "entry_id", "subaccount", "class", "delta")
        )
        self._stated, self._balance = columns.pop("stated")[order], columns.pop("balance")[order]
        self.bounds = np.append(starts(steps[order]), len(steps))
        owned = np.flatnonzero(self.class_ <= ESCROW)
        by_subaccount, self._subaccounts = grouped(self.subaccount[owned])
        self._by_subaccount, self._known_openings = owned[by_subaccount], known_openings
        self._chains: dict[int, tuple[Array, Array]] = {}

    def locate(self, ids: Collection[int]) -> dict[int, int]:
        """The position of each row."""
        at = np.flatnonzero(np.isin(self.id, np.fromiter(ids, np.uint64, len(ids))))
        return dict(zip(self.id[at].tolist(), at.tolist(), strict=True))

    def step(self, row: int) -> int:
        return int(self.bounds.searchsorted(row, "right")) - 1

    def place(self, row: int) -> Place:
        """For a row of a holder or of escrow."""
        if (subaccount := self.subaccount.item(row)) not in self._chains:
            self._chains[subaccount] = self._chain(self.subaccount[row])
        rows, levels = self._chains[subaccount]
        at = int(rows.searchsorted(row))
        previous = rows.item(at - 1) if at else None
        return Place(levels.item(at), previous, rows.item(at + 1) if at + 1 < len(rows) else None)

    def _chain(self, subaccount: np.uint64) -> tuple[Array, Array]:
        """A subaccount's rows, and its balance after each.

        Summing only those that a trace reaches is far quicker than a window over them all.
        """
        low = self._subaccounts.searchsorted(subaccount)
        high = self._subaccounts.searchsorted(subaccount, "right")
        rows = self._by_subaccount[low:high]
        deltas = self.delta[rows]
        may_overflow = np.abs(deltas.astype(float)).sum() >= 2**62
        levels = deltas.cumsum(dtype=object if may_overflow else None)
        if not self._known_openings:  # the least that it can have begun with
            levels -= min(levels.min(), 0)
        # What a holder's row states is what the game let them spend, whatever the replay says.
        return rows, np.where(self._stated[rows], self._balance[rows], levels)


def _replay_order(seq: Array, leg: Array, steps: Array) -> Array | slice:
    """Entries may interleave, so each takes the place of its last leg, where it committed."""
    in_order = (seq[1:] > seq[:-1]).all()
    if in_order and np.diff(np.sort(steps[starts(steps)])).all():  # and no step comes in two runs
        return slice(None)
    by_seq = np.arange(len(seq)) if in_order else np.lexsort((leg, seq))
    order, together = grouped(steps[by_seq])
    bounds = np.append(starts(together), len(order))
    last = np.empty_like(order)
    last[order] = np.repeat(order[bounds[1:] - 1], np.diff(bounds))
    return by_seq[np.argsort(last, kind="stable")]
