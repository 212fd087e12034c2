"""Tell a table of balances that was exported a little early, or late, from one that is wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw

sql = Queries(__file__)

# Commits finish out of order, so entries this near the cut may fall on either side of it.
_SLACK = timedelta(minutes=5)
_OLDEST = timedelta(days=1)  # a table further behind than this has stopped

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


def allowance(config: Config) -> timedelta:
    """How long after the journal a table may be exported, where something shows that it was."""
    return timedelta(minutes=config.checks.skew_minutes or 60)


def agree(one: Sequence[Amount], other: Sequence[Amount], tolerance: Decimal) -> bool:
    return all(-tolerance <= a - b <= tolerance for a, b in zip(one, other, strict=True))


def written_later(db: Database, drift: Raw, config: Config) -> tuple[datetime | None, bool]:
    """The journal's end, if the table's own times run a little past it.

    And whether they prove which rows changed since. They do not if all are later, since they may
    only be the time of the export.
    """
    if db.rows(f"select 1 from {drift} where written is not null limit 1"):
        ended, oldest, newest = db.rows(sql("table_times"))[0]
        if ended and newest <= ended + allowance(config):
            return ended, oldest <= ended
    return None, False


def lagging(
    db: Database,
    gaps: Raw,
    replayed: Raw,
    states_world: bool,
    settled: int | None,
    tolerance: Decimal,
) -> Raw:
    """A table of the last rows of the journal after `settled` that the stated balances lack."""
    chosen, after = "false", -(2**63) + 1 if settled is None else settled
    if db.value(f"select count(*) from {gaps}"):
        best_cut = sql("best_cut", gaps=gaps, replayed=replayed, settled=after, tolerance=tolerance)
        for seq, recorded in db.rows(best_cut):
            first, entries = _around(db, seq, recorded, gaps, states_world, after, tolerance)
            if entries:
                listed = db.put("lagging_entries", {"entry": "varchar"}, zip(entries))
                chosen = f"seq >= {first} and entry in (select entry from {listed})"
                newest, last = db.rows(sql("ends", chosen=Raw(chosen)))[0]
                if newest and last - newest > _OLDEST:
                    chosen = "false"
    return db.table("lagging", sql("lagging", chosen=Raw(chosen)))


def _around(
    db: Database,
    cut: int,
    recorded: datetime | None,
    table: Raw,
    states_world: bool,
    settled: int,
    tolerance: Decimal,
) -> tuple[int, set[str]]:
    """The first row that may lag, and the lagging entries, for a cut just before `cut`."""
    earliest = latest = None
    # Bare dates cannot show that two entries were in flight together.
    if recorded and db.rows(sql("a_time_of_day")):
        earliest, latest = recorded - _SLACK, recorded + _SLACK
    first = db.value(sql("first_near", cut=cut, earliest=earliest, settled=settled))
    gaps = {(account, asset): gap for account, asset, *gap in db.rows(sql("gaps", gaps=table))}
    tail = sql("tail", first=first, cut=cut, latest=latest, states_world=states_world)
    # Most of what came after the cut must show as drift; if not, spare fetching it.
    if db.value(sql("holdings_after", tail=tail, enough=50 * len(gaps))) > 2 * len(gaps) + 10:
        return first, set()
    rows = [Row(*row) for row in db.rows(f"{tail} order by seq desc, leg desc")]
    behind = {holding: (-a, -b) for holding, (a, b) in gaps.items()}
    lagging = _least_lagging(rows, behind, tolerance)
    everything = first == db.value("select min(seq) from legs") and all(
        row.entry in lagging for row in rows
    )
    return first, set() if everything else lagging


def _least_lagging(
    newest_first: Sequence[Row], behind: Mapping[Holding, Gap], tolerance: Decimal
) -> set[str]:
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
        last_rows = _explaining(rows_of[holding], lagging, behind.get(holding, (0, 0)), tolerance)
        if last_rows is None and holding not in behind:
            return set()
        explained = explained or bool(last_rows)
        for entry in {row.entry for row in last_rows or ()} - lagging:
            lagging.add(entry)
            waiting |= dict.fromkeys(sorted(holdings_of[entry] - {holding}))
    return lagging if explained else set()


def _explaining(
    newest_first: list[Row], lagging: set[str], gap: Gap, tolerance: Decimal
) -> list[Row] | None:
    """The shortest run of last rows that has every lagging one and adds up to the gap."""
    needed = max((n for n, row in enumerate(newest_first, 1) if row.entry in lagging), default=0)
    if not needed and gap == (0, 0):
        return []
    delta: Amount = 0
    held: Amount = 0
    for taken, row in enumerate(newest_first, 1):
        delta, held = delta + row.delta, held + row.held
        if taken >= needed and agree((delta, held), gap, tolerance):
            return newest_first[:taken]
    return None
