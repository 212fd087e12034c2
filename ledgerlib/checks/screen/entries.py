"""The screens for `unbalanced`, `repeated-ref` and `retry-twin`."""

import numpy as np

from ledgerlib.checks.screen.fingerprints import Array, Columns, distinct, grouped, starts


def unbalanced(block: Columns) -> tuple[Array, Array]:
    """The block's paired entries, and those that may not sum to zero.

    Each asset has an odd weight, so one sum an entry stands for all its assets. Most entries lie
    together and clear as a run; only the leftover runs are grouped.
    """
    runs = starts(block["entry"])
    entries = block["entry"].take(runs)
    weighted = block["delta"].view(np.uint64) * (block["asset"] | np.uint64(1))
    paired = block["paired"].view(bool)
    if not paired.all():
        weighted *= paired
    sums = np.add.reduceat(weighted, runs)
    left = np.flatnonzero(sums)
    order, leftover = grouped(entries.take(left))
    groups = starts(leftover)
    suspects = leftover.take(groups)[np.add.reduceat(sums.take(left).take(order), groups) != 0]
    huge = block["entry"][block["huge"] & paired]
    examined = entries if paired.all() else entries[np.logical_or.reduceat(paired, runs)]
    return examined, distinct(suspects, huge)


def repeated(block: Columns) -> tuple[Array, Array]:
    """The block's refs, and those that have more than one entry in it."""
    runs = starts(block["ref"], block["entry"])
    order, refs = grouped(block["ref"].take(runs))
    again = np.flatnonzero(refs[1:] == refs[:-1])
    entries = [block["entry"].take(runs.take(order.take(at))) for at in (again, again + 1)]
    return refs.take(starts(refs)), distinct(refs.take(again[entries[0] != entries[1]]))


def twinned(prints: Array) -> Array:
    """The low half of the hash of each holding in which an amount may repeat soon."""
    prints.sort()
    return distinct(prints[1:][prints[1:] - prints[:-1] <= 1] >> np.uint64(32))
