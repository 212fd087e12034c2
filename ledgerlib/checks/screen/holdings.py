"""The screens for `broken-chain`, `overdraft` and `balance-drift`."""

import numpy as np

from ledgerlib.checks.screen.scan import HUGE
from ledgerlib.core.arrays import Array, Columns, beyond, distinct, locate, merged, starts
from ledgerlib.core.model import ESCROW, HOLDER, UNSEEN_CLASS

COLUMNS = ("seq", "leg", "delta", "held", "balance", "stated", "class", "of")


def empty() -> Columns:
    """A snapshot of balances: a row a holding, sorted by `key`."""
    types = {"key": "u8", "total": "i8", "held": "i8", "seq": "i8", "class": "i1", "known": "?"}
    return {name: np.empty(0, type_) for name, type_ in types.items()}


class Replay:
    """Legs by holding and `seq`, with their running balances, going on from a snapshot."""

    def __init__(self, legs: Columns, before: Columns, from_zero: bool) -> None:
        self.keys, rows = _in_order(legs)
        self.seq, self.delta = rows["seq"], rows["delta"]
        self.firsts = firsts = starts(self.keys)
        self.sizes = np.diff(firsts, append=len(self.keys))
        self.lasts = firsts + self.sizes - 1
        self.holdings, self.classes = self.keys.take(firsts), rows["class"].take(firsts)
        self._assets = {"of": rows["of"].take(firsts)} if "of" in rows else {}
        self._before = before
        self._places, self._seen = locate(before["key"], self.holdings)

        self.running = self._sums(self.delta, self._carried("total"))
        self.held = rows.get("held")
        self.set_aside = None if self.held is None else self._sums(self.held, self._carried("held"))
        self.known = self._carried("known") | from_zero
        # A late row changes every balance after it, and a late opening every one before.
        self.late = self._seen & (self.seq.take(firsts) <= self._carried("seq"))
        self.stated = rows["stated"].view(bool) if "stated" in rows else None
        self.level = self.running
        if self.stated is not None:
            if not from_zero:
                self._open(rows["balance"], self.stated)
            whole = self.stated.all()
            self.level = (
                rows["balance"] if whole else np.where(self.stated, rows["balance"], self.running)
            )

        self.short = self.level < (0 if self.set_aside is None else np.maximum(self.set_aside, 0))
        self.short &= rows["class"] <= ESCROW
        if not from_zero:
            self.short &= self.each(self.known)
        # While every amount and every sum is below this, no sum has wrapped round.
        self.huge = np.zeros(len(firsts), bool)
        for amounts in (self.delta, self.running, self.level, self.held, self.set_aside):
            if amounts is not None:
                self.huge[self._holdings_of(beyond(amounts, HUGE // 2))] = True

    def each(self, of_holdings: Array) -> Array:
        """A value a holding, repeated for each of its rows."""
        return np.repeat(of_holdings, self.sizes)

    def suspects(self) -> Array:
        wrong = self.late | self.huge
        wrong[self._holdings_of(np.flatnonzero(self.short | (self.level != self.running)))] = True
        return distinct(self.holdings[wrong])

    def snapshot(self) -> Columns:
        held = self._carried("held") if self.set_aside is None else self.set_aside.take(self.lasts)
        closing = {
            "key": self.holdings,
            "total": self.running.take(self.lasts),
            "held": held,
            "seq": np.maximum(self.seq.take(self.lasts), self._carried("seq")),
            "class": self.classes,
            "known": self.known,
        } | self._assets
        if not len(self._before["key"]):
            return closing
        new = ~self._seen
        final = self._places + np.cumsum(new) - new  # moved up by the new holdings before it
        was_there = np.ones(len(self._before["key"]) + new.sum(), bool)
        was_there[final[new]] = False
        merged = {name: np.empty(len(was_there), values.dtype) for name, values in closing.items()}
        for name, values in merged.items():
            values[was_there] = self._before[name]
            values[final] = closing[name]
        return merged

    def _holdings_of(self, rows: Array) -> Array:
        return np.searchsorted(self.firsts, rows, "right") - 1

    def _carried(self, name: str) -> Array:
        values = np.zeros(len(self.holdings), empty()[name].dtype)
        if len(self._before[name]):
            values[self._seen] = self._before[name].take(self._places[self._seen])
        return values

    def _sums(self, amounts: Array, opening: Array) -> Array:
        sums = np.cumsum(amounts, dtype=np.int64)
        sums += self.each(opening + amounts.take(self.firsts) - sums.take(self.firsts))
        return sums

    def _open(self, balance: Array, stated: Array) -> None:
        """Take the opening of each holding that has none from its first stated balance."""
        rows = np.flatnonzero(stated)
        rows = rows.take(starts(self.keys.take(rows)))
        opening = np.zeros(len(self.firsts), np.int64)
        opens = np.zeros(len(self.firsts), bool)
        holdings = self._holdings_of(rows)
        opening[holdings], opens[holdings] = balance.take(rows) - self.running.take(rows), True
        opens &= ~self.known
        self.running += self.each(opening * opens)
        self.late |= opens & self._seen
        self.known |= opens


def drifting(
    snapshot: Columns, stated: Columns, from_zero: bool, states_world: bool, assets: Array | None
) -> tuple[Array, int]:
    """The holdings that differ from the sorted table of balances, and how many were compared.

    `assets` are those that it answers for, if not all.
    """

    def compared(classes: Array) -> Array:
        chosen: Array = classes != UNSEEN_CLASS if states_world else classes == HOLDER
        return chosen

    replayed = compared(snapshot["class"]) & snapshot["known"]
    if assets is not None:
        replayed &= np.isin(snapshot["of"], assets)
    if np.array_equal(snapshot["key"], stated["key"]):  # as usual, so there is nothing to match
        differs = (stated["balance"] != snapshot["total"]) | (stated["held"] != snapshot["held"])
        return stated["key"][differs & replayed], int(np.count_nonzero(replayed))
    places, seen = locate(snapshot["key"], stated["key"])
    places = places[seen]
    differs = np.zeros(len(seen), bool)
    for theirs, ours in (("balance", "total"), ("held", "held")):
        gap = stated[theirs].astype(np.int64)
        gap[seen] -= snapshot[ours].take(places)
        differs |= gap != 0
    only_stated = ~seen & compared(stated["class"]) & from_zero
    differs[seen] &= replayed.take(places)
    unstated = ((snapshot["total"] != 0) | (snapshot["held"] != 0)) & replayed
    unstated[places] = False
    suspects = distinct(stated["key"][differs & (seen | only_stated)], snapshot["key"][unstated])
    return suspects, int(replayed.sum()) + len(starts(stated["key"][only_stated]))


def _in_order(legs: Columns) -> tuple[Array, Columns]:
    order, keys = merged(legs["key"])
    seq = legs["seq"].take(order)
    backwards = seq[1:] < seq[:-1]
    if "leg" in legs:
        backwards |= (seq[1:] == seq[:-1]) & (np.diff(legs["leg"].take(order)) < 0)
    if (backwards & (keys[1:] == keys[:-1])).any():
        order = np.lexsort([legs[name] for name in ("leg", "seq", "key") if name in legs])
        seq = legs["seq"].take(order)
    others = {n: values.take(order) for n, values in legs.items() if n not in ("key", "seq", "leg")}
    return keys, others | {"seq": seq}
