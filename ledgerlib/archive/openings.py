"""The openings of an archive that began in mid-history, from its first table of balances.

That table may be from a moment before or after its journal's end, and nothing shows it until the
next one. So each opening stays open to that one correction until a later table agrees with it.
"""

from dataclasses import replace
from typing import NamedTuple

from ledgerlib.checks import skew
from ledgerlib.core.model import so_far
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources import coverage, postings
from ledgerlib.sources.source import Source

sql = Queries(__file__)


class Openings(NamedTuple):
    """`rows` has `account, asset, amount, held`, and four more columns.

    `cut` is the journal's last `seq` at the first table, until the opening is confirmed. `tested`
    says that a later table has come. `amount` is null where the holding's own rows state it.
    `counted` is that same `seq`, for as long as the first table is believed to have had every row
    up to it, sent or not. `began` is the first night's earliest time.
    """

    rows: Raw | None
    added: Raw | None = None  # tonight's new holdings
    changed: bool = False


def settle(source: Source, kept: Raw | None, new_legs: Raw | None, has_new_table: bool) -> Openings:
    db = source.db.workspace()
    # A night with no table has unknown openings, but its late rows still change the kept ones.
    is_open = source.opening == "stated" or (kept and source.opening == "unknown")
    if not is_open or not (new_legs or has_new_table):
        return Openings(kept)
    last = db.value("select max(seq) from exported")
    if not kept:
        if not has_new_table:
            return Openings(None)
        first = db.table("first_openings", sql("first", opened=postings.opened(), last=last))
        return Openings(first, changed=True)

    rows, new = kept, new_legs or Raw("(select * from recorded_legs where false)")
    added = db.table_unless_empty("new_holdings", sql("new_holdings", openings=rows, new=new))
    if added:
        rows = db.view("all_openings", f"from {rows} union all from {added}")
    query = sql("late", openings=rows, new=new, numbered=source.numbered)
    if late := db.table_unless_empty("late_legs", query):
        rows = db.table("shifted_openings", sql("shifted", openings=rows, late=late))
    if has_new_table and db.rows(
        f"select 1 from {rows} where cut is not null or not tested limit 1"
    ):
        values = {
            "openings": rows,
            "opened": postings.opened(),
            "last": last,
            "tolerance": source.tolerance,
            "is_whole": not any(db.rows(str(each.offending)) for each in coverage.probes(source)),
        }
        seconds = skew.allowance(source.config).total_seconds()
        rows = db.table(
            "tested_openings",
            sql("tested", seconds=seconds, so_far=so_far("account, asset, cuts.cut"), **values),
        )
    return Openings(rows, added, changed=rows != kept)


def applied(source: Source, openings: Openings) -> Source:
    if source.opening != "stated" or not openings.rows:
        return source
    confirmed = sql("confirmed", openings=openings.rows)
    if not source.db.rows(f"{confirmed} limit 1"):
        return source
    # A screen carries on over new holdings, which open at zero, but not over changed openings.
    digest = source.db.rows(sql("digest", openings=openings.rows))
    stable = source.stable_under and f"{source.stable_under} {digest}"
    return replace(source, confirmed=confirmed, stable_under=stable)
