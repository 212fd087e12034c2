"""Tell a table of balances that was exported a little early from one that is wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ledgerlib.core.database import Database
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw

sql = Queries(__file__)

# Commits finish out of order, so entries this near the cut may fall on either side of it.
_SLACK = timedelta(minutes=5)

Holding = tuple[str, str]
Gap = tuple[Amount, Amount]


class Row(NamedTuple):
    seq: int
    entry: str
    account: str
    asset: str
    delta: Amount
    held: Amount
    must_lag: bool


def lagging(db: Database, gaps: Raw, replayed: Raw, purged: Raw, states_world: bool) -> Raw:
    """A table of the last rows of the journal, if any, that the stated balances lack."""
    chosen = "false"
    if db.value(f"select count(*) from {gaps}"):
        for seq, recorded in db.rows(sql("best_cut", gaps=gaps, replayed=replayed)):
            first, entries = _around(db, seq, recorded, gaps, purged, states_world)
            if entries:
                listed = db.put("lagging_entries", {"entry": "varchar"}, zip(entries))
                chosen = f"seq >= {first} and entry in (select entry from {listed})"
    return db.table("lagging", sql("lagging", chosen=Raw(chosen)))


def _around(
    db: Database, cut: int, recorded: datetime | None, table: Raw, purged: Raw, states_world: bool
) -> tuple[int, set[str]]:
    """The first row that may lag, and the lagging entries, for a cut just before `cut`."""
    first = db.value(sql("first_near", cut=cut, earliest=recorded and recorded - _SLACK))
    values = {"cut": cut, "latest": recorded and recorded + _SLACK, "states_world": states_world}
    gaps = {(account, asset): gap for account, asset, *gap in db.rows(sql("gaps", gaps=table))}
    tail = sql("tail", first=first, purged=purged, **values)
    # Most of what came after the cut must show as drift; if not, spare fetching it.
    if db.value(sql("holdings_after", tail=tail, enough=50 * len(gaps))) > 2 * len(gaps) + 10:
        return first, set()
    rows = [Row(*row) for row in db.rows(f"{tail} order by seq desc, leg desc")]
    lagging = _least_lagging(rows, {holding: (-a, -b) for holding, (a, b) in gaps.items()})
    everything = first == db.value("select min(seq) from legs") and all(
        row.entry in lagging for row in rows
    )
    return first, set() if everything else lagging


def _least_lagging(newest_first: Sequence[Row], behind: Mapping[Holding, Gap]) -> set[str]:
    """The fewest whole entries that leave each holding short of only its last rows.

    A drifting holding that no such rows explain stays drift. If a holding that agreed would come
    to disagree, there is no skew at all.
    """
    rows_of: dict[Holding, list[Row]] = defaultdict(list)
    holdings_of: dict[str, set[Holding]] = defaultdict(set)
    for row in newest_first:
        rows_of[row.account, row.asset].append(row)
        holdings_of[row.entry].add((row.account, row.asset))
    lagging = {row.entry for row in newest_first if row.must_lag}
    waiting = dict.fromkeys(rows_of)
    explained = False
    while waiting:
        holding, _ = waiting.popitem()
        last_rows = _explaining(rows_of[holding], lagging, behind.get(holding, (0, 0)))
        if last_rows is None and holding not in behind:
            return set()
        explained = explained or bool(last_rows)
        for entry in {row.entry for row in last_rows or ()} - lagging:
            lagging.add(entry)
            waiting |= dict.fromkeys(sorted(holdings_of[entry] - {holding}))
    return lagging if explained else set()


def _explaining(newest_first: list[Row], lagging: set[str], gap: Gap) -> list[Row] | None:
    """The shortest run of last rows that has every lagging one and adds up to the gap."""
    needed = max((n for n, row in enumerate(newest_first, 1) if row.entry in lagging), default=0)
    if not needed and gap == (0, 0):
        return []
    delta: Amount = 0
    held: Amount = 0
    for taken, row in enumerate(newest_first, 1):
        delta, held = delta + row.delta, held + row.held
        if taken >= needed and (delta, held) == gap:
            return newest_first[:taken]
    return None
