"""The postings of an account, an asset or a ref."""

from ledgerlib import lookup
from ledgerlib.sources.system import Source
from ledgerlib.sql import literal


def history(source: Source, account: str | None, asset: str | None, ref: str | None) -> str:
    """The query for the postings that meet every condition given, in replay order."""
    db = source.db
    conditions = ["true"]
    if account is not None:
        conditions.append(f"postings.account = {literal(lookup.account(db, account))}")
    if asset is not None:
        conditions.append(f"asset = {literal(lookup.asset(db, asset))}")
    if ref is not None:
        refs = lookup.refs(source, ref)
        conditions.append(chosen := f"ref in ({literal(refs)})")
        hint = source.ref_hint(refs)
        span = f"select min(seq), max(seq) from movements where {hint} and {chosen}"
        conditions.append("seq between {} and {}".format(*map(literal, db.rows(span)[0])))
    return f"""select postings.*, name from postings left join names using (account)
        where {" and ".join(conditions)} order by seq, leg, postings.account, asset"""
