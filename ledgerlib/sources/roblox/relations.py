"""What the fold of an export leaves in the database: legs, verdicts, probes and notes."""

import pickle
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ledgerlib import progress
from ledgerlib.errors import InputError, unknown
from ledgerlib.fold.store import Store, load_stores
from ledgerlib.sources.roblox import exports
from ledgerlib.sources.roblox.evidence import Evidence
from ledgerlib.sources.roblox.exports import sql
from ledgerlib.sources.system import Probe, Source
from ledgerlib.text import count

_TYPES = {
    **dict.fromkeys(["site", "position", "place"], "bigint"),
    **dict.fromkeys(["delta", "held", "expected", "found", "excess", "supply"], "amount"),
    **dict.fromkeys(["implied", "paired", "stamped"], "boolean"),
    "seconds": "double",
}
_TABLES = {
    "legs": "site position entry ref kind seconds label account asset delta held implied paired "
    "origin",
    "order": "place site",
    "verdicts": "key ref verdict reason kind seconds error",
    "findings": "check_name text ref account asset expected found excess seconds origins",
    "transactions": "ref key kind seconds stamped fate",
    "states": "key state settled",
    "supply": "seconds asset supply",
}
# Each check that the fold itself makes, with what it counts as examined.
_EXAMINED = {
    "unbalanced": ["pairs", "unpaired"],
    "repeated-ref": ["ops"],
    "missing-link": ["deliveries"],
    "rewritten-history": ["revisions"],
    "stuck": ["parcels", "stamped"],
    "missing-partner": ["deliveries", "transactions"],
    "record-health": ["records"],
}


class Spool:
    """Rows for several tables, parked on disk so that memory does not grow with the logs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rows: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)

    def write(self, table: str, row: tuple[Any, ...]) -> None:
        rows = self._rows[table]
        rows.append(row)
        if len(rows) == 10_000:
            with (self._folder / table).open("ab") as file:
                pickle.dump(self._rows.pop(table), file)

    def drain(self, table: str) -> Iterator[tuple[Any, ...]]:
        if (path := self._folder / table).exists():
            with path.open("rb") as file:
                while file.peek(1):
                    yield from pickle.load(file)
            path.unlink()
        yield from self._rows.pop(table, ())


def build(source: Source) -> None:
    db, spool = source.db, Spool(source.db.folder)
    stores = {} if source.reducer is None else load_stores(source.reducer)
    progress.step("Folding the records")
    exports.number_exports(db)
    present = [store for (store,) in db.rows("select distinct store from roblox_revisions")]
    if stores and present and not set(stores) & set(present):
        raise unknown("store in the export called", next(iter(stores)), present)

    latest = db.value("select coalesce(max(export), 0) from roblox_revisions")
    stuck_after = source.config.checks.hold_hours * 3600
    supplies = {}
    for export in range(latest + 1) if stores else [latest]:
        write = spool.write if export == latest else lambda table, row: None
        evidence = exports.read(db, stores, write, export, stuck_after, export == latest)
        supplies[evidence.now] = evidence.supply
    for time, supply in supplies.items():
        for asset, amount in supply.items():
            spool.write("supply", (time or None, asset, amount))
    for place in evidence.order():
        spool.write("order", place)
    _explain(source, evidence, stores)

    for table, columns in _TABLES.items():
        types = {column: _TYPES.get(column, "varchar") for column in columns.split()}
        source.put(f"roblox_{table}", types, spool.drain(table))
    db.table("legs", sql("legs"))
    db.drop("roblox_legs")
    for name in ("transactions", *(("verdicts", "states", "export_supply") if stores else ())):
        db.view(name, sql(name))
    for check, counters in _EXAMINED.items():
        examined = sum(evidence.examined[counter] for counter in counters)
        source.probes[check].append(Probe(sql("findings", check=check), examined))
    source.opening = "zero"  # the snapshots are among the legs
    # Ids are unique only within a key, so the shared test of refs does not apply.
    source.skipped["repeated-ref"] = "the records hold no ops"
    if not stores:
        for check in ("unbalanced", "overdraft", "oversupply", "retry-twin", "outlier"):
            source.skipped[check] = "it needs the game's reducer (--reducer)"


def _explain(source: Source, evidence: Evidence, stores: Mapping[str, Store]) -> None:
    """Say what the results leave out, and warn where that could hide a fault."""
    notes = source.notes
    if not evidence.examined["records"]:
        raise InputError("None of these data store entries is a Ledger record: none has `Ops`.")
    if not stores:
        notes.append(
            "No reducer was given, so balances and flows are unknown, and transactions are "
            "checked only for lost legs."
        )
    elif not evidence.supply:
        notes.append("No record holds any of the reducer's assets. Check each Store's `assets`.")
    for store, keys in evidence.unfolded.items() if stores else ():
        message = f"The reducer has no Store for {store}, which leaves out {count(keys, 'key')}."
        notes.append(message)
        evidence.find("record-health", message, [], store)
    for store, keys in evidence.strangers.items():
        message = f"Left out {count(keys, 'entry')} of {store} with no op log."
        notes.append(message)
        if store in stores:
            evidence.find("record-health", message, [], store)
    for (store, kind, error), times in evidence.errors.items():
        message = f"The reducer of {store} failed, refusing {count(times, f'{kind} op')}: {error}."
        notes.append(message)
        evidence.find("record-health", message, [], f"{store}/{kind}", found=times)
    if revisions := evidence.examined["revisions"]:
        notes.append(
            f"{evidence.examined['snapshots']:,} of {count(revisions, 'later revision')} had a "
            "snapshot that the earlier export could check."
        )
    if compacted := evidence.examined["compacted"]:
        notes.append(
            f"Ops compacted away: at least {compacted:,}. Their net effect is in the balances, "
            "but not in the flows."
        )
