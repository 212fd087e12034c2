from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest

import ledgerlib
from ledgerlib import InputError, Ledger
from tests.journals import DATA, written

STORY = """
    1 loot:1 world/loot gold -101, ann gold 101
    2 buy:1 ann gold -80, world/shop gold 80, ann sword 1, world/shop sword -1
    3 loot:2 world/loot gold -40, bob gold 40
    4 trade:1 ann sword -1, bob sword 1, bob gold -15, ann gold 15
"""


def closing(outcome):
    return dict(outcome.holders[["holder", "what_if"]].values)


def test_one_refusal_brings_another(ledger_of):
    outcome = ledger_of(STORY).economy.what_if({"loot": 0.5})
    assert closing(outcome) == {"ann": 50, "bob": 20}
    assert outcome.supply["actual"].tolist() == [101, 21, 61, 61]
    assert outcome.supply["what_if"].tolist() == [50, 50, 70, 70]
    assert outcome.refusals.values[:, 1:].tolist() == [
        ["ann", "buy", "buy:1", "gold", 80, 50, "sword"],
        ["ann", "trade", "trade:1", "sword", 1, 0, "sword"],
    ]


def test_a_change_is_in_force_only_in_its_period(ledger_of):
    outcome = ledger_of(STORY).economy.what_if({"loot": 2}, {"trade": "20%"}, start="2026-03-03")
    assert closing(outcome) == {"ann": 33, "bob": 65}


def test_a_party_shares_the_change_to_the_unit(ledger_of):
    journal = ledger_of("1 loot:1 world/loot gold -1.00, a gold 0.33, b gold 0.33, c gold 0.34")
    assert set(closing(journal.economy.what_if({"loot": 0})).values()) == {0}
    assert sum(closing(journal.economy.what_if({"loot": 0.5})).values()) == Decimal("0.5")


def test_a_refused_hold_is_never_captured():
    ledger = Ledger()
    ledger.credit("ann", "chips", 100, "bonus:1")
    ledger.hold("ann", "chips", 40, "bet:1")
    ledger.hold("ann", "chips", 40, "bet:2")
    ledger.capture("bet:2", 30)
    ledger.capture("bet:1", 10)
    outcome = ledger.journal().economy.what_if({"bonus": 0.5})
    assert outcome.refusals["ref"].tolist() == ["bet:2", "bet:2:resolve"]
    assert closing(outcome) == {"ann": 40}


@pytest.mark.parametrize("export", ["vixen/faulty/csv", "pithy/faulty/csv", "roblox/faulty"])
def test_no_change_is_history_even_where_history_is_broken(export):
    reducer = DATA / "roblox/reducer.py" if "roblox" in export else None
    economy = ledgerlib.load(DATA / export, reducer=reducer).economy
    faucet = economy.ranking()["activity"][0]
    outcome = economy.what_if({faucet: 1})
    assert outcome.refusals.empty
    assert not outcome.holders["difference"].any()
    assert outcome.supply["what_if"].iloc[-1] == economy.supply()["closing"].iloc[-1]
    assert economy.what_if({faucet: 2}).refusals.query("kind != @faucet").empty


def replayed(entries, scale, tax):
    """Every entry of a simulation in turn, with nothing screened."""
    balances, refused = Counter(), []
    for ref, legs, kind, _, _, _, _, related, _ in entries:
        after = Counter()
        for account, asset, delta in legs:
            if account == "world/mail" or not account.startswith("world/"):
                gold = asset == "gold"
                after[account, asset] += int(delta * scale.get(kind, 1)) if gold else delta
                after[account, asset] -= int(max(delta, 0) * tax.get(kind, 0)) * gold
        if related in refused or any(balances[key] + d < 0 for key, d in after.items()):
            refused.append(ref)
        else:
            balances.update(after)
    return balances, refused


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_plain_replay(seed):
    game = ledgerlib.simulate(seed, days=30, players=40, incident=False)
    scale = {"bounty": Fraction(seed, 4), "repair": Fraction(3, 2), "dice": Fraction(2)}
    balances, refused = replayed(game.ledger.entries, scale, {"trade": Fraction(1, 10)})
    rates = {kind: float(factor) for kind, factor in scale.items()}
    outcome = game.journal().economy.what_if(rates, {"trade": 0.1})
    assert len(refused) > 20
    assert outcome.refusals["ref"].tolist() == refused
    for asset, supply in outcome.assets[["asset", "what_if"]].values:
        assert supply == sum(amount for (_, x), amount in balances.items() if x == asset)
    for _, characters in game.players.groupby("owner"):
        gold = sum(balances[account, "gold"] for account in characters["account"])
        assert closing(outcome).get(", ".join(sorted(characters["name"])), gold) == gold


def test_nobody_is_called_short_when_openings_are_unknown(ledger_of):
    journal = ledger_of(STORY, {"journal": {"opening": "unknown"}})
    assert journal.economy.what_if({"loot": 0}).refusals.empty


@pytest.mark.parametrize(
    ("scale", "tax", "message"),
    [
        ({"lot": 1}, {}, "Did you mean 'loot'"),
        ({"loot": -1}, {}, "from 0 to 1,000,000"),
        ({"loot": "half"}, {}, "0.5, or 50%"),
        ({"loot": float("nan")}, {}, "0.5, or 50%"),
        ({"trade": 2}, {}, "no faucet or sink"),
        ({}, {"trade": 5}, "from 0 to 1:"),
        ({}, {"buy": 0.1}, "pays no holder"),
    ],
)
def test_bad_rules_are_named(ledger_of, scale, tax, message):
    with pytest.raises(InputError, match=message):
        ledger_of(STORY).economy.what_if(scale, tax)


def test_a_refusal_gives_the_balance_and_not_the_overdraft_that_history_allows(ledger_of):
    journal = ledger_of("""
        1 loot:1 world/loot gold -10, ann gold 10
        2 fine:1 ann gold -30, world/fine gold 30
    """)
    refusals = journal.economy.what_if({"loot": 0.5}).refusals
    assert refusals[["needed", "had"]].values.tolist() == [[30, 5]]


def test_kinds_are_those_of_the_flows(ledger_of):
    journal = ledger_of("""
        1 a world/loot gold -100, ann gold 100
        2 b ann gold -80, world/shop gold 80
    """)
    assert journal.economy.what_if({"world/loot": 0.5}).kinds.values.tolist() == [
        ["world/shop", -80, 0, 80],
        ["world/loot", 100, 50, -50],
    ]


def test_a_refusal_has_the_kind_of_the_leg_that_ran_short(tmp_path):
    rows = "ref,account,delta,kind\na,ann,10,quest\nb,ann,-9,gift_sent\nb,bo,9,gift_received\n"
    journal = ledgerlib.load(written(tmp_path, log=rows), config={"journal": {"one_sided": True}})
    assert list(journal.economy.what_if({"quest": 0.5}).unaffordable["kind"]) == ["gift_sent"]
