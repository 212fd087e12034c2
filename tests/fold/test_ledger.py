"""The in-memory ledger. The real systems' verdicts are matched in sources/test_requests.py."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from ledgerlib import Ledger
from ledgerlib.core.errors import InputError
from ledgerlib.fold.verbs import NIL_UUID


def drop(player, amount, asset="gold"):
    return [("world/loot", asset, -amount), (player, asset, amount)]


@pytest.fixture
def ledger():
    ledger = Ledger()
    ledger.credit("alice", "chips", 1000, "signup-bonus:alice")
    return ledger


def test_a_retried_payout_pays_once(ledger):
    verdicts = [ledger.credit("alice", "chips", 120, "payout:hand-3") for _ in range(2)]
    assert [repr(verdict) for verdict in verdicts] == ["applied", "replayed"]
    assert all(verdicts)
    assert ledger.balance("alice", "chips") == 1120


def test_a_bare_ref_swallows_the_payout(ledger):
    ledger.debit("alice", "chips", 50, "hand-3")
    assert repr(ledger.credit("alice", "chips", 120, "hand-3")) == "replayed (spent)"
    assert repr(ledger.debit("bob", "chips", 50, "hand-3")) == "replayed (spent)"
    assert ledger.balance("alice", "chips") == 950


def test_a_hold_cannot_be_captured_twice(ledger):
    ledger.hold("alice", "chips", 100, "bet:hand-9")
    assert (ledger.balance("alice", "chips"), ledger.available("alice", "chips")) == (1000, 900)
    assert ledger.debit("alice", "chips", 901, "shop:1").reason == "insufficient_funds"
    assert ledger.capture("bet:hand-9", 60)
    assert ledger.capture("bet:hand-9").reason == "hold_not_open"
    assert (ledger.balance("alice", "chips"), ledger.available("alice", "chips")) == (940, 940)


def test_a_late_write_is_fenced_off():
    ledger = Ledger()
    assert ledger.intent("ann", "loot", "1", drop("ann", 5), epoch=2)
    assert ledger.intent("ann", "loot", "2", drop("ann", 7), epoch=1).reason == "superseded"
    assert ledger.intent("ann", "loot", "1", drop("ann", 5), epoch=1).verdict == "replayed"
    assert ledger.intent("bob", "loot", "1", drop("bob", 7), epoch=1).verdict == "applied"
    assert ledger.balance("ann", "gold") == 5


def test_a_trade_is_all_or_nothing():
    ledger = Ledger()
    ledger.apply("sword", drop("seller", 1, "sword"))
    ledger.apply("gold", drop("buyer", 499))
    trade = [
        ("seller", "sword", -1),
        ("buyer", "sword", 1),
        ("buyer", "gold", -500),
        ("seller", "gold", 500),
    ]
    before = dict(ledger.balances)
    assert ledger.intent("seller", "trade", "7", trade).reason == "insufficient"
    assert ledger.balances == before
    ledger.apply("one-more", drop("buyer", 1))
    assert ledger.intent("seller", "trade", "7", trade).verdict == "applied"
    assert (ledger.balance("buyer", "sword"), ledger.balance("seller", "gold")) == (1, 500)


def test_an_id_reused_for_other_legs_moves_nothing():
    ledger = Ledger()
    ledger.apply("trade:7", drop("ann", 1))
    assert ledger.apply("trade:7", drop("ann", 1)[::-1]).reason == ""
    assert ledger.apply("trade:7", drop("ann", 2)).reason == "spent"
    assert ledger.apply("trade:7", drop("bob", 1)).reason == "spent"
    assert ledger.balances == {("world/loot", "gold"): -1, ("ann", "gold"): 1}


def test_legs_are_taken_in_order():
    funded = [*drop("ann", 5), ("ann", "gold", -5), ("world/sink", "gold", 5)]
    assert Ledger().apply("a", funded)
    assert Ledger().apply("a", funded[::-1]).reason == "insufficient"


@pytest.mark.parametrize(
    ("player", "kind", "operation", "legs"),
    [
        ("ann", "loot", "1", []),
        ("ann", "", "1", drop("ann", 1)),
        ("ann", "loot", "", drop("ann", 1)),
        (f"{NIL_UUID}/{NIL_UUID}", "loot", "1", drop("ann", 1)),
        ("ann", "loot", "1", drop("", 1)),
        ("ann", "loot", "1", [("world/loot", "gold", -1), ("ann", "gems", 1)]),
    ],
)
def test_a_malformed_intent_is_unbalanced(player, kind, operation, legs):
    assert Ledger().intent(player, kind, operation, legs).reason == "unbalanced"


def test_keys_that_join_to_the_same_text_are_distinct():
    ledger = Ledger()
    ledger.intent("ann", "mail/7", "claim", drop("ann", 1))
    assert ledger.intent("ann", "mail", "7/claim", drop("ann", 1)).verdict == "applied"


@pytest.mark.parametrize("amount", [0, -1, 1.5, Decimal("0.5"), "5", None, True, float("nan")])
def test_pithy_takes_only_whole_positive_amounts(ledger, amount):
    assert ledger.credit("alice", "chips", amount, "signup-bonus:alice").reason == "invalid_amount"


def test_decimals_stay_exact_past_28_digits():
    ledger = Ledger()
    ledger.apply("a", drop("ann", 10**35))
    ledger.apply("b", drop("ann", Decimal("0.01")))
    ledger.apply("c", drop("ann", 1))
    assert ledger.available("ann", "gold") == Decimal(f"{10**35 + 1}.01")


@pytest.mark.parametrize("legs", [drop("ann", 0.1), [("ann", "gold", "5")], [("ann", 5)]])
def test_inexact_or_misshapen_legs_are_bad_input(legs):
    with pytest.raises(InputError, match="int or a Decimal"):
        Ledger().apply("a", legs)


def test_force_carries_in_a_history_that_is_already_wrong():
    ledger = Ledger()
    assert ledger.apply(None, [("ann", "gold", -5)], force=True)
    assert ledger.apply(None, drop("ann", 2))
    assert ledger.balance("ann", "gold") == -3


@pytest.mark.parametrize("seed", range(5))
def test_random_play_conserves_value_and_only_applied_ops_change_anything(seed):
    rng, ledger, seen = random.Random(seed), Ledger(), Counter()
    for _ in range(1500):
        user, other, amount = rng.choice("abc"), rng.choice("abc"), rng.randint(-1, 40)
        ref = f"r{rng.randrange(300)}{rng.choice(['', '', '', ':in', ':resolve', ':reverse'])}"
        verb, *arguments = rng.choice(
            [(verb, user, "gold", amount, ref) for verb in ("credit", "debit", "hold")]
            + [("transfer", user, other, "gold", amount, ref), ("capture", ref, amount)]
            + [("release", ref), ("reverse", ref)]
        )
        before = dict(ledger.balances), dict(ledger.held), len(ledger.entries)
        verdict = getattr(ledger, verb)(*arguments)
        seen[verdict.verdict] += 1
        if verdict.verdict == "applied":
            assert getattr(ledger, verb)(*arguments).verdict != "applied"
        else:
            assert (ledger.balances, ledger.held, len(ledger.entries)) == before
        assert sum(ledger.balances.values()) == 0
        assert 0 <= ledger.available(user, "gold") <= ledger.balance(user, "gold")
    assert min(seen[verdict] for verdict in ("applied", "replayed", "refused")) > 50


def test_the_history_is_a_journal(ledger):
    ledger.debit("alice", "chips", 50, "buyin:hand-3", time="2026-09-10T01:00:00+02:00")
    ledger.debit("alice", "chips", 30, "buyin:hand-4")
    ledger.reverse("buyin:hand-4")
    ledger.hold("alice", "chips", 100, "bet:hand-9")
    ledger.transfer("alice", "bob", "chips", 5, "tip:1")
    ledger.intent("bob", "loot", "1", drop("bob", Decimal("0.5")), epoch=3)
    journal = ledger.journal()
    assert journal.verify().findings == []
    balances = journal.balances().set_index(["account", "asset"])
    assert balances["balance"].to_dict() == ledger.balances
    assert balances["held"]["alice", "chips"] == 100
    flows = journal.flows(by="day").set_index(["period", "kind"])
    assert (flows["sink"]["2026-09-09", "buyin"], flows["faucet"]["undated", "buyin"]) == (50, 0)


def test_the_journal_knows_the_ledgers_world_accounts():
    ledger = Ledger(is_world=lambda account: account == "mint")
    ledger.apply("a", [("mint", "gold", -5), ("ann", "gold", 5)])
    assert list(ledger.journal().flows(by="all")["faucet"]) == [5]


def test_a_ledger_without_history_has_no_journal():
    with pytest.raises(InputError, match="history=False"):
        Ledger(history=False).journal()
