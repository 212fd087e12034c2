"""A plain journal's rows to legs: which rows are one entry, and what the world's side of it is."""

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, matches
from ledgerlib.sources.system import Built, Export
from ledgerlib.sources.table import columns, order
from ledgerlib.sources.table.mapping import JOURNAL

sql = Queries(__file__)

_SECONDS_APART = 5  # how long a game may take to log the rows of one op
_SHARED = Raw("seq, entry, instant, nth_copy, ref, time, asset, related_ref, memo, label, origin")


def build(export: Export) -> Built:
    db, config, table = export.db, export.config, export.tables[JOURNAL]
    given = table.columns
    is_transfers, one_sided = "from" in given, config.journal.one_sided
    whole_rows = is_transfers or one_sided
    notes = []
    if typed_in := export.typed_in.get(JOURNAL):
        notes = columns.look_for_slips(db, config, table, typed_in)
    ordered = order.decide(db, table, db.view("table_named", columns.named(config, given)))
    signed = sql("signed_transfer" if is_transfers else "signed_delta", one_sided=one_sided)
    rows = db.view("table_rows", sql("rows", rows=Raw(ordered.rows), signed=signed))

    # Only rows that share a ref or an entry need more thought, and in most logs those are few.
    sharing, regrouped, netted = rows, None, None
    if whole_rows and ("ref" in given or "entry" in given):
        sharing = db.table("table_sharing", sql("sharing", rows=rows))
    if "ref" in given and "entry" not in given:
        regrouped = _regrouped(db, sharing, whole_rows)
    if one_sided and sharing != rows:
        amount = Raw(db.columns(rows)["signed"])
        query = sql("netted", rows=_with_entries(sharing, regrouped), amount=amount)
        netted = _unless_empty(db, "table_netted", query)
    entries = _with_entries(rows, regrouped)
    to_world = (
        sql("with_nets", rows=entries, netted=netted) if netted else sql("as_signed", rows=entries)
    )
    shape = "transfers" if is_transfers else "one_sided" if one_sided else "legs"
    shaped = sql(shape, shared=_SHARED, rows=entries, to_world=to_world)
    legs = _with_kinds(export, shaped)

    skipped = {}
    if whole_rows:
        skipped["unbalanced"] = "each row balances by construction"
    if "ref" not in given or not db.rows("select 1 from table_named where ref is not null limit 1"):
        skipped["repeated-ref"] = "the rows have no ref"
    return Built(
        system="table",
        legs=legs if "balance" in given else f"select * exclude (balance) from ({legs})",
        skipped=skipped,
        notes=[*notes, *filter(None, [ordered.note])],
        order=ordered.words,
        numbered=ordered.numbered,
        entry_columns=["entry"] if "entry" in given else ["ref", "instant", "nth_copy"],
        # Numbering and grouping that depend on other rows can change when late ones arrive.
        stable_under=repr(config.input.nulls) if ordered.numbered and not regrouped else None,
    )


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


def _with_kinds(export: Export, legs: Raw) -> Raw:
    db, accounts = export.db, export.config.accounts
    world, escrow = matches("account", accounts.world), matches("account", accounts.escrow)
    kinded = db.view("table_legs", sql("with_kinds", rows=legs, world=world))
    if "related_ref" in export.tables[JOURNAL].columns:
        query = sql("reversals", legs=kinded, world=world, escrow=escrow)
        if reversals := _unless_empty(db, "table_reversals", query):
            return sql("with_reversals", legs=kinded, reversals=reversals)
    return Raw(f"select * from {kinded}")


def _unless_empty(db: Database, name: str, query: str) -> Raw | None:
    table = db.table(name, query)
    return table if db.rows(f"select 1 from {table} limit 1") else None
