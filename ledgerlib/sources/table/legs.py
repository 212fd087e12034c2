"""A plain journal's rows to legs, with the world's side of each entry."""

from collections.abc import Sequence

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, matches, selected
from ledgerlib.reading.parts import column_key
from ledgerlib.sources.summaries import Summaries
from ledgerlib.sources.system import Built, Export, Probe
from ledgerlib.sources.table import columns
from ledgerlib.sources.table.entries import BY_REF, entries_of, nets_of
from ledgerlib.sources.table.log import Log, log_of
from ledgerlib.sources.table.merging import first_number, merged

sql, negative = Queries(__file__), Queries(__file__, "negative")

_CARRIED = "seq, entry, ref, time, asset, related_ref, memo, label, parcel_id"


def build(export: Export) -> Built:
    db, config = export.db, export.config
    settings = config.all_logs
    kept = [*{column_key(name): name for log in settings for name in log.keep}.values()]
    logs = [log_of(export, at, kept) for at in range(len(settings))]
    given = {column for log in logs for column in log.given}
    carried = Raw(", ".join([_CARRIED, *(f"kept_{at}" for at in range(len(kept)))]))
    first, is_alone = logs[0], len(logs) == 1
    numbered = is_alone and first.order.numbered
    summaries = export.earlier.summaries if export.earlier and numbered else Summaries()
    rows = first.rows if is_alone else merged(db, logs, carried, given)
    entries, entangled, regrouped = entries_of(db, logs, rows, "entry" in given, summaries)

    netted = None
    if any(log.one_sided for log in settings) and {"ref", "entry"} & given:
        netted = nets_of(db, entries, entangled)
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
    legs, reversals = _with_kinds(export, Raw(" union all ".join(shaped)), lacks_kinds), None
    if "related_ref" in given and (undone := _reversals(export, legs)):
        legs = sql("with_reversals", legs=legs, reversals=undone)
        reversals = f"(select seq, kind from ({legs}) as legs where reversal)"
    else:
        legs = Raw(f"select * from {legs}")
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
        first_number=None if is_alone else first_number(db, logs),
        entry_columns=["entry"] if "entry" in given else BY_REF,
        # A numbering that depends on other rows can change when late ones arrive.
        stable_under=repr(config.input.nulls) if numbered else None,
        derived=[
            f"select seq, hash(own) from {rows} as own"
            for rows in (regrouped, netted, reversals)
            if rows
        ],
    )


def _with_kept(db: Database, legs: Raw, logs: Sequence[Log], kept: Sequence[str]) -> Raw:
    """The legs with their kept columns under the users' names."""
    if not kept:
        return legs
    ours = [f"kept_{at}" for at in range(len(kept))]
    listed = ", ".join(ours)
    rows = Raw(f"({' union all '.join(f'select {listed} from {log.named}' for log in logs)})")
    typed = [columns.numeric_if_all_are(db, rows, column) for column in ours]
    theirs = selected(dict(zip(kept, typed, strict=True)))
    return Raw(f"select * exclude ({listed}), {theirs} from ({legs}) as legs")


def _with_kinds(export: Export, legs: Raw, lacks_kinds: bool) -> Raw:
    world = matches("account", export.config.accounts.world)
    query = sql("with_kinds", rows=legs, world=world) if lacks_kinds else legs
    return export.db.view("table_legs", query)


def _reversals(export: Export, legs: Raw) -> Raw | None:
    accounts = export.config.accounts
    world, escrow = matches("account", accounts.world), matches("account", accounts.escrow)
    query = sql("reversals", legs=legs, world=world, escrow=escrow)
    return export.db.table_unless_empty("table_reversals", query)
