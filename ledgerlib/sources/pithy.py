"""Pithy's refs and holds."""

from collections.abc import Callable

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.reading.schema import Column, Table, optional
from ledgerlib.reading.typed import union
from ledgerlib.sources.system import Built, Excused, Export, Probe, System

sql = Queries(__file__)

KINDS = ("credit", "debit", "transfer_out", "transfer_in", "hold", "capture", "release")

_FEWEST_OLDER_ACCOUNTS = 3
_MOST_PURGED_FIRST_IDS = 50
_WALLET = {"user_id": Column(), "currency": Column()}

TRANSACTIONS = Table(
    "pithy_ledger_transactions",
    {
        "id": Column("integer"),
        "ref": Column(),
        **_WALLET,
        "kind": Column(trimmed=True),
        "amount": Column("amount"),
        "related_ref": Column(blank=True),
        "memo": optional(),
        "created_at": Column("millis"),
    },
    key=("id",),
    indexed=True,
)
ACCOUNTS = Table(
    "pithy_ledger_accounts",
    {
        **_WALLET,
        "balance": Column("amount"),
        "held": Column("amount"),
        "created_at": optional("millis"),
        "updated_at": optional("millis"),
    },
    "state",
    (*_WALLET,),
)
HOLDS = Table(
    "pithy_ledger_holds",
    {"ref": Column(), **_WALLET, "amount": Column("amount"), "status": Column()},
    "state",
    ("ref",),
    often_empty=True,
)


def build(export: Export) -> Built:
    db = export.db
    for file, row, kind, amount in db.rows(sql("malformed", kinds=KINDS)):
        cause = f"column kind: {kind!r} is not one of {', '.join(KINDS)}"
        if kind in KINDS:
            cause = f"column amount: {amount} is negative, and Pithy's amounts have no sign"
        raise InputError(f"{file}, row {row}, {cause}.")
    later = export.later.get(TRANSACTIONS.name)
    versions = Raw(union(db, [TRANSACTIONS.name, *filter(None, [later])]))
    purges, reissued = db.table("pithy_purges", _purges(export, versions)), None
    numbered = sql("as_numbered")
    if later:
        reissued = db.table("pithy_reissued", sql("reissued", versions=versions, purges=purges))
        if db.rows(f"select 1 from {reissued} limit 1"):
            numbered = sql("renumbered", versions=versions, reissued=reissued)
    db.view("pithy_rows", sql("rows", numbered=numbered))
    for name in ("holds", "odd_transfers", "partial_settlements"):
        db.table(f"pithy_{name}", sql(name))
    db.view("pithy_from_nobody", sql("from_nobody"))
    db.view("pithy_legs", sql("own_legs"))
    return Built(
        system=SYSTEM.name,
        legs=sql("legs"),
        stated_balances=sql("stated_balances") if export.has(ACCOUNTS) else None,
        purges=f"select * from {purges}",
        reissued=reissued and f"select * from {reissued}",
        lone_halves=sql("lone_halves"),
        half_endings=(":in", ":out"),
        probes=_probes(export),
        from_zero=not _starts_late(export),
    )


def _purges(export: Export, versions: Raw) -> Raw:
    earlier = export.earlier
    known = earlier.purges if earlier else sql("no_purges")
    sent = export.sent[TRANSACTIONS.name]
    has_later = earlier.has_new_table if earlier else export.db.value(sql("several", sent=sent))
    if not (export.has(ACCOUNTS) and has_later):
        return known
    return sql(
        "purges",
        known=known,
        versions=versions,
        sent=sent,
        dormant=earlier.holders if earlier else sql("no_holders"),
        is_archived=earlier is not None,
        with_holds=Raw(HOLDS.name if export.has(HOLDS) else ACCOUNTS.name),
    )


def _probes(export: Export) -> dict[str, list[Probe]]:
    def excusing(query: str, **values: object) -> Callable[[Excused], str]:
        return lambda excused: sql(query, **excused._asdict(), **values)

    holds = "select count(*) from pithy_holds"
    seconds = export.config.checks.hold_hours * 3600
    probes = {
        "bad-hold": [Probe(sql("bad_settlements"), holds), Probe(sql("settlements_of_no_hold"), 0)],
        "stuck": [Probe(excusing("stuck", seconds=seconds), holds)],
        "missing-link": [Probe(sql("bad_reversals"), 0)],
        "unbalanced": [Probe(sql("halves_from_nobody"), 0)],
    }
    if export.has(HOLDS):
        probes["bad-hold"].append(Probe(excusing("bad_statuses"), 0))
    return probes


def _starts_late(export: Export) -> bool:
    """Whether the first rows are absent in a way that a purge of a few users would not explain."""
    db = export.db
    first_id = db.value(f"select min(id) from {TRANSACTIONS.name}") or 1
    if first_id > 1 and export.has(ACCOUNTS):
        return bool(db.value(sql("accounts_before_journal")) >= _FEWEST_OLDER_ACCOUNTS)
    return bool(first_id > _MOST_PURGED_FIRST_IDS)


SYSTEM = System("Pithy", [TRANSACTIONS, HOLDS, ACCOUNTS], build)
