"""What Ledger's recovery will make of unfinished transactions."""

from collections.abc import Mapping
from typing import Any

from ledgerlib.fold.tables import Op, Record, ops_of

Key = tuple[str, str]  # store, key
Marker = dict[str, Any]
STAMP = "Tx", "TxHome", "TxGen"


def fate(op: Op, markers: Mapping[Key, Marker]) -> str:
    """Whether a stamped leg is `committed`, `aborted` or still `pending`."""
    marker = markers.get((str(op.get("TxHome")), str(op["Tx"])), {})
    if marker.get("Dead") or marker.get("Gen") != op.get("TxGen"):
        return "aborted"
    return str(marker.get("Status", "Aborted")).lower()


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
