"""Other people's real data, from a config alone, against the answers that come with it."""

import csv
import re
from pathlib import Path

import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import errors

PUBLIC = Path(__file__).parents[2] / "shared/public"
pytestmark = pytest.mark.skipif(not PUBLIC.is_dir(), reason="../shared/public is not here")

ZERO = "0x" + "0" * 40
ETHEREUM = {
    "columns": {
        "seq": ["block_number", "log_index"],
        "ref": "transaction_hash",
        "entry": "transaction_hash",
        "time": "block_timestamp",
        "from": "from_address",
        "to": "to_address",
        "amount": "value",
        "asset": "token_address",
    },
    "journal": {"opening": "unknown"},
    "accounts": {"world": [ZERO]},
}
CSGO = {
    "columns": {
        "seq": "line",
        "time": "time",
        "account": "player",
        "delta": "delta",
        "balance": "after",
    },
    "journal": {"one_sided": True, "opening": "stated"},
}


def answers(name):
    with (PUBLIC / name).open(newline="") as file:
        return list(csv.DictReader(file))


def test_ethereum_token_transfers():
    journal = ledgerlib.load(PUBLIC / "ethereum-token-transfers", config=ETHEREUM)
    changes = answers("ethereum-token-transfers/answer_net_change.csv")
    expected = {(row["address"], row["token_address"]): int(row["net_change"]) for row in changes}
    assert {(r.account, r.asset): r.balance for r in journal.balances().itertuples()} == expected
    flows = journal.flows("all")
    for token in answers("ethereum-token-transfers/answer_tokens.csv"):
        own = flows[flows.asset == token["token_address"]]
        net = sum(map(int, own.faucet)) - sum(map(int, own.sink))
        assert net == int(token["minted"]) - int(token["burned"])
    assert str(journal.history().time.min()) == "2023-05-02 12:19:59+00:00"
    assert not errors(journal.verify())
    assert any("unknown" in note for note in journal.notes)


def test_csgo_money():
    path = PUBLIC / "csgo-money/money_changes.csv"
    with pytest.raises(InputError, match="time_format"):
        ledgerlib.load(path, config=CSGO)
    journal = ledgerlib.load(path, config=CSGO | {"input": {"time_format": "%m/%d/%Y - %H:%M:%S"}})
    flows = journal.flows("all")
    assert (flows.faucet.sum(), flows.sink.sum()) == (540250, 343550)
    rows = {row["line"]: at for at, row in enumerate(answers("csgo-money/money_changes.csv"), 2)}
    expected = {(b["player"], rows[b["line"]]) for b in answers("csgo-money/answer_breaks.csv")}
    breaks = journal.verify("broken-chain").findings
    assert {
        (f.account, max(int(re.search(r"\d+$", r)[0]) for r in f.rows)) for f in breaks
    } == expected
