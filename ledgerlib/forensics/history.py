"""The postings of an account, an asset or a ref."""

from collections.abc import Collection

from ledgerlib import lookup
from ledgerlib.database import Database
from ledgerlib.sources.system import Source
from ledgerlib.sql import Raw, literal

FEW = 50  # values that are quicker to list in a query than to join


def history(db: Database, account: str | None, asset: str | None, ref: str | None) -> str:
    """The query for the postings that meet every condition given, in replay order."""
    conditions = ["true"]
    if account is not None:
        conditions.append(f"postings.account = {literal(lookup.account(db, account))}")
    if asset is not None:
        conditions.append(f"asset = {literal(lookup.asset(db, asset))}")
    if ref is not None:
        conditions.append(f"ref in ({literal(lookup.refs(db, ref))})")
    return f"""select postings.*, name from postings left join names using (account)
        where {" and ".join(conditions)} order by seq, leg, postings.account, asset"""


def ref_hint(source: Source, refs: Collection[str]) -> Raw:
    """A cheap test that these refs' `movements` pass, where a ref is joined from columns."""
    *joined, last = source.ref_key.split(", ")
    worthwhile = joined and len(refs) <= FEW
    return Raw(f"contains({literal(' '.join(refs))}, {last})" if worthwhile else "true")
