"""An invented studio's warehouse, against what pandas makes of it."""

import json
from pathlib import Path

import pytest

import ledgerlib

STUDIO = Path(__file__).parents[2] / "shared/studio"
pytestmark = pytest.mark.skipif(not STUDIO.exists(), reason="../shared/studio is absent")
COLUMNS = {
    "seq": "wallet_event_id",
    "time": "event_ts",
    "ref": "txn_id",
    "account": "player_id",
    "asset": "currency_code",
    "delta": "amount",
    "balance": "balance_after",
    "kind": "reason_code",
}
CONFIG = {
    "columns": COLUMNS,
    "journal": {"one_sided": True},
    "accounts": {"world": ["world/*", "101500"]},
}


@pytest.mark.parametrize("game", ["healthy", "incidents"])
def test_the_wallet_logs_gold(game):
    gold = json.loads((STUDIO / "answers.json").read_text())[game]["gold"]
    journal = ledgerlib.load(STUDIO / game / "wallet_log.csv.gz", config=CONFIG)
    flows = journal.flows("all").query("asset == 'gold'")
    balances = journal.balances().query("asset == 'gold' and account != '101500'")
    held = balances[~balances.account.str.startswith("world/")].balance.sum()
    assert (flows.faucet.sum(), flows.sink.sum(), held) == (
        gold["faucet"],
        gold["sink"],
        gold["supply"],
    )
    assert [f.message for f in journal.verify().findings if f.severity == "error"] == []
