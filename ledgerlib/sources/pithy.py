"""Pithy's refs and holds."""

from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.schema import Column, Table, optional
from ledgerlib.sources.system import Probe, Source, System
from ledgerlib.sql import Queries, Raw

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
)
ACCOUNTS = Table(
    "pithy_ledger_accounts",
    {
        **_WALLET,
        "balance": Column("amount"),
        "held": Column("amount"),
        "created_at": optional("millis"),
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


def build(source: Source) -> None:
    db = source.db
    if db.has(ACCOUNTS.name):
        db.view("stated_balances", sql("stated_balances"))
    if not db.has(TRANSACTIONS.name):
        return
    for file, row, kind, amount in db.rows(sql("malformed", kinds=KINDS)):
        cause = f"column kind: {kind!r} is not one of {', '.join(KINDS)}"
        if kind in KINDS:
            cause = f"column amount: {amount} is negative, and Pithy's amounts have no sign"
        raise InputError(f"{file}, row {row}, {cause}.")
    db.view("pithy_rows", sql("rows"))
    for name in ("holds", "odd_transfers", "partial_settlements"):
        db.table(f"pithy_{name}", sql(name))
    db.view("pithy_legs", sql("own_legs"))
    db.view("legs", sql("legs"))
    db.view("lone_halves", sql("lone_halves"))
    if db.has(ACCOUNTS.name):
        with_holds = HOLDS.name if db.has(HOLDS.name) else ACCOUNTS.name
        db.table("purged", sql("purged", with_holds=Raw(with_holds)))
        # An archive with no new export brings its own list of the purged, later.
        if not source.parts or db.rows("select 1 from purged limit 1"):
            source.probes["balance-drift"].append(Probe(sql("returned_drift"), 0))
    if _starts_late(db):
        source.opening = "stated" if db.has(ACCOUNTS.name) else "unknown"
    holds = "select count(*) from pithy_holds"
    probes = source.probes
    probes["bad-hold"].append(Probe(sql("bad_settlements"), holds))
    probes["bad-hold"].append(Probe(sql("settlements_of_no_hold"), 0))
    if db.has(HOLDS.name):
        probes["bad-hold"].append(Probe(sql("bad_statuses"), 0))
    probes["stuck"].append(
        Probe(sql("stuck", seconds=source.config.checks.hold_hours * 3600), holds)
    )
    probes["missing-link"].append(Probe(sql("bad_reversals"), 0))


def _starts_late(db: Database) -> bool:
    """Whether the first rows are absent in a way that a purge of a few users would not explain."""
    first_id = db.value(f"select min(id) from {TRANSACTIONS.name}") or 1
    if first_id > 1 and db.has(ACCOUNTS.name):
        return bool(db.value(sql("accounts_before_journal")) >= _FEWEST_OLDER_ACCOUNTS)
    return bool(first_id > _MOST_PURGED_FIRST_IDS)


SYSTEM = System("Pithy", [TRANSACTIONS, HOLDS, ACCOUNTS], build)
