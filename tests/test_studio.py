"""An invented studio's warehouse, against what pandas makes of it."""

import json
from pathlib import Path

import pytest

import ledgerlib

STUDIO = Path(__file__).parents[2] / "shared/studio"
pytestmark = pytest.mark.skipif(not STUDIO.exists(), reason="../shared/studio is absent")


@pytest.mark.parametrize("game", ["healthy", "incidents"])
def test_the_whole_warehouse(game):
    answers = json.loads((STUDIO / "answers.json").read_text())[game]
    gold = answers["gold"]
    journal = ledgerlib.load(STUDIO / game, config=STUDIO / "ledgerlib.toml")
    flows = journal.flows("all").query("asset == 'gold'")
    balances = journal.balances().query("asset == 'gold' and account != '101500'")
    held = balances[~balances.account.str.startswith("world/")].balance.sum()
    assert (flows.faucet.sum(), flows.sink.sum(), held) == (
        gold["faucet"],
        gold["sink"],
        gold["supply"],
    )
    quests = journal.sql("""select country, sum(delta) as gold from postings
        where kind = 'quest_reward' and asset = 'gold' and class = 'holder' group by all""")
    assert dict(quests.to_numpy()) == gold["quest_reward_by_country"]
    assert "store_payout.csv.gz" in journal.reading.left_out
    errors = [f for f in journal.verify().findings if f.severity == "error"]
    if game == "healthy":
        assert errors == []
    else:
        paid = {f.facts["paid_account"] for f in errors if "parcel" in f.facts}
        assert paid & set(map(str, answers["accounts"]["ah_dupe"]))
