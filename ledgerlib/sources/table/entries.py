"""Which rows are one entry, and what a one-sided entry takes from the world, net."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources.summaries import Summaries
from ledgerlib.sources.table.log import Log

sql = Queries(__file__)

BY_REF = ("ref", "instant", "nth_copy")
_SECONDS_APART = 5  # how long a game may take to log the rows of one op


class Entries(NamedTuple):
    rows: Raw  # a query, which gives each row its entry
    entangled: Raw | None  # hashed, the rows that may net against others, if refs make the entries
    regrouped: Raw | None


def entries_of(
    db: Database, logs: Sequence[Log], rows: Raw, has_entry: bool, summaries: Summaries
) -> Entries:
    """One pass finds the few refs that are not simply one entry with each asset once."""
    is_alone, hashed, regrouped = len(logs) == 1, None, None
    if any(log.by_ref for log in logs):
        which = "doubtful" if is_alone and logs[0].shape == "legs" else "entangled"
        chosen = summaries.by_ref(partial(_hashed, which, "ref", with_log=not is_alone), rows)
        hashed = db.table("table_hashed", f"select * from {chosen} as chosen")
        queries = []
        for at, log in enumerate(logs):
            own = hashed if is_alone else Raw(f"(select * from {hashed} where log = {at})")
            if log.by_ref and (query := _regrouped(db.workspace(), rows, own, log.shape != "legs")):
                queries.append(f"select * from ({query}) as regrouped")
        if queries:
            regrouped = db.table_unless_empty("table_regrouped", " union all ".join(queries))
    entries, entangled = _grouped(rows, regrouped), None
    if hashed and not has_entry:
        entangled = _grouped(sql("without_entry", rows=hashed), regrouped)
    if not is_alone and (compared := entries if has_entry else entangled):
        key = Raw("entry" if has_entry else "instant, nth_copy")
        query = sql("renamed", rows=entries, compared=compared, key=key)
        if renamed := db.table_unless_empty("table_renamed", query):
            if not has_entry:
                _refuse_own_numberings(db, rows)
            entries = sql("with_whole_entries", rows=entries, renamed=renamed)
            entangled = entangled and sql("with_whole_entries", rows=entangled, renamed=renamed)
    return Entries(entries, entangled, regrouped)


def nets_of(db: Database, entries: Raw, by_ref: Raw | None) -> Raw | None:
    by_entry = _hashed("entangled", "entry", Raw(f"({entries})"))
    rows = by_ref or Raw(f"select * from {db.table('table_hashed', by_entry)}")
    entry = Raw(", ".join(BY_REF) if by_ref else "ref")
    amount = Raw(db.columns(f"({rows})")["signed"])
    return db.table_unless_empty(
        "table_netted", sql("netted", rows=rows, entry=entry, amount=amount)
    )


def _refuse_own_numberings(db: Database, rows: Raw) -> None:
    [(shared, apart)] = db.rows(sql("far_apart", rows=rows))
    if 2 * apart > shared:
        raise InputError(
            f"Refs that two logs share lie hours or days apart ({apart:,} of {shared:,}). If each "
            "log numbers its own, give one a prefix, as in [logs.columns] ref = { sql = "
            "\"'shop:' || txn_id\" }. If one log refunds the other, map that column as "
            "related_ref. If such rows really are one entry, map it as entry too, in each log."
        )


def _hashed(which: str, key: str, rows: Raw, with_log: bool = False) -> Raw:
    """The query for the rows that are "entangled" or "doubtful", with their text hashed."""
    values = {"key": Raw(key), "log": Raw(", log" if with_log else "")}
    return sql("hashed", rows=rows, chosen=sql(which, rows=Raw("hashed")), **values)


def _regrouped(db: Database, rows: Raw, hashed: Raw, whole_rows: bool) -> Raw | None:
    """The query for `seq, began, nth_copy` of the rows that are not one with their ref and time."""
    if not (chosen := db.table_unless_empty("table_doubtful", sql("doubtful", rows=hashed))):
        return None
    doubtful = db.table("table_in_full", sql("in_full", rows=rows, chosen=chosen))
    joined = sql("joined", rows=doubtful, seconds=_SECONDS_APART)
    copies = sql("copies_of_rows" if whole_rows else "copies_of_entries", rows=joined)
    return sql("regrouped", copies=copies)


def _grouped(rows: Raw, regrouped: Raw | None) -> Raw:
    grouped = sql("as_regrouped" if regrouped else "as_timed", rows=rows, regrouped=regrouped)
    return sql("entries", rows=grouped)
