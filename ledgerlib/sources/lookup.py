"""What a person typed, to the account, asset or ref that they meant."""

from collections.abc import Collection, Sequence
from datetime import date

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import Queries, Raw, fill, literal
from ledgerlib.core.text import moment
from ledgerlib.sources.source import Source

sql = Queries(__file__)

_CANDIDATES = 10


def account(source: Source, given: str) -> str:
    """By its id, a player's name or, where ids are long, the start of a part of one."""
    ways = "account_exactly", "account_by_name", "account_loosely"
    return _one(source.db, "account", given, ways, long_ids=source.long_ids)


def asset(db: Database, given: str) -> str:
    """Any asset of the journal or of its table of balances."""
    if db.rows(sql("asset_exactly", given=str(given))):  # which spares listing them all
        return str(given)
    return asset_among(db.values(sql("assets")), given)


def asset_among(assets: Collection[str], given: str) -> str:
    """By its whole name or its last part: `gold` for `currency/gold`."""
    if (given := str(given)) in assets:
        return given
    if found := sorted(name for name in assets if name.endswith(f"/{given}")):
        return _only("asset", given, [(name,) for name in found])
    # Spelt as the person spelt theirs: whole, or by the last part.
    raise unknown("asset", given, assets if "/" in given else set(map(last_part, assets)))


def last_part(asset: str) -> str:
    return asset.rpartition("/")[2]


def refs(source: Source, given: str) -> list[str]:
    """A ref, its ending (`loot/kill-7`, `Aloc/loot/kill-7`), or the ref of a transfer's halves."""
    given, db = str(given), source.db
    whole = [given, *(given + ending for ending in source.half_endings)]
    found = db.values(sql("ref_exactly", refs=whole, hint=source.ref_hint(whole)))
    if found:
        return [given] if given in found else found
    return [_one(db, "ref", given, ("ref_loosely",), hint=source.ref_hint([given]))]


def period(db: Database, start: str | date | None, end: str | date | None) -> Raw:
    """The condition for the postings from `start` until just before `end`."""
    if start and end and moment(end) <= moment(start):
        raise InputError(
            "The period ends before it starts. A bare date is its first midnight, so for one "
            "day give the next as the end."
        )
    if (start or end) and not db.rows("select 1 from movements where time is not null limit 1"):
        raise InputError("No row has a time, so there are no periods. Map it as `[columns] time`.")
    bounds = {"time >= $at": start, "time < $at": end}
    tests = [fill(test, at=moment(at)) for test, at in bounds.items() if at]
    return Raw(" and ".join(tests) or "true")


def history(
    source: Source, of_account: str | None, of_asset: str | None, ref: str | None, during: Raw
) -> str:
    """The query for the postings that meet every condition given, in replay order."""
    db = source.db
    conditions: list[str] = [during]
    if of_account is not None:
        conditions.append(f"postings.account = {literal(account(source, of_account))}")
    if of_asset is not None:
        conditions.append(f"asset = {literal(asset(db, of_asset))}")
    if ref is not None:
        found = refs(source, ref)
        conditions.append(chosen := f"ref in ({literal(found)})")
        span = (
            f"select min(seq), max(seq) from movements where {source.ref_hint(found)} and {chosen}"
        )
        conditions.append("seq between {} and {}".format(*map(literal, db.rows(span)[0])))
    return f"""select postings.*, name from postings left join names using (account)
        where {" and ".join(conditions)} order by seq, leg, postings.account, asset, ref"""


def _one(db: Database, what: str, given: str, ways: tuple[str, ...], **values: object) -> str:
    given = str(given)
    for way in ways:
        if found := db.rows(sql(way, given=given, most=_CANDIDATES + 1, **values)):
            return _only(what, given, found)
    choices = sql(f"{what}_choices", given=given)
    raise unknown(what, given, db.values(sql("nearest", given=given, choices=choices)))


def _only(what: str, given: str, found: Sequence[Sequence[str]]) -> str:
    """The first column of the one row found."""
    if len(found) == 1:
        return found[0][0]
    lines = [" ".join(filter(None, row)) for row in found[:_CANDIDATES]]
    if len(found) > _CANDIDATES:
        lines.append("...")
    raise InputError("\n  ".join([f"More than one {what} matches {given!r}:", *lines]))
