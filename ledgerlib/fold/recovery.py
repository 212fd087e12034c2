"""What Ledger's recovery will make of unfinished transactions, transfers and bookings."""

from collections.abc import Mapping
from typing import Any

from ledgerlib.fold.builtin import BOOKED, DAY, HELD, NAMES_LAST, knows, overdue
from ledgerlib.fold.store import Store, ops_of
from ledgerlib.fold.tables import Op, Record, State

Key = tuple[str, str]  # store, key
Marker = dict[str, Any]
STAMP = "Tx", "TxHome", "TxGen"


def marker_of(op: Op, markers: Mapping[Key, Marker]) -> Marker | None:
    """The marker that decides a stamped leg. One from another attempt does not count."""
    marker = markers.get((str(op.get("TxHome")), str(op["Tx"])))
    return marker if marker and marker.get("Gen") == op.get("TxGen") else None


def fate(op: Op, markers: Mapping[Key, Marker]) -> str:
    """Whether a stamped leg is `committed`, `aborted` or still `pending`."""
    return str((marker_of(op, markers) or {}).get("Status", "Aborted")).lower()


def keys_of(marker: Marker) -> list[Key]:
    """The keys that a marker's transaction touches, from its length-prefixed list."""
    rest, keys = str(marker.get("Keys", "")).encode(), []
    while rest:
        size, _, rest = rest.partition(b"\x01")
        item, rest = rest[: int(size)], rest[int(size) :]
        size, _, item = item.partition(b"\x00")
        keys.append((item[: int(size)].decode(), item[int(size) :].decode()))
    return keys


def unstamped(op: Op) -> Op:
    """A leg as it stands once committed."""
    return {name: value for name, value in op.items() if name not in STAMP}


def settle(record: Record, markers: Mapping[Key, Marker]) -> Record:
    """The record with committed legs unstamped, and all other stamped legs taken out."""
    kept = (op for op in ops_of(record) if "Tx" not in op or fate(op, markers) == "committed")
    return record | {"Ops": [unstamped(op) for op in kept]}


def recover(
    values: Mapping[Key, Record], stores: Mapping[str, Store], now: int
) -> dict[Key, State]:
    """Every key's state once servers have touched them all at the Unix time `now`.

    `values` holds the records and the markers. The names that recovery adds lack their prints.
    """
    states = {
        key: stores[key[0]].fold(settle(value, values))
        for key, value in values.items()
        if key[0] in stores
    }

    def write(key: Key, kind: str, **fields: object) -> None:
        store = stores[key[0]]
        state = states.get(key) or store.start({})
        states[key] = store.step(state, {"Kind": kind, "At": now, **fields}).state

    def arrives(to: Key, kind: str, **fields: object) -> bool:
        erased = values.get(to, {}).get("Erased")
        if accepted := erased is None or now - erased > 8 * DAY:
            write(to, kind, **fields)
        return accepted

    for key, state in list(states.items()):
        for tid, hold in state.get(HELD, {}).items():
            to, age = (key[0], hold["To"]), now - hold["At"]
            moved = {name: hold[name] for name in ("Amount", "Field") if name in hold}
            if age <= 7 * DAY:
                if arrives(to, "__TransferDeliver", Tid=tid, **moved):
                    write(key, "__TransferSettle", Tid=tid)
            elif age > 8 * DAY:
                gone = age > NAMES_LAST or knows(states.get(to, {}), "t", tid)
                write(key, "__TransferSettle" if gone else "__TransferExpire", Tid=tid)
        for rid, booking in state.get(BOOKED, {}).items():
            if booking.get("Handing") and knows(states.get((key[0], booking["To"]), {}), "g", rid):
                write(key, "__Sent", Rid=rid)
            elif overdue(booking, now):
                write(key, "__Unhand", Rid=rid)
    return states
