"""Custody, the blast radius and the repair."""

import csv
from copy import deepcopy
from datetime import timedelta

import pandas as pd
import pytest

import ledgerlib
from ledgerlib.core.errors import InputError
from tests.forensics.games import amounts, game, pay
from tests.forensics.incidents import INCIDENTS, healthy, score, springs_back
from tests.journals import DATA

MAIL, LOOT = "world/mail", "world/loot"
NAMES = [("ann", "Ann", "u1"), ("alt", "Alt", "u1"), ("sam", "Sam", "u2")]
DUPE = (
    pay("loot:1", LOOT, "ann", 100),
    pay("loot:2", LOOT, "sam", 1, "sword"),
    pay("send:m1", "ann", MAIL, 100),
    pay("claim:m1", MAIL, "alt", 100),
    pay("return:m1", MAIL, "ann", 100),
    pay("gift:1", "ann", "mule", 70),
    pay("list:lot-2", "sam", MAIL, 1, "sword"),
    pay("bid:lot-2/0", "mule", MAIL, 40),
    pay("settle:lot-2", MAIL, "sam", 40),
    pay("settle:lot-2", MAIL, "mule", 1, "sword"),
    pay("tip:1", "sam", "kid", 15),
    pay("shop:1", "ann", "world/shop", 10),
)


@pytest.fixture(scope="module")
def forensics():
    return game(*DUPE, names=NAMES).forensics


@pytest.fixture(scope="module")
def vixen():
    return ledgerlib.load(DATA / "vixen/faulty/csv").forensics


def deltas(plan):
    return plan.entries.groupby("account")["delta"].sum().to_dict()


def test_a_timeline_and_custody_look_through_parcels(forensics):
    timeline = forensics.timeline("Alt")
    assert timeline[["counterparty", "same_owner"]].to_numpy().tolist() == [["Ann", True]]
    chain = forensics.custody("sword")[["from", "to"]].to_numpy().tolist()
    assert chain == [[LOOT, "Sam"], ["Sam", MAIL], [MAIL, "mule"]]
    assert list(forensics.custody("sword", last=1)["to"]) == ["mule"]


def test_the_blast_radius(forensics):
    case = forensics.case(finding=forensics.leads("Ann"))
    assert case.first.ref == "return:m1"
    assert case.summary().to_numpy().tolist() == [["gold", 100, 50, 40, 0, 10, 0]]
    holders = case.holders().set_index("account")
    assert holders["role"].to_dict() == {
        "ann": "made it",
        "mule": "got it for nothing",
        "kid": "got it for nothing",
        "sam": "gave something for it",
    }
    assert holders["evidence"]["sam"].startswith("Gave 1 sword to mule for 40")
    proceeds = case.proceeds()[["account", "spent", "got", "got_asset"]]
    assert proceeds.to_numpy().tolist() == [["mule", 40, 1, "sword"]]


def test_the_gold_got_for_a_duped_sword_is_proceeds_and_not_excess(forensics):
    case = forensics.case("loot:2")
    assert amounts(case.holdings()) == {"mule": 1}
    assert case.proceeds()[["account", "got"]].to_numpy().tolist() == [["sam", 40]]


def test_the_plan_spares_a_seller_and_whoever_the_seller_tipped(forensics):
    case = forensics.case(finding="overdraft")
    plan = case.plan()
    assert deltas(plan) == {"ann": -20, "mule": -30, MAIL: 50}
    assert plan.recovery.to_numpy().tolist() == [["gold", 100, 50, 0.5]]
    assert {*map(tuple, plan.proof[["first", "second"]].to_numpy())} == {("applied", "replayed")}
    harsh = {"ann": -20, "mule": -30, "sam": -25, "kid": -15, MAIL: 90}
    assert deltas(case.plan(spare_traders=False)) == harsh


def test_a_maker_repays_what_they_spent_and_an_applied_plan_is_not_proposed_again():
    rows = [*DUPE, pay("loot:3", LOOT, "ann", 500)]
    plan = game(*rows).forensics.case(finding="overdraft").plan()
    assert deltas(plan)["ann"] == -30
    for ref, legs in plan.entries.groupby("ref"):
        rows.append((ref, None, "m1", legs[["account", "asset", "delta"]].to_numpy().tolist()))
    again = game(*rows).forensics.case(finding="overdraft").plan()
    assert again.entries.empty
    assert again.recovery.equals(plan.recovery)


def emptied_pool():
    return [
        pay("loot:1", LOOT, "ann", 50),
        pay("send:a1", "ann", MAIL, 50),
        pay("claim:b2", MAIL, "thief", 50),
        pay("claim:c3", MAIL, "bob", 50),
    ]


def test_whoever_finds_a_pool_empty_is_not_blamed():
    journal = game(*emptied_pool())
    case = journal.forensics.case(finding="overdraft")
    assert "made it" not in set(case.holders()["role"])
    assert case.plan().entries.empty


def test_an_overdrawn_pool_leaves_the_rest_of_a_case_to_be_planned():
    journal = game(
        *emptied_pool(),
        pay("quest:1", "world/quest", "cat", 30, at=90_000),
        pay("quest:1", "world/quest", "cat", 30, at=99_000),
    )
    case = journal.forensics.case(finding=["overdraft", "repeated-ref"])
    roles = case.holders().set_index("account")["role"].to_dict()
    assert roles == {"cat": "made it", "bob": "got it for nothing"}
    plan = case.plan()
    assert deltas(plan) == {"cat": -30, "world/quest": 30}
    assert plan.recovery.to_numpy().tolist() == [["gold", 80, 30, 30 / 80]]


