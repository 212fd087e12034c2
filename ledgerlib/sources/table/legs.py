"""A plain journal's rows to legs: which rows are one entry, and what the world's side of it is."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, matches, selected
from ledgerlib.reading.parts import column_key
from ledgerlib.reading.typed import union
from ledgerlib.sources.summaries import Summaries
from ledgerlib.sources.system import Built, Export, Probe
from ledgerlib.sources.table import columns, order
from ledgerlib.sources.table.mapping import JOURNAL, of_log

sql, negative = Queries(__file__), Queries(__file__, "negative")

_SECONDS_APART = 5  # how long a game may take to log the rows of one op
_NEAR_ROWS = 10  # so many in a row may have a wrong clock's stamp
_SHARED = (
    "seq, entry, instant, nth_copy, ref, time, asset, related_ref, memo, label, parcel_id, origin"
)


class _Log(NamedTuple):
    """Queries for one log's rows, each with its entry."""

    entries: Raw
    entangled: Raw | None  # hashed, the rows that may net against others, if refs make the entries
    shape: str  # the query that makes legs of them
    named: Raw
    order: order.Order
    regrouped: Raw | None
    lacks_kinds: bool
    notes: Sequence[str]


def build(export: Export) -> Built:
    db, config = export.db, export.config
    settings = config.all_logs
    kept = [*{column_key(name): name for log in settings for name in log.keep}.values()]
    logs = [_log(export, at, kept) for at in range(len(settings))]
    given = {c for at in range(len(logs)) for c in export.tables[of_log(JOURNAL, at)].columns}
    shared = Raw(", ".join([_SHARED, *(f"kept_{at}" for at in range(len(kept)))]))
    first, is_alone = logs[0], len(logs) == 1
    entries = first.entries if is_alone else _merged(db, logs, shared)

    netted = None
    if any(log.one_sided for log in settings) and {"ref", "entry"} & given:
        netted = _netted(db, entries, first.entangled if is_alone else None)
    shaped, probes = [], {}
    for shape in dict.fromkeys(log.shape for log in logs):
        rows = entries if is_alone else sql("of_shape", rows=entries, shape=shape)
        nets = sql("with_nets", rows=rows, netted=netted) if netted else sql("as_signed", rows=rows)
        shaped.append(sql(shape, shared=shared, rows=rows, to_world=nets))
        if shape == "transfers":
            probe = Probe(negative("offending", rows=rows), negative("examined", rows=rows))
            probes["negative-amount"] = [probe]
    if "against" in given:
        shaped.append(sql("against", shared=shared, rows=entries))
    lacks_kinds = any(log.lacks_kinds for log in logs)
    legs = _with_kinds(export, Raw(" union all ".join(shaped)), lacks_kinds, "related_ref" in given)
    reversals = None
    if "related_ref" in given and "reversal" in db.columns(f"({legs})"):
        reversals = f"(select seq, kind from ({legs}) as legs where reversal)"
    legs = _with_kept(db, legs, logs, kept)

    skipped = {}
    if all(log.shape != "legs" for log in logs):
        skipped["unbalanced"] = "each row balances by construction"
    if "ref" not in given or not any(
        db.rows(f"select 1 from {log.named} where ref is not null limit 1") for log in logs
    ):
        skipped["repeated-ref"] = "the rows have no ref"
    numbered = is_alone and first.order.numbered
    return Built(
        system="table",
        legs=legs if "balance" in given else f"select * exclude (balance) from ({legs})",
        kept=kept,
        probes=probes,
        skipped=skipped,
        notes=[note for log in logs for note in log.notes],
        order=first.order.words if is_alone else "time, with each log in its own order",
        numbered=numbered,
        entry_columns=["entry"]
        if "entry" in given or not is_alone
        else ["ref", "instant", "nth_copy"],
        # A numbering that depends on other rows can change when late ones arrive.
        stable_under=repr(config.input.nulls) if numbered else None,
        derived=[
            f"select seq, hash(own) from {rows} as own"
            for rows in (first.regrouped, netted, reversals)
            if rows
        ],
    )


