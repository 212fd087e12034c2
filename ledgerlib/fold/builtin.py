"""The kinds of op that Roblox Ledger folds itself: transfers, bookings and tallies.

A rule returns the next state, or the reason for a refusal. It never alters the state it is given.
"""

from collections.abc import Container
from typing import Any

from ledgerlib.fold.tables import BOOKED, HELD, RECEIVED, TALLY, Op, State, as_dict, is_number
from ledgerlib.fold.version import BOOKINGS, TRANSFERS, Version

DAY = 86_400
NAMES_LAST = 30 * DAY
BUILT_IN = TRANSFERS | BOOKINGS | {"__Bump"}
_WITH_AMOUNT = "__TransferReserve", "__TransferDeliver", "__Book", "__Given", "__Bump"


class Rules:
    """The built-in rules of one version, for a store with this balance field or none."""

    def __init__(self, version: Version, balance: str | None) -> None:
        self.version, self.balance, self.is_4x = version, balance, version < Version.V5
        self.kinds = BUILT_IN if self.is_4x else BUILT_IN - BOOKINGS
        self.bookkeeping = [RECEIVED, HELD, TALLY, *([BOOKED] if self.is_4x else [])]

    def apply(self, state: State, op: Op) -> State | str:
        """Decide an op of one of `kinds`."""
        kind, field = op["Kind"], op.get("Field", self.balance or "")
        if kind in TRANSFERS and self.is_4x and not self.balance:
            return "no_balance"
        if kind in ("__TransferReserve", "__TransferDeliver"):
            if not field:
                return "no_balance"
            state = state | {field: state.get(field, None if self.is_4x else 0)}
        if kind in _WITH_AMOUNT and not (
            is_number(state.get(field)) and is_number(op["Amount"]) and op["Amount"] > 0
        ):
            return "invalid"
        match kind:
            case "__TransferReserve":
                return self._reserve(state, op, field)
            case "__TransferDeliver" | "__Given":
                tag, name = ("g", op["Rid"]) if kind == "__Given" else ("t", op["Tid"])
                if self.knows(state, tag, name):
                    return "already_received"
                state = _add(state, field, op["Amount"])
                return self.remember(state, f"{tag}:{name}", op["At"], op.get("Print"))
            case "__TransferSettle" | "__TransferExpire":
                return self._end_hold(state, op)
            case "__TransferPrune":
                old = state.get(RECEIVED, {}).keys() - self._recent(state, op["At"])
                return _without(state, RECEIVED, old) if old else "nothing_old"
            case "__Bump" if self.version is Version.V4_0:
                return _add(state, field, op["Amount"])
            case "__Bump":
                return state | {TALLY: _add(as_dict(state.get(TALLY)), field, op["Amount"])}
            case "__Book":
                return _book(state, op)
        return _end_booking(state, op)

    def knows(self, state: State, tag: str, name: str) -> bool:
        """Whether the state remembers a name. 4.x also looks for it without its tag."""
        names = state.get(RECEIVED, ())
        return f"{tag}:{name}" in names or (self.is_4x and name in names)

    def remember(self, state: State, name: str, at: Any, terms: object = None) -> State | str:
        """Add a name, after forgetting those more than 30 days older than it."""
        if is_number(at):
            value = f"{at}#{terms}" if terms else at
            return state | {RECEIVED: self._recent(state, at) | {name: value}}
        if not self.is_4x:
            return "invalid"
        return state | {RECEIVED: state.get(RECEIVED, {}) | {name: True}}

    def _recent(self, state: State, now: float) -> dict[str, Any]:
        """The names that are not yet forgotten. 4.x keeps for ever one that has no time."""
        return {
            name: value
            for name, value in state.get(RECEIVED, {}).items()
            if (self.is_4x if (at := _remembered_at(value)) is None else at >= now - NAMES_LAST)
        }

    def _reserve(self, state: State, op: Op, field: str) -> State | str:
        if op["Tid"] in state.get(HELD, ()) or self.knows(state, "s", op["Tid"]):
            return "already_sent"
        if op["Amount"] > state[field]:
            return "insufficient"
        hold = {name: op[name] for name in ("To", "Amount", "At")}
        if "Field" in op:
            hold["Field"] = field
        return _add(state, field, -op["Amount"]) | {HELD: state.get(HELD, {}) | {op["Tid"]: hold}}

    def _end_hold(self, state: State, op: Op) -> State | str:
        if op["Tid"] not in state.get(HELD, ()):
            return "not_held"
        hold, state = state[HELD][op["Tid"]], _without(state, HELD, [op["Tid"]])
        if op["Kind"] == "__TransferSettle":
            return self.remember(state, f"s:{op['Tid']}", op["At"], op.get("Print"))
        field = hold.get("Field", self.balance)
        return _add(state, field, hold["Amount"]) if field else "no_balance"


def overdue(booking: dict[str, Any], now: float) -> bool:
    """Whether a booking has outlived its hold, and ten minutes of grace."""
    return bool(booking["At"] + booking.get("Hold", 900) + 600 < now)


def with_tallies(state: State) -> State:
    """The state with each tally added to its field, which reads the same in every version."""
    for field, amount in as_dict(state.get(TALLY)).items():
        state = _add(state, field, amount)
    return {field: value for field, value in state.items() if field != TALLY}


def _remembered_at(value: object) -> float | None:
    """The time in a `_Received` value, which is a time, `time#print` or just `true`."""
    try:
        return value if type(value) is int else float(str(value).partition("#")[0])
    except ValueError:
        return None


def _without(state: State, table: str, names: Container[str]) -> State:
    """Drop entries of a bookkeeping table, which is absent when empty."""
    state = state | {table: {k: value for k, value in state[table].items() if k not in names}}
    if not state[table]:
        del state[table]
    return state


def _add(state: State, field: str, amount: float) -> State:
    return state | {field: state.get(field, 0) + amount}


def _refund(state: State, rid: str) -> State:
    booking = state[BOOKED][rid]
    return _add(_without(state, BOOKED, [rid]), booking["Field"], booking["Amount"])


def _book(state: State, op: Op) -> State | str:
    if op["Rid"] in state.get(BOOKED, ()):
        return "already_booked"
    for rid, booking in state.get(BOOKED, {}).items():
        if not booking.get("Handing") and overdue(booking, op["At"]):
            state = _refund(state, rid)
    if op["Amount"] > state[op["Field"]]:
        return "insufficient"
    booking = {name: op[name] for name in ("Field", "Amount", "At")}
    booking |= {name: op[name] for name in ("Hold", "To") if name in op}
    state = _add(state, op["Field"], -op["Amount"])
    return state | {BOOKED: state.get(BOOKED, {}) | {op["Rid"]: booking}}


def _end_booking(state: State, op: Op) -> State | str:
    rid, kind = op["Rid"], op["Kind"]
    if rid not in state.get(BOOKED, ()):
        return "not_booked"
    booking = state[BOOKED][rid]
    if kind in ("__Free", "__Hand") and booking.get("Handing"):
        return "handing"
    if kind == "__Hand":
        return state | {BOOKED: state[BOOKED] | {rid: booking | {"Handing": True}}}
    return _refund(state, rid) if kind in ("__Free", "__Unhand") else _without(state, BOOKED, [rid])