def test_a_repaid_overdraft_does_not_excuse_another_findings_excess():
    journal = game(
        pay("gift:1", "ann", "bob", 20),
        pay("loot:1", LOOT, "ann", 50),
        ("loot:2", None, None, [(LOOT, "gold", -5), ("cat", "gold", 12)]),
    )
    plan = journal.forensics.case(finding=["overdraft", "unbalanced"]).plan()
    assert plan.recovery[["excess", "recovered"]].to_numpy().tolist() == [[27, 7]]
    assert deltas(plan) == {"cat": -7, "world/compensation": 7}


@pytest.mark.parametrize(
    ("words", "place", "entries", "corrections"),
    [
        ("mail-claim/m676 sum", "journal", [], [["journal", -306]]),
        ("Zoëmund 1 items", "stated balances", [], [["stated balances", -1]]),
        ("quest/103 was applied", "both", [-135, 135], []),
        ("000209 repeats", "both", [-1, 1, -5, 5], []),
        ("kill-70661 sum", None, [], [["journal", 8]]),
    ],
)
def test_where_a_real_fault_is_decides_its_fix(vixen, words, place, entries, corrections):
    [finding] = [each for each in vixen.report.findings if words in each.message]
    case = vixen.case(finding=finding.id)
    plan = case.plan(unproved=True)
    assert (case.place, list(plan.entries["delta"])) == (place, entries)
    assert plan.corrections[["record", "change"]].to_numpy().tolist() == corrections


def test_custody_shows_a_crown_that_only_the_balance_table_has(vixen):
    last = vixen.custody("crown-of-ash").iloc[-1]
    assert (last["kind"], last["to"], last["amount"]) == ("stated only", "Zoëmund", 1)


@pytest.mark.parametrize("paths", [["pithy/faulty/csv"], ["roblox/earlier", "roblox/faulty"]])
def test_a_plan_for_every_real_fault_at_once_overdraws_nobody(paths):
    reducer = DATA / "roblox/reducer.py" if len(paths) > 1 else None
    journal = ledgerlib.load(*(DATA / path for path in paths), reducer=reducer)
    entries = journal.forensics.case(finding=journal.forensics.leads()).plan().entries
    assert (entries.groupby(["ref", "asset"])["delta"].sum() == 0).all()
    taken = entries[~entries["account"].str.startswith("world/") & (entries["delta"] < 0)]
    after = taken.merge(journal.balances(), on=["account", "asset"])
    assert len(after) == len(taken) > 0
    assert (after["balance"] - after["held"] + after["delta"] >= 0).all()


def test_one_wrong_running_balance_takes_nothing_from_its_player():
    rows = [
        (f"loot:{n}", a, d, b)
        for n in (1, 2)
        for a, d, b in ((LOOT, -5, None), ("ann", 5, n * n * 5))
    ]
    journal = pd.DataFrame(rows, columns=["ref", "account", "delta", "balance"]).convert_dtypes()
    stated = pd.DataFrame({"account": ["ann"], "asset": ["units"], "balance": [10]})
    plan = ledgerlib.load(journal, stated).forensics.case(finding="broken-chain").plan()
    assert plan.corrections[["record", "column", "change"]].to_numpy().tolist() == [
        ["journal", "balance", -10]
    ]


def test_a_saved_plan_holds_no_formula_and_keeps_an_edited_copy(tmp_path):
    plan = game(pay("bad:1", LOOT, "=cmd()", 5)).forensics.case("bad:1").plan()
    entries, _ = plan.save(tmp_path)
    with entries.open() as file:
        rows = [(row["account"], row["delta"]) for row in csv.DictReader(file)]
    assert rows == [("'=cmd()", "-5"), (LOOT, "5")]
    plan.save(tmp_path)
    entries.write_text("reviewed")
    with pytest.raises(InputError, match="exists"):
        plan.save(tmp_path)
    assert entries.read_text() == "reviewed"


@pytest.fixture(scope="module")
def small_game():
    return healthy(5, days=20, players=60)


@pytest.mark.parametrize("incident", INCIDENTS)
def test_a_simulated_incident_is_found_and_its_maker_named(small_game, incident):
    incident(played := deepcopy(small_game))
    counts = score(played)
    assert counts["ops_right"] >= 0.8 * max(counts["ops"], counts["ops_named"]) > 0
    assert counts["makers_right"] >= 0.8 * counts["makers"]
    assert 0.9 <= counts["traced"] / counts["excess"] <= 1.1


def test_a_wallet_that_springs_back_after_its_last_row_is_counted_once(small_game):
    played = deepcopy(small_game)
    played.now = played.entries[-1][0] + timedelta(1)
    played.random.seed(3)
    springs_back(played)
    counts = score(played)
    assert counts["ops"] > 1
    assert counts["traced"] == counts["excess"]


def test_a_timeline_runs_on_from_the_last_stated_balance(tmp_path):
    rows = ["seq,account,asset,delta,balance", "1,ann,gold,10,10", "2,ann,gem,1,", "3,ann,gold,5,"]
    rows += ["4,ann,gold,5,100", "5,ann,gold,-30,", "6,ann,gem,2,"]
    (tmp_path / "journal.csv").write_text("\n".join(rows))
    config = {"journal": {"one_sided": True, "opening": "zero"}}
    forensics = ledgerlib.load(tmp_path / "journal.csv", config=config).forensics
    assert forensics.timeline("ann")["balance"].tolist() == [10, 1, 15, 100, 70, 3]
    assert forensics.timeline("ann", "gem")["balance"].tolist() == [1, 3]
