from datetime import date

import pytest

import ledgerlib
from ledgerlib import InputError
from ledgerlib.economy import kinds
from tests.journals import DATA


def test_the_tables_are_a_sink_and_the_daily_bonus_is_the_cause():
    config = {"activities": {"tables": ["buyin", "bet", "pay*t", "rake"]}}
    economy = ledgerlib.load(DATA / "pithy/clean/csv", config=config).economy
    nets = economy.ranking().set_index("activity")["net"]
    parts = economy.breakdown("tables", by="kind").set_index("kind")["net"]
    assert parts["payout"] > nets["daily-bonus"] > 0 > nets["tables"] == parts.sum()
    assert kinds.main_faucet(economy.tables.select(None)) == "daily-bonus"


def test_an_entry_is_netted_before_it_counts(ledger_of):
    economy = ledger_of("1 swap:1 world/a gold -10, world/b gold 7, ann gold 3").economy
    assert economy.ranking().values.tolist() == [["swap", 3, 0, 3]]
    assert economy.breakdown("swap").values.tolist() == [["(none)", 3, 0, 3]]


def test_a_breakdown_keeps_the_total(sample):
    parts = sample.economy.breakdown("bounty", most=1)
    total = sample.sql("select sum(delta) from postings where kind = 'bounty' and delta > 0")
    assert parts["memo"].tolist() == ["Ember Pass", "other"]
    assert parts["net"].sum() == total.iloc[0, 0]


def test_a_change_splits_into_players_and_per_player(ledger_of):
    journal = ledger_of("""
        1 loot:1 world/loot gold -10, ann gold 10
        1 quest:1 world/quest gold -5, ann gold 5
        2 loot:2 world/loot gold -30, ann gold 30
        2 loot:3 world/loot gold -30, bob gold 30
        2 fee:1 world/fee gold 8, bob gold -8
    """)
    changes = journal.economy.since("2026-03-02")
    assert changes.iloc[:, :6].values.tolist() == [
        ["loot", 10, 60, 50, 20, 30],
        ["fee", 0, -8, -8, -8, 0],
        ["quest", 5, 0, -5, -5, 0],
    ]
    with pytest.raises(ledgerlib.InputError, match="days on both sides"):
        journal.economy.since("2026-03-01")


def test_the_sample_gives_up_its_patch(sample):
    assert sample.economy.turning_point() == date(2026, 7, 25)
    top = sample.economy.since("2026-07-25").iloc[0]
    assert top["activity"] == "bounty"
    assert top["from_per_player"] > top["from_players"] > 0


def test_a_period_given_as_an_asset_is_named(sample, ledger_of):
    with pytest.raises(InputError, match='For a period, write by="week"'):
        sample.economy.flows("week")
    economy = ledger_of("1 loot:1 world/loot items/week -5, ann items/week 5").economy
    assert economy.flows("week")["faucet"].tolist() == [5]


def test_a_question_leaves_no_table_that_another_could_meet(ledger_of):
    journal = ledger_of("1 loot:1 world/loot gold -5, ann gold 5")
    relations = "select table_name from information_schema.tables"

    def ask(scale):
        journal.flows()
        journal.economy.what_if({"loot": scale})
        journal.forensics.timeline("ann")
        return set(journal.sql(relations)["table_name"])

    journal.balances()
    before, first = set(journal.sql(relations)["table_name"]), ask(2)
    assert all("__" in name for name in first - before)
    assert ask(3) == first
