"""Escrow by parcel: what went in under an id, against what came out under it."""

import re

import duckdb

from ledgerlib.checks.scope import Scope
from ledgerlib.errors import InputError
from ledgerlib.sources.system import Probe, Source
from ledgerlib.sql import Queries, fill

sql = Queries(__file__)


def overdrawn(scope: Scope) -> list[Probe]:
    if not scope.has_escrow or not any(over for *_, over in match(scope.source)):
        return []
    return [Probe(sql("overdrawn", from_zero=scope.from_zero), 0)]


def stuck(scope: Scope) -> list[Probe]:
    if not scope.has_escrow:
        return []
    paired = sum(paired for _, paired, *_ in match(scope.source))
    seconds = scope.config.checks.parcel_days * 86400
    return [Probe(sql("stuck", seconds=seconds), paired)] if paired else []


def match(source: Source) -> list[tuple[str, int, int, int]]:
    """Make `parcels` and `parcel_legs`. Gives each account's paired, pooled and overdrawn count."""
    db = source.db
    if not db.has("parcel_legs"):
        _read_ids(source)
        db.table("parcels", sql("parcels", from_zero=source.opening == "zero"))
        db.view("parcel_legs", sql("paired_legs"))
    summary = db.rows(sql("summary"))
    for account, paired, pooled, _ in summary:
        note = (
            f"{'Some' if paired else 'The'} refs of {account} do not pair into parcels, so "
            f"{'that part' if paired else 'it'} is treated as one pool. "
            "If they share an id, set [checks] parcel_pattern."
        )
        if pooled and note not in source.notes:
            source.notes.append(note)
    return summary


def _read_ids(source: Source) -> None:
    pattern = source.config.checks.parcel_pattern
    found_id = sql("usual_id")
    if pattern:
        group = min(re.compile(pattern).groups, 1)
        found_id = fill("regexp_extract(ref, $pattern, $group)", pattern=pattern, group=group)
    try:
        source.db.table("escrow_legs", sql("legs", found_id=found_id, configured=bool(pattern)))
    except duckdb.InvalidInputException as error:
        if not pattern:
            raise
        raise InputError(f"[checks] parcel_pattern cannot be used. {error}") from None
