"""Escrow by parcel: what went in under an id, against what came out under it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import duckdb

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, fill
from ledgerlib.sources.source import Source

sql = Queries(__file__)


@dataclass(frozen=True)
class Parcels:
    parcels: Raw
    escrow_legs: Raw  # each with its `parcel`
    paired_legs: Raw  # those whose parcel the amounts bear out
    paired: int
    overdrawn: int
    notes: Sequence[str]
    tolerance: Decimal

    def query(self, name: str, **values: object) -> Raw:
        values |= {"parcels": self.parcels, "escrow_legs": self.escrow_legs}
        return sql(name, tolerance=self.tolerance, **values)


def match(db: Database, source: Source) -> Parcels:
    legs = _with_ids(db, source.config.checks.parcel_pattern)
    values = {"from_zero": source.opening == "zero", "tolerance": source.tolerance}
    parcels = db.table("parcels", sql("parcels", escrow_legs=legs, **values))
    accounts = db.rows(sql("summary", parcels=parcels))
    return Parcels(
        parcels,
        legs,
        db.view("parcel_legs", sql("paired_legs", parcels=parcels, escrow_legs=legs)),
        paired=sum(paired for _, paired, _, _ in accounts),
        overdrawn=sum(over for *_, over in accounts),
        notes=[_on_pool(account, paired) for account, paired, pooled, _ in accounts if pooled],
        tolerance=source.tolerance,
    )


def _on_pool(account: str, paired: int) -> str:
    which, pool = ("Some", "that part") if paired else ("The", "it")
    return (
        f"{which} refs of {account} do not pair into parcels, so {pool} is treated as one pool. "
        "If they share an id, set [checks] parcel_pattern."
    )


def _with_ids(db: Database, pattern: str | None) -> Raw:
    found_id = sql("default_id")
    if pattern:
        group = min(re.compile(pattern).groups, 1)
        found_id = fill("regexp_extract(ref, $pattern, $group)", pattern=pattern, group=group)
    try:
        return db.table("escrow_legs", sql("legs", found_id=found_id, configured=bool(pattern)))
    except duckdb.InvalidInputException as error:
        if not pattern:
            raise
        raise InputError(f"[checks] parcel_pattern cannot be used. {error}") from None
