"""Which version of Roblox Ledger wrote some records. Up to 5.x, only their content shows it."""

from collections.abc import Iterable
from enum import IntEnum

from ledgerlib.fold.tables import BOOKED, HELD, RECEIVED, TALLY, Record, as_dict, is_number, ops_of

TRANSFERS = {f"__Transfer{verb}" for verb in ("Reserve", "Deliver", "Settle", "Expire", "Prune")}
BOOKINGS = {"__Book", "__Take", "__Sent", "__Free", "__Unhand", "__Hand", "__Given"}
# A value whose JSON does not match this has no sign of a version, and need not be parsed.
SIGNS = '"(Field"|Dead"|_Tally"|_Booked"|Rid"|g:)'


class Version(IntEnum):
    """The versions whose rules differ: 4.2 moved tallies, and 5.0 dropped bookings."""

    V4_0 = 40
    V4_2 = 42
    V5 = 50


def version_of(values: Iterable[Record]) -> Version:
    """The version that folds these records and markers. Old signs outlast an upgrade."""
    after_4_0 = has_bookings = False
    for value in values:
        snapshot, ops = as_dict(value.get("Snapshot")), []
        if isinstance(value.get("Ops"), list):  # an export may hold values that are no record
            ops = list(ops_of(value))
        transfers = [op for op in ops if op["Kind"] in TRANSFERS]
        transfers += map(as_dict, as_dict(snapshot.get(HELD)).values())
        if any("Field" in transfer for transfer in transfers):
            return Version.V5
        after_4_0 |= TALLY in snapshot or ("Dead" in value and "Gen" in value)
        has_bookings |= BOOKED in snapshot or any(op["Kind"] in BOOKINGS for op in ops)
        has_bookings |= any(name.startswith("g:") for name in as_dict(snapshot.get(RECEIVED)))
    if not after_4_0:
        return Version.V4_0
    return Version.V4_2 if has_bookings else Version.V5


def later_format(value: Record, store: str = "", key: str = "") -> str | None:
    """Why this value cannot be folded, if a later version of Ledger wrote it."""
    if is_number(envelope := value.get("Envelope")) and value["Envelope"] > 1:
        return f"has Envelope {envelope}, the format of Ledger 6.x; only 4.x and 5.x can be read"
    is_packed = set(value) == {"z"} or {"s", "b"} <= set(value) <= {"s", "b", "p", "r"}
    if is_packed or store.startswith("Ledger$") or key.startswith(("$T:", "$P:")):
        return "is in the format of Ledger 7.x, which keeps no op log to replay"
    return None
