"""The relations that every source becomes."""

from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from ledgerlib.core.sql import Raw

Amount = int | Decimal

UNSEEN = "world/unseen"
OPENING, PURGE = "opening", "purge"
COMPENSATION = "compensation"  # the kind of a repair, and the start of its ref

# An account's class as a number, for work on arrays, and SQL that gives it.
HOLDER, ESCROW, WORLD, UNSEEN_CLASS = range(4)
CLASS = f"""cast(case class when 'holder' then {HOLDER} when 'world' then {WORLD}
    when 'escrow' then {ESCROW} else {UNSEEN_CLASS} end as tinyint)"""


def so_far(holding: str = "account, asset", by_ref: bool = False) -> Raw:
    """The window of a running balance: a holding's legs up to this one, in replay order.

    Only the openings of `world/unseen` share a `seq` and a `leg`, and `by_ref` puts those in order.
    """
    legs = "seq, leg, ref" if by_ref else "seq, leg"
    return Raw(f"(partition by {holding} order by {legs} rows unbounded preceding)")


class Leg(NamedTuple):
    """One row of `legs`, for sources that make them in Python. docs/api.md explains each field."""

    seq: int
    leg: int
    entry: str
    ref: str
    kind: str
    time: datetime | None
    account: str
    asset: str
    delta: Amount
    held: Amount = 0
    balance: Amount | None = None
    related_ref: str | None = None
    epoch: int | None = None
    actor: str | None = None
    memo: str | None = None
    label: str | None = None
    implied: bool = False
    paired: bool = True
    reversal: bool = False
    origin: str = ""


# What a column of `legs` holds where a source leaves it out.
LEG_DEFAULTS = {
    "leg": "0",
    "recorded": "time",
    "held": "0",
    "balance": "cast(null as integer)",
    "related_ref": "cast(null as varchar)",
    "epoch": "cast(null as bigint)",
    "actor": "cast(null as varchar)",
    "memo": "cast(null as varchar)",
    "label": "cast(null as varchar)",
    "parcel_id": "cast(null as varchar)",
    "implied": "false",
    "paired": "true",
    "reversal": "false",
}

POSTING_COLUMNS = (*Leg._fields[:-1], "recorded", "class", "origin")

# Relations that always exist, empty where the export has nothing for them.
SIDE_RELATIONS = {
    "stated_balances": {
        "account": "varchar",
        "asset": "varchar",
        "balance": "integer",
        "held": "integer",
        "origin": "varchar",
    },
    "names": {"account": "varchar", "name": "varchar", "owner": "varchar"},
}
