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


@pytest.fixture(scope="module", params=["healthy", "incidents"])
def warehouse(request):
    """The whole warehouse's economy, and the answers for its gold."""
    journal = ledgerlib.load(STUDIO / request.param, config=STUDIO / "ledgerlib.toml")
    return journal.economy, json.loads((STUDIO / "answers.json").read_text())[request.param]["gold"]


def test_quest_rewards_by_country(warehouse):
    economy, gold = warehouse
    quests = economy.flows(by="all", split="country").query("kind == 'quest_reward'")
    assert quests.set_index("country")["faucet"].to_dict() == gold["quest_reward_by_country"]


def test_auction_prices(warehouse):
    economy, gold = warehouse
    prices = economy.prices(by="all")
    auctions = prices.query("market == 'players'").set_index("item")["price"]
    assert auctions.round(2).to_dict() == gold["auction_price"]
    assert "gems" not in set(prices["item"])


def test_variant_bs_repairs_are_dearer(warehouse):
    found = warehouse[0].experiment("ab_group", start="2026-09-29").set_index(["activity", "group"])
    assert found["high"]["repair", "B"] < 0


@pytest.mark.parametrize("game", ["healthy", "incidents"])
def test_each_exploit_is_found_and_is_one_cause(game):
    answers = json.loads((STUDIO / "answers.json").read_text())[game]["accounts"]
    who = {name: set(map(str, accounts)) for name, accounts in answers.items()}
    journal = ledgerlib.load(STUDIO / game, config=STUDIO / "ledgerlib.toml")
    causes = [{each.affected for each in cause.uses} for cause in journal.verify().causes()]
    ring, loops = journal.forensics.funnels("gold"), journal.forensics.loops("gold")
    if game == "healthy":
        assert (causes, len(ring), len(loops)) == ([], 0, 0)
        return
    dupe, *warned = causes
    assert dupe <= who["ah_dupe"]
    assert sorted(map(sorted, warned)) == sorted(
        sorted(who[name]) for name in ("arbitrage", "daily", "receipt")
    )
    assert ring.groupby("role")["account"].agg(set).to_dict() == {
        "feeder": who["bots"],
        "relay": who["mules"],
        "collector": who["seller"],
    }
    [loop] = loops.itertuples()
    assert (loop.profit, set(loop.accounts)) == (5, who["arbitrage"])


def test_inspect_needs_only_the_test_account_and_the_auction_confirmed():
    gold = json.loads((STUDIO / "answers.json").read_text())["healthy"]["gold"]
    assert not ledgerlib.inspect(STUDIO / "healthy/wallet_log.csv.gz").questions
    found = ledgerlib.inspect(STUDIO / "healthy")
    assert [question.setting for question in found.questions] == ["against", "world"]
    journal = found.answer({each: each.answers[0] for each in found.questions}).journal
    flows = journal.flows("all").query("asset == 'gold'")
    assert (flows.faucet.sum(), flows.sink.sum()) == (gold["faucet"], gold["sink"])
    assert journal.verify().ok
