"""Which tables of balances, holds and names count tonight: the export's, or the archive's."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ledgerlib.archive import tables
from ledgerlib.archive.folder import Folder
from ledgerlib.archive.tables import Growth
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.sources import overlap, states
from ledgerlib.sources.delivery import Delivery


class Chosen(NamedTuple):
    queries: Mapping[str, str]
    superseded: Mapping[str, str]  # file: why it is left out
    taken: Collection[str]  # the export's tables that count, and are to be stored
    digest: str | None  # of the export's balances and holds, if they count
    since: int  # the run from which on stored tables are still true


def choose(
    db: Database, archive: Folder, delivery: Delivery, growths: Collection[Growth], complete: bool
) -> Chosen:
    """An export that was seen before, or ends before the archive, brings no newer table."""
    manifest = archive.manifest
    queries, superseded = states.latest(db, delivery)
    sent = [name for name in queries if delivery.tables[name].role == "state"]
    # A night reads each of these several times.
    queries |= {name: f"from {db.workspace().table(name, queries[name])}" for name in sent}
    sums = [
        db.rows(f"select count(*), sum(hash({overlap.content(table)})) from ({queries[name]})")[0]
        for name, table in delivery.tables.items()
        if name in sent
    ]
    has_rows = any(growth.sent for growth in growths)
    if delivery.parts and not has_rows and not any(rows for rows, _ in sums):
        raise InputError("The export is empty: it has no journal rows and no balances.")

    # A stored table is true only until more rows come.
    since = manifest.get("last_change", manifest["runs"])
    if any(growth.added for growth in growths) or (complete and not sent):
        since = archive.run
    stored = {name: kept["parts"] for name, kept in manifest["tables"].items()}
    current = {name for name, parts in stored.items() if parts and parts[0]["run"] >= since}
    digest, seen = f"{sum(each or 0 for _, each in sums) % 2**64:x}", manifest.get("seen", [])
    is_same = current >= set(sent) and [digest] == seen[-1:]
    is_old = digest in seen or any(growth.behind for growth in growths)
    is_newer = not is_same and (complete or not has_rows or not is_old)
    if not (is_newer or any(growth.moved_on for growth in growths)):
        for name in sent:
            del queries[name]
            labels = () if is_same else (each.part.label for each in delivery.parts[name])
            superseded |= dict.fromkeys(labels, "The archive has a later export.")
        sent = []
    taken = list(queries)
    for name, table in delivery.tables.items():
        still_true = table.role == "state" and name in current and not sent
        if name in stored and name not in taken and (still_true or table.role == "lookup"):
            queries[name] = f"select * from {tables.copy_of(db, archive, table, stored[name])}"
    return Chosen(
        queries, superseded, taken, digest if sent else None, archive.run if sent else since
    )
