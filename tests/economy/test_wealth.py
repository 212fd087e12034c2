import random
from decimal import Decimal
from fractions import Fraction

import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA

FOUR = """
    1 loot:1 world/loot gold -10, a gold 10
    1 loot:2 world/loot gold -20, b gold 20
    9 loot:3 world/loot gold -30, c gold 30
    9 loot:4 world/loot gold -100, d gold 100
    9 loot:5 world/loot gold -40, e gold 40
"""
PLAYERS = "account,name,owner\na,Ann,1\nb,Bob,2\nc,Cy,3\nd,Di,4\ne,Dina,4\n"


@pytest.fixture
def economy(ledger_of):
    return ledger_of(FOUR, players=PLAYERS).economy


def test_characters_roll_up_by_owner(economy):
    [row] = economy.wealth().to_dict("records")
    assert [row[name] for name in ("holders", "p25", "median", "p75", "p90")] == [
        4,
        10,
        20,
        30,
        140,
    ]
    assert row["gini"] == 0.5
    assert economy.top_holders(most=1).values.tolist() == [["Di, Dina", "4", 140, 0.7]]
    assert economy.lorenz()["wealth_share"].tolist() == [0, 0.05, 0.15, 0.3, 1]
    assert economy.player("dina").values.tolist() == [["2026-03-09", 140, 0, 140]]


def test_any_moment(economy):
    assert economy.wealth(at="2026-03-09T11:59:59Z")["total"].tolist() == [30]
    assert economy.wealth(at="2026-03-09T12:00:00Z")["total"].tolist() == [200]
    assert economy.wealth(at="2020-01-01")["holders"].tolist() == [0]
    assert economy.wealth_history(start="2026-03-08")["total"].tolist() == [30, 200]


def test_groups_by_cohort_and_by_attribute(economy, tmp_path):
    cohorts = economy.wealth(by="joined")[["group", "total"]]
    assert cohorts.values.tolist() == [["2026-02-23", 30], ["2026-03-09", 170]]
    path = tmp_path / "regions.csv"
    path.write_text("Player;Home Region\nAnn;EU\nb;EU\n4;NA\n", encoding="utf-8-sig")
    regions = economy.wealth(by="home region", attributes=path)[["group", "total"]]
    assert regions.values.tolist() == [["(none)", 30], ["EU", 30], ["NA", 140]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"account": ["a"], "tyer": ["x"]}, "Did you mean 'tyer'"),
        ({"account": ["a", "a"], "tier": ["x", "y"]}, "gives a more than one tier"),
        ({"account": ["zed"], "tier": ["x"]}, "No account in"),
    ],
)
def test_unusable_attributes_are_refused(economy, columns, message):
    with pytest.raises(InputError, match=message):
        economy.wealth(by="tier", attributes=pd.DataFrame(columns))


def numbered_players(account="player_id"):
    log = pd.DataFrame({"realm": "eu", "player_id": [1, 2], "amount": [10, 9000]})
    config = {"columns": {"account": account, "delta": "amount"}, "journal": {"one_sided": True}}
    return ledgerlib.load(log, config=config).economy


@pytest.mark.parametrize("account", ["player_id", ["realm", "player_id"]])
def test_attributes_join_on_the_column_that_the_config_names(account):
    players = {"row": [1, 2], "Player ID": [2, 1], "realm": "eu", "segment": ["payer", "free"]}
    groups = numbered_players(account).wealth(by="segment", attributes=pd.DataFrame(players))
    assert groups[["group", "total"]].values.tolist() == [["free", 10], ["payer", 9000]]


@pytest.mark.parametrize("ids", [[2, 1], ["P2", "P1"]])
def test_a_column_of_numbers_is_not_taken_for_the_players_ids(ids):
    players = pd.DataFrame({"row": [1, 2], "uid": ids, "segment": ["payer", "free"]})
    with pytest.raises(InputError, match="Rename that one to account"):
        numbered_players().wealth(by="segment", attributes=players)


def test_attributes_join_on_the_one_column_that_names_players(ledger_of):
    economy = ledger_of("1 loot:1 world/loot gold -5, ann gold 2, bob gold 3").economy
    players = pd.DataFrame({"row": [1, 2], "who": ["bob", "ann"], "tier": ["x", "y"]})
    assert economy.wealth(by="tier", attributes=players)["total"].tolist() == [3, 2]
    with pytest.raises(InputError, match="Which column"):
        economy.wealth(by="tier", attributes=players.assign(invited_by=["ann", None]))


@pytest.mark.parametrize("unit", [1, 2**60 + 1, Decimal("100000000000000.01")])
def test_gini_and_percentiles_agree_with_their_definitions(ledger_of, unit):
    rng = random.Random(4)
    amounts = [rng.randint(1, 7) * unit for _ in range(37)]
    lines = [f"1 loot:{n} world/loot gold -{a}, p{n} gold {a}" for n, a in enumerate(amounts)]
    economy = ledger_of("\n".join(lines)).economy
    gaps = sum(abs(Fraction(a) - Fraction(b)) for a in amounts for b in amounts)
    for frame in economy.wealth(), economy.wealth_history():
        [row] = frame.to_dict("records")
        assert row["total"] == sum(amounts)
        assert row["gini"] == pytest.approx(gaps / (2 * 37 * Fraction(sum(amounts))))
        for name, percent in ("p10", 10), ("median", 50), ("p99", 99):
            enough = [a for a in amounts if 100 * sum(b <= a for b in amounts) >= percent * 37]
            assert row[name] == min(enough)


def test_undated_postings_count_as_they_do_in_balances():
    journal = ledgerlib.load(DATA / "roblox/clean", reducer=DATA / "roblox/reducer.py")
    balances = journal.balances("2026-09-01").query("asset == 'gold'")
    total = balances["balance"][~balances["account"].str.startswith("world/")].sum()
    assert journal.economy.wealth(at="2026-09-01")["total"].tolist() == [total]


def test_a_players_period_starts_from_their_balance(sample):
    history = sample.economy.player("Bryvek", start="2026-07-01", end="2026-07-31", by="month")
    top = sample.economy.top_holders(at="2026-07-31T23:59:59", most=200).set_index("holder")
    assert history["balance"].tolist() == [top["balance"]["Bryvek"]]
