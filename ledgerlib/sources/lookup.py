"""What a person typed, to the account, asset or ref that they meant."""

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import Queries, literal
from ledgerlib.sources.source import Source

sql = Queries(__file__)

_CANDIDATES = 10


def account(db: Database, given: str) -> str:
    """By its id, a player's name, or the start of either half of a Vixen id."""
    return _one(db, "account", given, ("account_exactly", "account_by_name", "account_loosely"))


def asset(db: Database, given: str) -> str:
    """By its whole name or its last part: `gold` for `currency/gold`."""
    return _one(db, "asset", given, ("asset_exactly", "asset_loosely"))


def refs(source: Source, given: str) -> list[str]:
    """A ref, its ending (`loot/kill-7`, `Aloc/loot/kill-7`), or the ref of a transfer's halves."""
    given, db = str(given), source.db
    whole = [given, f"{given}:in", f"{given}:out"]
    found = [ref for (ref,) in db.rows(sql("ref_exactly", refs=whole, hint=source.ref_hint(whole)))]
    if found:
        return [given] if given in found else found
    return [_one(db, "ref", given, ("ref_loosely",), hint=source.ref_hint([given]))]


def history(source: Source, of_account: str | None, of_asset: str | None, ref: str | None) -> str:
    """The query for the postings that meet every condition given, in replay order."""
    db = source.db
    conditions = ["true"]
    if of_account is not None:
        conditions.append(f"postings.account = {literal(account(db, of_account))}")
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
        where {" and ".join(conditions)} order by seq, leg, postings.account, asset"""


def _one(db: Database, what: str, given: str, ways: tuple[str, ...], **values: object) -> str:
    given = str(given)
    for way in ways:
        found = db.rows(sql(way, given=given, most=_CANDIDATES + 1, **values))
        if len(found) == 1:
            return str(found[0][0])
        if found:
            listed = "".join(f"\n  {' '.join(filter(None, row))}" for row in found[:_CANDIDATES])
            more = "\n  ..." * (len(found) > _CANDIDATES)
            raise InputError(f"More than one {what} matches {given!r}:{listed}{more}")
    nearest = db.rows(sql("nearest", given=given, choices=sql(f"{what}_choices", given=given)))
    raise unknown(what, given, [name for (name,) in nearest])
