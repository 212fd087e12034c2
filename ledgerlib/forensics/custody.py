"""A player's timeline and an item's chain of custody."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ledgerlib.core.frames import frame
from ledgerlib.core.sql import fill
from ledgerlib.forensics.books import Books, Row, sql

MOST_POSTINGS = 200_000
_MOST_NAMED = 5
STATED_ONLY = "stated only"


def timeline(books: Books, account: str, asset: str | None, during: str) -> pd.DataFrame:
    rows = books.statement(account, asset, during, MOST_POSTINGS)
    deals = books.deals({row.entry for row in rows})
    lines = []
    for row in rows:
        others = _counterparties(row, deals[row.entry])
        amounts = map(books.amount, (row.delta, row.held, row.balance or 0))
        own = any(books.same_owner(account, other) for other in others)
        where = row.seq, row.time, books.short_ref(row), row.kind
        lines.append((*where, row.asset, *amounts, _named(books, others), own, row.memo))
    return frame(lines, "seq time ref kind asset delta held balance counterparty same_owner memo")


def custody(books: Books, asset: str, last: int | None) -> pd.DataFrame:
    condition = fill("asset = $asset", asset=asset)
    since = last and books.db.value(sql("latest", condition=condition, last=last))
    recent = fill(" and seq >= $since", since=since) if since else ""
    rows = books.rows(condition + recent, MOST_POSTINGS)
    deals = books.deals({row.entry for row in rows})
    lines: list[tuple[Any, ...]] = []
    for row in rows:
        if row.delta > 0:
            deal = deals[row.entry]
            givers = _opposite(row, [leg for leg in deal if leg.entry == row.entry])
            senders = _counterparties(row, deal)
            own = any(books.same_owner(row.account, sender) for sender in senders)
            where = row.seq, row.time, books.short_ref(row), row.kind
            parties = _named(books, [giver.account for giver in givers]), books.name(row.account)
            lines.append((*where, *parties, books.amount(row.delta), own, row.account))
    owners = f"select account from statements where class = 'holder' and {condition}"
    known = books.source.opening != "unknown"
    holdings = {(account, asset) for account in books.db.values(owners) if known}
    for (account, _), balance in sorted(books.balances(holdings).items()):
        if balance.stated is not None and (extra := balance.stated - balance.journalled) > 0:
            parties = "", books.name(account)
            lines.append(
                (None, None, None, STATED_ONLY, *parties, books.amount(extra), False, account)
            )
    return frame(lines, "seq time ref kind from to amount same_owner account")


def _opposite(row: Row, legs: Sequence[Row]) -> list[Row]:
    """The legs on the other side in this asset; only those of equal size, if there are any."""
    others = [
        leg
        for leg in legs
        if leg.asset == row.asset and leg.delta * row.delta < 0 and leg.account != row.account
    ]
    return [leg for leg in others if leg.delta == -row.delta] or others


def _counterparties(row: Row, deal: Sequence[Row]) -> list[str]:
    """The other side of a leg, looking through a parcel to who sent or received it."""
    direct = _opposite(row, [leg for leg in deal if leg.entry == row.entry])
    beyond = []
    if any(leg.parcel for leg in direct):
        far = [leg for leg in deal if leg.entry != row.entry and leg.class_ == "holder"]
        beyond = _opposite(row, far)
    return list(dict.fromkeys(leg.account for leg in beyond or direct))


def _named(books: Books, accounts: Sequence[str]) -> str:
    names = [books.name(account) for account in dict.fromkeys(accounts)]
    listed, rest = ", ".join(names[:_MOST_NAMED]), len(names) - _MOST_NAMED
    return f"{listed} and {rest:,} more" if rest > 0 else listed
