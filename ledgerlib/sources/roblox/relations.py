"""What the fold of an export leaves in the database: legs, verdicts, probes and notes."""

from collections.abc import Iterator, Mapping
from functools import partial

import duckdb

from ledgerlib.core import progress
from ledgerlib.core.database import TOO_MANY_BETWEEN_THEM, Database
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.model import UNSEEN
from ledgerlib.core.spool import Spool
from ledgerlib.core.sql import Raw, selected
from ledgerlib.core.text import count
from ledgerlib.fold.store import Store, load_stores
from ledgerlib.reading.spellings import exact_type
from ledgerlib.sources.roblox import exports
from ledgerlib.sources.roblox.evidence import Evidence
from ledgerlib.sources.roblox.exports import sql
from ledgerlib.sources.system import Built, Export, OpLog, Probe, Step

_TYPES = {
    **dict.fromkeys(["site", "position", "number", "leg", "place"], "bigint"),
    **dict.fromkeys(["paired", "stamped"], "boolean"),
    "time": "double",
}
_TABLES = {
    "legs": "site position number leg entry ref kind time label account asset delta held "
    "against paired",
    "sites": "place site origin",
    "verdicts": "key ref verdict reason kind time error",
    "findings": "check_name text ref account asset expected found excess time origins",
    "transactions": "ref key kind time stamped fate",
    "states": "key state settled",
    "supply": "time asset supply",
}
_AMOUNTS = ("delta", "held", "expected", "found", "excess", "supply")
_NEED_AMOUNTS = ("unbalanced", "overdraft", "oversupply", "retry-twin", "outlier")
# The fields of an op that the ledger fills in, and that say nothing of what was asked.
_BOOKKEEPING = {"Id", "Kind", "At", "OnceAt", "Print"}
_BOOKKEEPING |= {"TxAt", "TxTerms", "TxSticky", "TxHome", "TxGen"}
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


def build(records: Export) -> Built:
    db = records.db
    stores = {} if records.reducer is None else load_stores(records.reducer)
    progress.step("Folding the records")
    exports.number_exports(db)
    present = [store for (store,) in db.rows("select distinct store from roblox_revisions")]
    if stores and present and not set(stores) & set(present):
        raise unknown("store in the export called", next(iter(stores)), present)

    latest = db.value("select coalesce(max(export), 0) from roblox_revisions")
    stuck_after = records.config.checks.hold_hours * 3600
    spools = {
        table: Spool(db.folder / table, {c: _TYPES.get(c, "varchar") for c in columns.split()})
        for table, columns in _TABLES.items()
    }
    supplies = {}
    for export in range(latest + 1) if stores else [latest]:
        # An earlier export is folded only for its supply.
        write = {t: s.write if export == latest else lambda row: None for t, s in spools.items()}
        evidence = exports.read(db, stores, write, export, stuck_after, export == latest)
        supplies[evidence.now] = evidence.supply
    for time, supply in supplies.items():
        spools["supply"].extend((time or None, *holding) for holding in supply.items())
    spools["sites"].extend(evidence.order())
    notes = _explain(evidence, stores)

    rows = {table: _typed(db, spool, _TABLES[table].split()) for table, spool in spools.items()}
    try:
        db.table("roblox_changes", sql("changes", unseen=UNSEEN, **rows))
        db.table("roblox_findings", rows["findings"])
        db.table("transactions", rows["transactions"])
        if stores:
            db.table("export_supply", rows["supply"])
            for name in ("verdicts", "states"):  # left in their files, since no check reads them
                db.view(name, sql(name, **rows))
    except duckdb.ConversionException:
        raise InputError(TOO_MANY_BETWEEN_THEM) from None
    probes = {
        check: [Probe(sql("findings", check=check), sum(evidence.examined[c] for c in counters))]
        for check, counters in _EXAMINED.items()
    }
    # Ids are unique only within a key, so the shared test of refs does not apply.
    skipped = {"repeated-ref": "the records hold no ops"}
    if not stores:
        skipped |= dict.fromkeys(_NEED_AMOUNTS, "it needs the game's reducer (--reducer)")
    return Built(
        system="Roblox",
        legs=sql("legs"),
        extras=["transactions", *(("verdicts", "states", "export_supply") if stores else ())],
        supply_by_export="select * from export_supply" if stores else None,
        op_log=OpLog(sql("record_keys"), partial(_steps, db, stores)) if stores else None,
        probes=probes,
        skipped=skipped,
        notes=notes,
        order="each key's log",
        from_zero=True,  # the snapshots are among the legs
    )


def _steps(db: Database, stores: Mapping[str, Store], key: str) -> Iterator[Step]:
    (revision,) = exports.revisions(db, sql("record", key=key))
    store = stores[revision.store].at_version(exports.version(db))
    before = store.start(revision.value)
    for op, verdict, state, error in store.steps(revision.value):
        asked = [(name, op[name]) for name in sorted(op) if name not in _BOOKKEEPING]
        outcome = verdict.verdict, error or verdict.reason
        yield Step(op["Id"], op["Kind"], asked, *outcome, before, state, store.holdings(state))
        before = state


def _typed(db: Database, spool: Spool, columns: list[str]) -> Raw:
    """A spool's rows, with Unix seconds as times and one exact type for the amounts."""
    rows, values = spool.reader(), {column: column for column in columns}
    if amounts := [column for column in columns if column in _AMOUNTS]:
        type_ = exact_type(db, rows, amounts)
        values |= {column: f"cast({column} as {type_})" for column in amounts}
    if "time" in values:
        values["time"] = "make_timestamp(try_cast(time * 1e6 as bigint))"
    return Raw(f"select {selected(values)} from {rows}")


def _explain(evidence: Evidence, stores: Mapping[str, Store]) -> list[str]:
    """Say what the results leave out, and warn where that could hide a fault."""
    notes = []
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
    for store, keys in evidence.non_records.items():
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
    return notes
