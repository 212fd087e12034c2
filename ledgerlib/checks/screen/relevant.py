"""Of a suspect holding's rows, those that the exact checks have anything to say about.

A holding's rows lie all over the journal, and a world account may have a tenth of them, so reading
them all again as text would cost as much as the first scan.
"""

import numpy as np

from ledgerlib.checks.screen.holdings import Replay
from ledgerlib.core.arrays import Array, Columns, locate, starts


def relevant_rows(replay: Replay, stated: Columns, from_zero: bool, tolerance: int) -> Columns:
    """Each such row's `key` and `seq`, and the sums of the holding's rows left out before it."""
    keep = replay.short | replay.each(replay.huge)
    keep[1:] |= replay.short[:-1]  # the next row tells whether an escrow's entry was over
    keep[replay.lasts] = True
    keep[_breaks(replay, from_zero)] = True
    keep |= _agreeing(replay, stated, tolerance)
    # Rows are fetched by `seq`, which the legs of one source row share.
    firsts = starts(replay.keys, replay.seq)
    kept = np.logical_or.reduceat(keep, firsts)
    left_out = np.repeat(~kept, np.diff(firsts, append=len(keep)))
    rows = firsts[kept]
    holding_starts = replay.each(replay.firsts).take(rows)

    def skipped(amounts: Array | None) -> Array:
        if amounts is None:
            return np.zeros(len(rows), np.int64)
        sums = np.cumsum(np.append(0, amounts * left_out))
        skipped: Array = sums.take(rows) - sums.take(holding_starts)
        return skipped

    places = {"key": replay.keys.take(rows), "seq": replay.seq.take(rows).astype(np.int64)}
    return places | {"skipped": skipped(replay.delta), "skipped_held": skipped(replay.held)}


def _breaks(replay: Replay, from_zero: bool) -> Array:
    """The stated rows on each side of a break in the chain, and those that give an opening."""
    if replay.stated is None:
        return np.empty(0, np.int64)
    rows = np.flatnonzero(replay.stated)
    excess, keys = (replay.level - replay.running).take(rows), replay.keys.take(rows)
    firsts = starts(keys)
    after = np.flatnonzero((excess[1:] != excess[:-1]) & (keys[1:] == keys[:-1])) + 1
    opening = firsts[excess.take(firsts) != 0] if from_zero else firsts
    return rows.take(np.concatenate([opening, after, after - 1]))


def _agreeing(replay: Replay, stated: Columns, tolerance: int) -> Array:
    """The rows just before or after which the holding had its stated balance: see `skew`."""
    places, seen = locate(stated["key"], replay.holdings)
    balance = np.zeros(len(seen), np.int64)
    balance[seen] = stated["balance"].take(places[seen])
    stated_twice = np.searchsorted(stated["key"], replay.holdings, "right") - places > 1
    gap = replay.running - replay.each(balance)
    agreeing: Array = (np.minimum(abs(gap), abs(gap - replay.delta)) <= tolerance) | replay.each(
        stated_twice
    )
    return agreeing