def _log(export: Export, at: int, kept: Sequence[str]) -> _Log:
    db, config, table = export.db.workspace(), export.config, export.tables[of_log(JOURNAL, at)]
    settings, given = config.all_logs[at], table.columns
    is_transfers, one_sided = "from" in given, settings.one_sided
    shape = "transfers" if is_transfers else "one_sided" if one_sided else "legs"
    notes = []
    if typed_in := export.typed_in.get(table.name):
        notes = columns.look_for_slips(db, config, table, typed_in)
    named = db.view("table_named", columns.named(config, table, settings.asset, kept))
    ordered = order.decide(db, table, named)
    signed = sql("signed_transfer" if is_transfers else "signed_delta", one_sided=one_sided)
    prefix = f"log{at + 1}-row-" if at else "row-"
    # DuckDB works on a plain column of few values once for each value, rather than for each row.
    lacks_kinds = bool(db.rows(f"select 1 from {named} where kind is null limit 1"))
    otherwise = sql("kind_by_sign") if shape == "one_sided" else None
    kind = sql("kind_or_prefix", otherwise=otherwise) if lacks_kinds else Raw("kind")
    query = sql("rows", rows=Raw(ordered.rows), signed=signed, prefix=prefix, kind=kind)
    rows = db.view("table_rows", query)

    entangled = regrouped = None
    if "ref" in given and "entry" not in given:
        is_stable = ordered.numbered and len(config.all_logs) == 1
        summaries = export.earlier.summaries if export.earlier and is_stable else Summaries()
        chosen = summaries.by_ref(
            partial(_hashed, "doubtful" if shape == "legs" else "entangled"), rows
        )
        hashed = db.table("table_hashed", f"select * from {chosen} as chosen")
        regrouped = _regrouped(db, rows, hashed, whole_rows=shape != "legs")
        entangled = _grouped(hashed, regrouped)
    return _Log(
        sql("entries", rows=_grouped(rows, regrouped)),
        entangled,
        shape,
        named,
        ordered,
        regrouped,
        lacks_kinds,
        [*notes, *filter(None, [ordered.note])],
    )


def _hashed(which: str, rows: Raw, key: str = "ref") -> Raw:
    """The query for the rows that are "entangled" or "doubtful", with their text hashed."""
    return sql("hashed", rows=rows, key=Raw(key), chosen=sql(which, rows=Raw("hashed")))


def _netted(db: Database, entries: Raw, by_ref: Raw | None) -> Raw | None:
    by_entry = _hashed("entangled", Raw(f"({entries})"), "entry")
    rows = by_ref or Raw(f"select * from {db.table('table_hashed', by_entry)}")
    entry = Raw("ref, began, nth_copy" if by_ref else "ref")
    amount = Raw(db.columns(f"({rows})")["signed"])
    return _unless_empty(db, "table_netted", sql("netted", rows=rows, entry=entry, amount=amount))


def _merged(db: Database, logs: Sequence[_Log], shared: Raw) -> Raw:
    """The rows of all the logs under one `seq`."""
    relations = [
        db.workspace().view(
            "table_log", sql("log", shared=shared, rows=log.entries, log=at, shape=log.shape)
        )
        for at, log in enumerate(logs)
    ]
    rows = Raw(union(db, relations))
    with db.scratch() as work:
        timed = work.table("timed", sql("timed", rows=rows, near=_NEAR_ROWS))
        places = work.table("places", sql("placed", rows=timed))
        merged = db.table("table_merged", sql("in_place", rows=rows, places=places))
    if renamed := _unless_empty(db, "table_renamed", sql("renamed", rows=merged)):
        return sql("with_whole_entries", rows=merged, renamed=renamed)
    return Raw(f"select * from {merged}")


def _with_kept(db: Database, legs: Raw, logs: Sequence[_Log], kept: Sequence[str]) -> Raw:
    """The legs with their kept columns under the users' names."""
    if not kept:
        return legs
    ours = [f"kept_{at}" for at in range(len(kept))]
    listed = ", ".join(ours)
    rows = Raw(f"({' union all '.join(f'select {listed} from {log.named}' for log in logs)})")
    typed = [columns.numeric_if_all_are(db, rows, column) for column in ours]
    theirs = selected(dict(zip(kept, typed, strict=True)))
    return Raw(f"select * exclude ({listed}), {theirs} from ({legs}) as legs")


def _regrouped(db: Database, rows: Raw, hashed: Raw, whole_rows: bool) -> Raw | None:
    """`seq, began, nth_copy` for the rows that are not simply one entry with their ref and time."""
    if not (chosen := _unless_empty(db, "table_doubtful", sql("doubtful", rows=hashed))):
        return None
    doubtful = db.table("table_in_full", sql("in_full", rows=rows, chosen=chosen))
    joined = sql("joined", rows=doubtful, seconds=_SECONDS_APART)
    copies = sql("copies_of_rows" if whole_rows else "copies_of_entries", rows=joined)
    return _unless_empty(db, "table_regrouped", sql("regrouped", copies=copies))


def _grouped(rows: Raw, regrouped: Raw | None) -> Raw:
    return sql("as_regrouped" if regrouped else "as_timed", rows=rows, regrouped=regrouped)


def _with_kinds(export: Export, legs: Raw, lacks_kinds: bool, has_related: bool) -> Raw:
    db, accounts = export.db, export.config.accounts
    world, escrow = matches("account", accounts.world), matches("account", accounts.escrow)
    kinded = db.view(
        "table_legs", sql("with_kinds", rows=legs, world=world) if lacks_kinds else legs
    )
    if has_related:
        query = sql("reversals", legs=kinded, world=world, escrow=escrow)
        if reversals := _unless_empty(db, "table_reversals", query):
            return sql("with_reversals", legs=kinded, reversals=reversals)
    return Raw(f"select * from {kinded}")


def _unless_empty(db: Database, name: str, query: str) -> Raw | None:
    table = db.table(name, query)
    return table if db.rows(f"select 1 from {table} limit 1") else None
