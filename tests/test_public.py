"""Other people's real data, from a config alone, against the answers that come with it."""

import csv
import re
from decimal import Decimal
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


def test_paysim_takes_its_signs_from_the_type():
    columns = {
        "time": {"sql": "timestamp '2026-01-01' + to_hours(cast(step as integer))"},
        "account": "nameOrig",
        "kind": "type",
        "delta": {"sql": "if(type = 'CASH_IN', 1, -1) * number(amount)"},
    }
    settings = {
        "one_sided": True,
        "opening": "unknown",
        "keep": ["oldbalanceOrg", "newbalanceOrig"],
    }
    journal = ledgerlib.load(PUBLIC / "paysim", config={"columns": columns, "journal": settings})
    counts = journal.sql("""select delta > 0 as rises, count(*) as "all",
            count(*) filter (newbalanceOrig - oldbalanceOrg = delta) as exact
        from postings where class = 'holder' group by all order by all""")
    assert counts["all"].tolist() == [2387, 613]
    rows = answers("paysim/transactions.csv")
    changes = [(Decimal(r["newbalanceOrig"]) - Decimal(r["oldbalanceOrg"]), r) for r in rows]
    assert counts.exact.sum() == sum(abs(change) == Decimal(r["amount"]) for change, r in changes)
    assert journal.flows("all").faucet.sum() == sum(
        Decimal(row["amount"]) for row in rows if row["type"] == "CASH_IN"
    )


def test_eve_online_has_a_faucet_and_a_sink_in_one_row():
    columns = {"time": "history_date", "account": {"sql": "'players'"}, "kind": "entry_name"}
    logs = [
        {"files": "sinks_and_faucets*", "columns": {**columns, "delta": f"entry_{side}_value"}}
        for side in ("faucet", "sink")
    ]
    config = {"logs": logs, "journal": {"one_sided": True, "opening": "unknown", "asset": "isk"}}
    journal = ledgerlib.load(PUBLIC / "eve-mer", config=config)
    flows = journal.flows("month")
    assert (flows.faucet.sum(), flows.sink.sum()) == (
        Decimal("1970940119653373.82"),
        Decimal("1201729168989125.34"),
    )
    december = flows[flows.period == flows.period.max()].set_index("kind").faucet
    assert december["Commodity (Market)"] == Decimal("54951425838143.64")
    assert december["Bounty Prizes"] == 34965805751814
    assert errors(journal.verify()) == []


@pytest.mark.parametrize(
    ("name", "asked", "faucet", "sink"),
    [
        ("csgo-money", ["delta", "asset", "time_format"], "540250", "343550"),
        ("eve-mer", ["account"], "1970940119653373.82", "1201729168989125.34"),
        ("token-history", [], "6001000", "1000"),
    ],
)
def test_the_first_answers_of_inspect_give_the_known_totals(name, asked, faucet, sink):
    found = ledgerlib.inspect(PUBLIC / name)
    assert [question.setting for question in found.questions] == asked
    flows = found.answer({each: each.answers[0] for each in found.questions}).journal.flows("all")
    assert (sum(flows.faucet), sum(flows.sink)) == (Decimal(faucet), Decimal(sink))
