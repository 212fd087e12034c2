"""Vixen's double-entry journal."""

from ledgerlib.core.sql import Queries, Raw
from ledgerlib.reading.schema import Column, Table, optional
from ledgerlib.sources.system import Built, Export, Probe, System

sql = Queries(__file__)

_PLAYER_ID = 73  # two uuids with a slash between
NOT_A_PLAYER = f"strlen(account) <> {_PLAYER_ID} or strpos(account, '/') <> {_PLAYER_ID // 2 + 1}"

_NAME = Column(may_be_number=False)
_INTENT = dict.fromkeys(["op_account", "op_character", "op_kind"], _NAME) | {"op_id": Column()}
_HOLDING = {"account": _NAME, "asset": Column()}

LEDGER = Table(
    "live_ledger",
    {
        "sequence": Column("integer"),
        **_INTENT,
        **_HOLDING,
        "delta": Column("amount"),
        "balance": Column("amount"),
        "at": optional("time"),
        "recorded": Column("time"),
        "detail": optional(),
    },
    key=("sequence",),
)
KEYS = Table(
    "live_ledger_op",
    {"first_sequence": Column("integer"), **_INTENT},
    key=("first_sequence", *_INTENT),
)
BALANCES = Table("live_balance", {**_HOLDING, "quantity": Column("amount")}, "state", (*_HOLDING,))
PLAYERS = Table(
    "live_player",
    {"account": Column(), "character": Column(), "name": Column(blank=True)},
    "lookup",
    ("account", "character"),
)
ASSET_NAMES = Table("asset_names", {"asset": Column(), "address": Column()}, "lookup", ("asset",))


def is_world(account: str) -> bool:
    """`NOT_A_PLAYER`, for the replay of requests."""
    return len(account.encode()) != _PLAYER_ID or account.find("/") != _PLAYER_ID // 2


def build(export: Export) -> Built:
    def named(table: Table) -> Raw:
        rows = Raw(table.name)
        return Raw(f"({sql('named_assets', rows=rows)})") if export.has(ASSET_NAMES) else rows

    probes = {}
    if export.has(KEYS):
        keys = f"select count(*) from ({sql('keys')})"
        probes["missing-link"] = [Probe(sql("keys_without_rows"), keys)]
    stated = sql("stated_balances", rows=named(BALANCES)) if export.has(BALANCES) else None
    renamed = export.db.value(sql("asset_names_digest")) if export.has(ASSET_NAMES) else None
    return Built(
        system=SYSTEM.name,
        legs=sql("legs", rows=named(LEDGER)),
        stated_balances=stated,
        names=sql("names") if export.has(PLAYERS) else None,
        probes=probes,
        also_world=NOT_A_PLAYER,
        ref_columns=[*_INTENT],
        entry_columns=[*_INTENT, "recorded"],
        long_ids=True,
        stable_under=f"asset names {renamed}",
    )


SYSTEM = System("Vixen", [LEDGER, KEYS, BALANCES, PLAYERS, ASSET_NAMES], build)
