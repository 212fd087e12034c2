"""The screens for `broken-chain`, `overdraft` and `balance-drift`."""

import numpy as np

from ledgerlib.checks.screen.fingerprints import (
    ESCROW,
    HOLDER,
    HUGE,
    UNSEEN,
    Array,
    Columns,
    distinct,
    grouped,
    locate,
    starts,
)


def empty() -> Columns:
    """The snapshot of balances: a row a holding, sorted by `holding`."""
    types = {"holding": "u8", "total": "i8", "held": "i8", "seq": "i8", "class": "i1", "known": "?"}
    return {name: np.empty(0, type_) for name, type_ in types.items()}


def replay(snapshot: Columns, block: Columns, from_zero: bool) -> Array:
    """Move the snapshot on by a block in `seq` order. Gives the holdings that look wrong."""
    order, sorted_holdings = grouped(block["holding"])
    firsts = starts(sorted_holdings)
    sizes = np.diff(firsts, append=len(order))
    lasts = firsts + sizes - 1
    holdings = sorted_holdings.take(firsts)
    places, seen = locate(snapshot["holding"], holdings)
    first_rows = order.take(firsts)

    old, old_places = np.flatnonzero(seen), places[seen]

    def carried(name: str) -> Array:
        values = np.zeros(len(holdings), snapshot[name].dtype)
        values[old] = snapshot[name].take(old_places)
        return values

    def running(name: str, opening: Array) -> Array:
        sums = block[name].take(order)
        before = sums.take(firsts)
        np.cumsum(sums, out=sums)
        sums += np.repeat(opening + before - sums.take(firsts), sizes)
        return sums

    def of_rows(rows: Array) -> Array:
        return np.searchsorted(firsts, np.flatnonzero(rows), side="right") - 1

    opening = carried("total")
    known = np.ones(len(holdings), bool) if from_zero else carried("known")
    last_seq = carried("seq")
    # A late row changes every balance after it.
    wrong = seen & (block["seq"].take(first_rows) <= last_seq)
    stated = block["stated"].view(bool) if "stated" in block else None
    if stated is not None and not stated.all():
        stated = stated.take(order)
    if stated is not None and not from_zero:
        opens = ~seen & stated.take(firsts)
        opening[opens] = (block["balance"] - block["delta"]).take(first_rows[opens])
        known_late = ~known & ~opens & np.logical_or.reduceat(stated, firsts)
        wrong |= known_late
        known |= opens | known_late
    wrong |= (opening >= HUGE // 2) | (opening <= -HUGE // 2)

    balances = running("delta", opening)
    held = running("held", carried("held")) if "held" in block else None
    classes = block["class"].take(first_rows)
    lowest = balances if held is None else balances - np.maximum(held, 0)
    wrong |= (np.minimum.reduceat(lowest, firsts) < 0) & (classes <= ESCROW) & known
    if stated is not None:
        wrong[of_rows(stated & (block["balance"].take(order) != balances))] = True

    closing = {
        "holding": holdings,
        "total": balances.take(lasts),
        "seq": np.maximum(block["seq"].take(order.take(lasts)), last_seq),
        "class": classes,
        "known": known,
    }
    if held is not None:
        closing["held"] = held.take(lasts)
    _merge(snapshot, closing, places, seen)
    return distinct(holdings[wrong], block["holding"][block["huge"]])


def drifting(
    snapshot: Columns, stated: Columns, from_zero: bool, states_world: bool
) -> tuple[Array, int]:
    """The holdings that differ from the sorted table of balances, and how many were compared."""

    def compared(classes: Array) -> Array:
        chosen: Array = classes != UNSEEN if states_world else classes == HOLDER
        return chosen

    holdings = stated["holding"]
    places, seen = locate(snapshot["holding"], holdings)
    places = places[seen]
    differs = np.zeros(len(holdings), bool)
    for theirs, ours in (("balance", "total"), ("held", "held")):
        gap = stated[theirs].copy()
        if len(snapshot[ours]):  # `held` stays empty in a journal that has no holds
            gap[seen] -= snapshot[ours].take(places)
        differs |= gap != 0
    only_stated = ~seen & compared(stated["class"]) & from_zero
    replayed = compared(snapshot["class"]) & snapshot["known"]
    differs[seen] &= replayed.take(places)
    unstated = snapshot["total"] != 0
    unstated[np.flatnonzero(snapshot["held"])] = True
    unstated &= replayed
    unstated[places] = False
    suspects = distinct(holdings[differs & (seen | only_stated)], snapshot["holding"][unstated])
    return suspects, int(replayed.sum()) + len(starts(holdings[only_stated]))


def _merge(snapshot: Columns, closing: Columns, places: Array, seen: Array) -> None:
    new = ~seen
    into = places[new] + np.arange(new.sum())
    kept = np.ones(len(snapshot["holding"]) + len(into), bool)
    kept[into] = False
    old = np.flatnonzero(kept)
    # Sorted input moves up by the number of new holdings before it.
    final = places + np.cumsum(new) - new
    for name, values in closing.items():
        merged = np.empty(len(kept), values.dtype)
        merged[old] = snapshot[name]
        merged[final] = values
        snapshot[name] = merged
