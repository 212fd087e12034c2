from datetime import UTC, timedelta
from decimal import Decimal
from itertools import count
from random import Random

import pytest

from tests.forensics.games import START, game

_numbers = count()


def swap(kind, player, **deltas):
    legs = [
        (account, asset, sign * delta)
        for asset, delta in deltas.items()
        for account, sign in ((player, 1), ("world/vendor", -1))
    ]
    return f"{kind}:{next(_numbers)}", None, None, legs


def brew(player, potions, herb=5, sale=25, fee=5):
    return [
        swap("buy", player, gold=-3 * potions * herb, herb=3 * potions),
        swap("craft", player, gold=-fee * potions, herb=-3 * potions, potion=potions),
        swap("sell", player, potion=-potions, gold=sale * potions),
    ]


def brews(player, *batches, **prices):
    return [entry for potions in batches for entry in brew(player, potions, **prices)]


def test_a_loop_that_a_new_price_opens():
    before = brews("ann", 1, 2, 1, sale=15)
    journal = game(*before, *brews("bo", 10, 20, 30), *brews("cy", 70), *brews("di", 1))
    [loop] = journal.forensics.loops("gold").to_dict("records")
    assert loop == {
        "steps": "buy: 15 gold for 3 herb; craft: 5 gold and 3 herb for 1 potion; "
        "sell: 1 potion for 25 gold",
        "profit": 5,
        "first": (START + timedelta(hours=11)).replace(tzinfo=UTC),
        "runs": 130,
        "accounts": ["cy", "bo"],
    }
    assert journal.forensics.loops("gold", end=START + timedelta(hours=9)).empty


def test_prices_that_never_held_together_are_no_loop():
    cheap, dear = brews("ann", 1, 2, 3, herb=5, sale=20), brews("ann", 1, 2, 3, herb=9, sale=30)
    assert game(*cheap, *dear).forensics.loops("gold").empty
    assert game(*dear, *cheap).forensics.loops("gold").empty


def test_a_loop_that_nobody_has_run_and_one_since_closed():
    bought = [swap("buy", "ann", gold=Decimal("-0.1") * n, ore=n) for n in (1, 3, 7)]
    sold = [swap("sell", "bo", gold=Decimal("0.25") * n, ore=-n) for n in (1, 3, 7)]
    mended = [swap("sell", "bo", gold=Decimal("0.05") * n, ore=-n) for n in (1, 3, 7)]
    found = game(*bought, *sold, *mended).forensics.loops("gold")
    assert found[["profit", "runs", "accounts"]].values.tolist() == [[Decimal("0.15"), 0, []]]


def test_a_loop_of_items_is_found_under_either():
    smelted = [swap("smelt", "ann", ore=-2 * n, bar=n) for n in (1, 2, 3)]
    salvaged = [swap("salvage", "ann", ore=3 * n, bar=-n) for n in (1, 2, 3)]
    bought = [swap("buy", "ann", gold=-n, ore=n) for n in (1, 2, 3)]
    forensics = game(*bought, *smelted, *salvaged).forensics
    assert forensics.loops("ore")[["profit", "runs"]].values.tolist() == [[1, 6]]
    assert forensics.loops("gold").empty


@pytest.mark.parametrize("seed", range(3))
def test_prices_that_wander_and_trades_between_players_are_no_fixed_rates(seed):
    random = Random(seed)
    haggled = [
        swap(kind, f"p{random.randrange(30)}", gold=sign * random.randint(4, 9), ore=-sign)
        for _ in range(100)
        for kind, sign in (("buy", -1), ("sell", 1))
    ]
    assert game(*haggled).forensics.loops("gold").empty
    traded = [
        (ref, at, related, [(who.replace("world/", ""), *rest) for who, *rest in legs])
        for ref, at, related, legs in brews("ann", 1, 2, 3)
    ]
    assert game(*traded).forensics.loops("gold").empty
