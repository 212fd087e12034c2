"""A plain journal's rows to legs: which rows are one entry, and what the world's side of it is."""

from collections.abc import Sequence
from typing import NamedTuple

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, matches, selected
from ledgerlib.reading.parts import column_key
from ledgerlib.reading.typed import union
from ledgerlib.sources.system import Built, Export, Probe
from ledgerlib.sources.table import columns, order
from ledgerlib.sources.table.mapping import JOURNAL, of_log

sql, negative = Queries(__file__), Queries(__file__, "negative")

_SECONDS_APART = 5  # how long a game may take to log the rows of one op
_SHARED = (
    "seq, entry, instant, nth_copy, ref, time, asset, related_ref, memo, label, parcel_id, origin"
)


class _Log(NamedTuple):
    """Queries for one log's rows, each with its entry."""

    entries: Raw
    sharing: Raw | None  # the one-sided rows that may be in an entry with others
    shape: str  # the query that makes legs of them
    named: Raw
    order: order.Order
    is_regrouped: bool
    notes: Sequence[str]


def build(export: Export) -> Built:
    db, config = export.db, export.config
    settings = config.all_logs
    kept = [*{column_key(name): name for log in settings for name in log.keep}.values()]
    logs = [_log(export, at, kept) for at in range(len(settings))]
    given = {c for at in range(len(logs)) for c in export.tables[of_log(JOURNAL, at)].columns}
    shared = Raw(", ".join([_SHARED, *(f"kept_{at}" for at in range(len(kept)))]))
    first, is_alone = logs[0], len(logs) == 1
    entries, sharing = (first.entries, first.sharing) if is_alone else _merged(db, logs, shared)

    netted = None
    if sharing:
        amount = Raw(db.columns(f"({sharing})")["signed"])
        netted = _unless_empty(db, "table_netted", sql("netted", rows=sharing, amount=amount))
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
    legs = _with_kinds(export, Raw(" union all ".join(shaped)), "related_ref" in given)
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
        # Numbering and grouping that depend on other rows can change when late ones arrive.
        stable_under=repr(config.input.nulls) if numbered and not first.is_regrouped else None,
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
    query = sql("rows", rows=Raw(ordered.rows), signed=signed, prefix=prefix)
    rows = db.view("table_rows", query)

    # Only rows that share a ref or an entry need more thought, and in most logs those are few.
    sharing, regrouped = rows, None
    if shape != "legs" and ("ref" in given or "entry" in given):
        sharing = db.table("table_sharing", sql("sharing", rows=rows))
    if "ref" in given and "entry" not in given:
        regrouped = _regrouped(db, sharing, whole_rows=shape != "legs")
    return _Log(
        _with_entries(rows, regrouped),
        _with_entries(sharing, regrouped) if one_sided and sharing != rows else None,
        shape,
        named,
        ordered,
        bool(regrouped),
        [*notes, *filter(None, [ordered.note])],
    )


def _merged(db: Database, logs: Sequence[_Log], shared: Raw) -> tuple[Raw, Raw]:
    """The rows of all the logs under one `seq`, and those of them that share an entry."""
    relations = [
        db.workspace().view(
            "table_log", sql("log", shared=shared, rows=log.entries, log=at, shape=log.shape)
        )
        for at, log in enumerate(logs)
    ]
    timed = db.table("table_timed", sql("timed", rows=Raw(union(db, relations))))
    placed = db.table("table_placed", sql("placed", rows=timed))
    merged = db.table("table_merged", sql("merged", rows=placed))
    db.drop(timed)
    db.drop(placed)
    return Raw(f"select * from {merged}"), sql("sharing_entries", rows=merged)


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


def _regrouped(db: Database, rows: Raw, whole_rows: bool) -> Raw | None:
    """`seq, began, nth_copy` for the rows that are not simply one entry with their ref and time."""
    doubtful = _unless_empty(db, "table_doubtful", sql("doubtful", rows=rows))
    if not doubtful:
        return None
    joined = sql("joined", rows=doubtful, seconds=_SECONDS_APART)
    copies = sql("copies_of_rows" if whole_rows else "copies_of_entries", rows=joined)
    return _unless_empty(db, "table_regrouped", sql("regrouped", copies=copies))


def _with_entries(rows: Raw, regrouped: Raw | None) -> Raw:
    grouped = sql("as_timed", rows=rows)
    if regrouped:
        grouped = sql("as_regrouped", rows=rows, regrouped=regrouped)
    return sql("entries", rows=grouped)


def _with_kinds(export: Export, legs: Raw, has_related: bool) -> Raw:
    db, accounts = export.db, export.config.accounts
    world, escrow = matches("account", accounts.world), matches("account", accounts.escrow)
    kinded = db.view("table_legs", sql("with_kinds", rows=legs, world=world))
    if has_related:
        query = sql("reversals", legs=kinded, world=world, escrow=escrow)
        if reversals := _unless_empty(db, "table_reversals", query):
            return sql("with_reversals", legs=kinded, reversals=reversals)
    return Raw(f"select * from {kinded}")


def _unless_empty(db: Database, name: str, query: str) -> Raw | None:
    table = db.table(name, query)
    return table if db.rows(f"select 1 from {table} limit 1") else None
