"""The kinds of op that Roblox Ledger folds itself: transfers, bookings and tallies.

A rule returns the next state, or the reason for a refusal. It never alters the state it is given.
"""

from collections.abc import Callable
from typing import Any

from ledgerlib.fold.tables import Op, State, is_number

RECEIVED, HELD, BOOKED = RESERVED = "_Received", "_Held", "_Booked"
DAY = 86_400
NAMES_LAST = 30 * DAY
Rule = Callable[[State, Op, str], State | str]  # the string names the op's field, or the balance


def knows(state: State, tag: str, name: str) -> bool:
    """Whether the state remembers a name. Early versions stored names without their tag."""
    names = state.get(RECEIVED, ())
    return f"{tag}:{name}" in names or name in names


def remember(state: State, name: str, at: Any, terms: object = None) -> State:
    """Add a name, after forgetting those more than 30 days older than it."""
    if not is_number(at):
        return state | {RECEIVED: state.get(RECEIVED, {}) | {name: True}}
    return state | {RECEIVED: _recent(state, at) | {name: f"{at}#{terms}" if terms else at}}


def overdue(booking: dict[str, Any], now: float) -> bool:
    """Whether a booking has outlived its hold, and ten minutes of grace."""
    return bool(booking["At"] + booking.get("Hold", 900) + 600 < now)


def _remembered_at(value: object) -> float | None:
    """The time in a `_Received` value, which is a time, `time#print` or just `true`."""
    try:
        return value if type(value) is int else float(str(value).partition("#")[0])
    except ValueError:
        return None


def _recent(state: State, now: float) -> dict[str, Any]:
    return {
        name: value
        for name, value in state.get(RECEIVED, {}).items()
        if (at := _remembered_at(value)) is None or at >= now - NAMES_LAST
    }


def _with(state: State, book: str, entries: dict[str, Any]) -> State:
    """Replace a bookkeeping table, which is absent when empty."""
    state = state | {book: entries}
    if not entries:
        del state[book]
    return state


def _without(state: State, book: str, name: str) -> State:
    return _with(state, book, {key: value for key, value in state[book].items() if key != name})


def _add(state: State, field: str, amount: float) -> State:
    return state | {field: state[field] + amount}


def _refund(state: State, rid: str) -> State:
    booking = state[BOOKED][rid]
    return _add(_without(state, BOOKED, rid), booking["Field"], booking["Amount"])


def _invalid(state: State, op: Op, field: str) -> bool:
    return not (is_number(state.get(field)) and is_number(op["Amount"]) and op["Amount"] > 0)


def _reserve(state: State, op: Op, balance: str) -> State | str:
    if _invalid(state, op, balance):
        return "invalid"
    if op["Tid"] in state.get(HELD, ()) or knows(state, "s", op["Tid"]):
        return "already_sent"
    if op["Amount"] > state[balance]:
        return "insufficient"
    hold = {name: op[name] for name in ("To", "Amount", "At")}
    hold |= {"Field": balance} if "Field" in op else {}
    state = _add(state, balance, -op["Amount"])
    return _with(state, HELD, state.get(HELD, {}) | {op["Tid"]: hold})


def _receive(state: State, op: Op, field: str, tag: str, name: str) -> State | str:
    if _invalid(state, op, field):
        return "invalid"
    if knows(state, tag, name):
        return "already_received"
    return remember(_add(state, field, op["Amount"]), f"{tag}:{name}", op["At"], op.get("Print"))


def _settle(state: State, op: Op, _: str) -> State | str:
    if op["Tid"] not in state.get(HELD, ()):
        return "not_held"
    return remember(_without(state, HELD, op["Tid"]), f"s:{op['Tid']}", op["At"], op.get("Print"))


def _expire(state: State, op: Op, balance: str) -> State | str:
    if op["Tid"] not in state.get(HELD, ()):
        return "not_held"
    hold = state[HELD][op["Tid"]]
    return _add(_without(state, HELD, op["Tid"]), hold.get("Field", balance), hold["Amount"])


def _prune(state: State, op: Op, _: str) -> State | str:
    kept = _recent(state, op["At"])
    return "nothing_old" if kept == state.get(RECEIVED, {}) else _with(state, RECEIVED, kept)


def _book(state: State, op: Op, field: str) -> State | str:
    if _invalid(state, op, field):
        return "invalid"
    if op["Rid"] in state.get(BOOKED, ()):
        return "already_booked"
    for rid, booking in state.get(BOOKED, {}).items():
        if not booking.get("Handing") and overdue(booking, op["At"]):
            state = _refund(state, rid)
    if op["Amount"] > state[field]:
        return "insufficient"
    booking = {name: op[name] for name in ("Field", "Amount", "At")}
    booking |= {name: op[name] for name in ("Hold", "To") if name in op}
    state = _add(state, field, -op["Amount"])
    return _with(state, BOOKED, state.get(BOOKED, {}) | {op["Rid"]: booking})


def _resolve(state: State, op: Op, _: str) -> State | str:
    rid, kind = op["Rid"], op["Kind"]
    if rid not in state.get(BOOKED, ()):
        return "not_booked"
    booking = state[BOOKED][rid]
    if kind in ("__Free", "__Hand") and booking.get("Handing"):
        return "handing"
    if kind == "__Hand":
        return _with(state, BOOKED, state[BOOKED] | {rid: booking | {"Handing": True}})
    return _refund(state, rid) if kind in ("__Free", "__Unhand") else _without(state, BOOKED, rid)


def _bump(state: State, op: Op, field: str) -> State | str:
    return "invalid" if _invalid(state, op, field) else _add(state, field, op["Amount"])


RULES: dict[str, Rule] = {
    "__TransferReserve": _reserve,
    "__TransferDeliver": lambda state, op, balance: _receive(state, op, balance, "t", op["Tid"]),
    "__TransferSettle": _settle,
    "__TransferExpire": _expire,
    "__TransferPrune": _prune,
    "__Book": _book,
    **dict.fromkeys(("__Take", "__Sent", "__Free", "__Unhand", "__Hand"), _resolve),
    "__Given": lambda state, op, field: _receive(state, op, field, "g", op["Rid"]),
    "__Bump": _bump,
}
