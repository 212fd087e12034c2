"""A plain journal's rows to legs: which rows are one entry, and what the world's side of it is."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from ledgerlib.core.config import COLUMN_NAMES
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier, matches, selected
from ledgerlib.reading.parts import column_key
from ledgerlib.reading.typed import union
from ledgerlib.sources.summaries import Summaries
from ledgerlib.sources.system import Built, Export, Probe
from ledgerlib.sources.table import columns, order
from ledgerlib.sources.table.mapping import JOURNAL, of_log

sql, negative = Queries(__file__), Queries(__file__, "negative")

_SECONDS_APART = 5  # how long a game may take to log the rows of one op
_NEAR_ROWS = 10  # so many in a row may have a wrong clock's stamp
_DAY = 86_400_000_000  # microseconds
_CARRIED = "seq, entry, ref, time, asset, related_ref, memo, label, parcel_id"
_ALWAYS = ("seq", "ref", "asset", "kind")  # a log that lacks one is given it
_BY_REF = ("ref", "instant", "nth_copy")


class _Log(NamedTuple):
    rows: Raw
    shape: str  # the query that makes legs of them
    given: Collection[str]  # those of our columns that it has
    named: Raw
    order: order.Order
    lacks_kinds: bool
    notes: Sequence[str]

    @property
    def by_ref(self) -> bool:
        """Whether its refs make its entries."""
        return "ref" in self.given and "entry" not in self.given


class _Entries(NamedTuple):
    rows: Raw  # a query, which gives each row its entry
    entangled: Raw | None  # hashed, the rows that may net against others, if refs make the entries
    regrouped: Raw | None


def build(export: Export) -> Built:
    db, config = export.db, export.config
    settings = config.all_logs
    kept = [*{column_key(name): name for log in settings for name in log.keep}.values()]
    logs = [_log(export, at, kept) for at in range(len(settings))]
    given = {column for log in logs for column in log.given}
    carried = Raw(", ".join([_CARRIED, *(f"kept_{at}" for at in range(len(kept)))]))
    first, is_alone = logs[0], len(logs) == 1
    numbered = is_alone and first.order.numbered
    summaries = export.earlier.summaries if export.earlier and numbered else Summaries()
    rows = first.rows if is_alone else _merged(db, logs, carried, given)
    entries, entangled, regrouped = _entries(db, logs, rows, "entry" in given, summaries)

    netted = None
    if any(log.one_sided for log in settings) and {"ref", "entry"} & given:
        netted = _netted(db, entries, entangled)
    shaped, probes, shared = [], {}, sql("shared", carried=carried)
    for shape in dict.fromkeys(log.shape for log in logs):
        rows = entries if is_alone else sql("of_shape", rows=entries, shape=shape)
        nets = sql("with_nets", rows=rows, netted=netted) if netted else sql("as_signed", rows=rows)
        shaped.append(sql(shape, shared=shared, rows=rows, to_world=nets))
        if shape == "transfers":
            rows = Raw(f'select {shared}, kind, "from", "to", amount from ({rows}) as entries')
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
    return Built(
        system="table",
        legs=legs if "balance" in given else f"select * exclude (balance) from ({legs})",
        kept=kept,
        probes=probes,
        skipped=skipped,
        notes=[note for log in logs for note in log.notes],
        order=first.order.words if is_alone else "time, with each log in its own order",
        numbered=numbered,
        first_number=None if is_alone else _first_number(db, logs),
        entry_columns=["entry"] if "entry" in given else _BY_REF,
        # A numbering that depends on other rows can change when late ones arrive.
        stable_under=repr(config.input.nulls) if numbered else None,
        derived=[
            f"select seq, hash(own) from {rows} as own"
            for rows in (regrouped, netted, reversals)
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
    notes += filter(None, [ordered.note])
    if "time" not in given and len(config.all_logs) > 1:
        notes.append(
            f"The log {', '.join(table.files)} has no times, so it is replayed whole: first if the "
            "config lists it before those that have, and otherwise last."
        )
    return _Log(db.view("table_rows", query), shape, given, named, ordered, lacks_kinds, notes)


def _merged(db: Database, logs: Sequence[_Log], carried: Raw, given: Collection[str]) -> Raw:
    """The rows of all the logs under one `seq`. A column that none has takes no memory."""
    relations = [
        db.workspace().view(
            "table_log", sql("log", carried=carried, rows=log.rows, log=at, shape=log.shape)
        )
        for at, log in enumerate(logs)
    ]
    rows = Raw(union(db, relations))
    types = db.columns(f"({rows})")
    absent = [name for name in types if name in COLUMN_NAMES and name not in {*given, *_ALWAYS}]
    stored = Raw(", ".join(identifier(name) for name in types if name not in {*absent, "seq"}))
    nulls = Raw("".join(f"cast(null as {types[name]}) as {identifier(name)}, " for name in absent))
    dated = [at for at, log in enumerate(logs) if "time" in log.given]
    last = [at for at in range(min(dated, default=0), len(logs)) if at not in dated]
    with db.scratch() as work:
        timed = work.table("timed", sql("timed", rows=rows, near=_NEAR_ROWS, day=_DAY, last=last))
        places = work.table("places", sql("placed", rows=timed))
        placed = db.table("table_placed", sql("in_place", rows=rows, places=places, stored=stored))
    return db.view("table_merged", sql("merged", rows=placed, nulls=nulls))


def _entries(
    db: Database, logs: Sequence[_Log], rows: Raw, has_entry: bool, summaries: Summaries
) -> _Entries:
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
            regrouped = _unless_empty(db, "table_regrouped", " union all ".join(queries))
    entries, entangled = _grouped(rows, regrouped), None
    if hashed and not has_entry:
        entangled = _grouped(sql("without_entry", rows=hashed), regrouped)
    if not is_alone and (compared := entries if has_entry else entangled):
        key = Raw("entry" if has_entry else "instant, nth_copy")
        query = sql("renamed", rows=entries, compared=compared, key=key)
        if renamed := _unless_empty(db, "table_renamed", query):
            if not has_entry:
                _refuse_own_numberings(db, rows)
            entries = sql("with_whole_entries", rows=entries, renamed=renamed)
            entangled = entangled and sql("with_whole_entries", rows=entangled, renamed=renamed)
    return _Entries(entries, entangled, regrouped)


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
    if not (chosen := _unless_empty(db, "table_doubtful", sql("doubtful", rows=hashed))):
        return None
    doubtful = db.table("table_in_full", sql("in_full", rows=rows, chosen=chosen))
    joined = sql("joined", rows=doubtful, seconds=_SECONDS_APART)
    copies = sql("copies_of_rows" if whole_rows else "copies_of_entries", rows=joined)
    return sql("regrouped", copies=copies)


def _grouped(rows: Raw, regrouped: Raw | None) -> Raw:
    grouped = sql("as_regrouped" if regrouped else "as_timed", rows=rows, regrouped=regrouped)
    return sql("entries", rows=grouped)


def _netted(db: Database, entries: Raw, by_ref: Raw | None) -> Raw | None:
    by_entry = _hashed("entangled", "entry", Raw(f"({entries})"))
    rows = by_ref or Raw(f"select * from {db.table('table_hashed', by_entry)}")
    entry = Raw(", ".join(_BY_REF) if by_ref else "ref")
    amount = Raw(db.columns(f"({rows})")["signed"])
    return _unless_empty(db, "table_netted", sql("netted", rows=rows, entry=entry, amount=amount))


def _first_number(db: Database, logs: Sequence[_Log]) -> int | None:
    stating = [log for log in logs if log.order.numbered and "balance" in log.given]
    firsts = [db.value(f"select min(seq) from {log.rows}") or 0 for log in stating]
    return max(firsts, default=None)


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
