"""The screens for `unbalanced`, `repeated-ref` and `retry-twin`.

An entry's legs mostly lie together, so each run of them is first made one row. Keys
come in sorted pieces, which a stable sort only has to merge.
"""

import numpy as np

from ledgerlib.core.arrays import Array, Columns, beyond, distinct, merged, starts, taken

# It would take 65,536 legs below this size for an entry's sum to wrap round to zero.
_LARGE = 2**48


def runs(legs: Columns) -> tuple[Columns, Columns]:
    """The runs keyed by entry, if paired, and by ref. Each is `size` numbers from its `seq` on."""
    seq, delta = legs["seq"], legs["delta"]
    apart = np.diff(seq, prepend=seq[:1]).view(np.uint64) > 1
    firsts = starts(legs["entry"], legs["ref"], legs["paired"], breaks=apart)
    lasts = np.append(firsts, len(seq))[1:] - 1
    run = {"key": legs["entry"].take(firsts), "seq": seq.take(firsts)}
    run["size"] = seq.take(lasts) - run["seq"] + 1
    # Each asset has an odd weight, so one sum an entry stands for all its assets.
    weighted = (legs["asset"] | np.uint64(1)).view(np.int64)
    weighted *= delta
    if len(large := beyond(delta, _LARGE)):
        weighted[large] = np.random.default_rng().integers(1, 2**62, len(large))  # never cancels
    by_entry = run | {"sum": np.diff(np.cumsum(weighted, out=weighted).take(lasts), prepend=0)}
    if not legs["paired"].all():
        by_entry = taken(by_entry, np.flatnonzero(legs["paired"].take(firsts)))
    return by_entry, run | {"key": legs["ref"].take(firsts), "entry": run["key"]}


def unbalanced(entries: Columns) -> tuple[Array, int]:
    """The entries that may not sum to zero, and how many there are in all."""
    left = np.flatnonzero(entries["sum"])
    order, keys = merged(entries["key"].take(left))
    firsts = starts(keys)
    sums = np.add.reduceat(entries["sum"].take(left.take(order)), firsts, dtype=np.int64)
    return keys.take(firsts)[sums != 0], len(starts(np.sort(entries["key"], kind="stable")))


def repeated(refs: Columns) -> tuple[Array, int]:
    """The refs that have more than one entry, and how many there are in all."""
    order, keys = merged(refs["key"])
    again = np.flatnonzero(keys[1:] == keys[:-1])
    first, second = (refs["entry"].take(order.take(at)) for at in (again, again + 1))
    return distinct(keys.take(again[first != second])), len(keys) - len(again)


def twinned(fingerprints: Array) -> Array:
    """The hash, less its low half, of each holding in which an amount may repeat soon."""
    in_order = np.sort(fingerprints, kind="stable")
    close = in_order[1:][np.diff(in_order) <= 1]
    return distinct(close >> np.uint64(32) << np.uint64(32))
