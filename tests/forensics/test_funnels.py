from decimal import Decimal
from random import Random

import pytest

import ledgerlib
from ledgerlib import charts
from tests.forensics.games import game, pay
from tests.journals import DATA

BOTS = [f"bot{n}" for n in range(6)]


def earned(players, amount=100):
    return [pay(f"quest:{player}", "world/quest", player, amount) for player in players]


def gifts(givers, taker, amount=90):
    return [pay(f"gift:{giver}-{taker}", giver, taker, amount) for giver in givers]


def roles(*payments):
    found = game(*payments).forensics.funnels("gold")
    return dict(zip(found["account"], found["role"], strict=True))


def test_a_ring_through_two_mules_leaves_out_the_sellers_customers():
    customers = [pay(f"gift:sold{n}", "seller", f"c{n}", 20) for n in range(20)]
    passed_on = [*gifts(["mule1"], "mule2", 540), *gifts(["mule2"], "seller", 500)]
    journal = game(*earned(BOTS), *gifts(BOTS, "mule1"), *passed_on, *customers)
    found = journal.forensics.funnels("gold")
    assert found[["ring", "account", "role", "amount"]].values.tolist() == [
        [1, "seller", "collector", 500],
        [1, "mule1", "relay", 540],
        [1, "mule2", "relay", 500],
        *([1, bot, "feeder", 90] for bot in BOTS),
    ]
    assert found["evidence"][3].startswith("Sent 90 (90% of its income) to 1 account in 1 transfer")
    assert "seller, 500" in charts.ring(found).to_json()


def test_gifts_by_mail_and_fractions():
    mail = [
        each
        for n, bot in enumerate(BOTS)
        for each in (
            pay(f"send:m{n}", bot, "world/mail", Decimal("90.5") + n),
            pay(f"claim:m{n}", "world/mail", "main", Decimal("90.5") + n),
        )
    ]
    found = game(*earned(BOTS), *mail).forensics.funnels()
    assert found[["account", "amount"]].values.tolist()[0] == ["main", Decimal(558)]


def test_what_is_no_ring():
    assert roles(*earned(BOTS), *gifts(BOTS, "main", 50)) == {}  # half is not most
    assert roles(*earned(BOTS), *gifts(BOTS[:4], "main")) == {}
    repaid = [pay(f"gift:back-{bot}", "main", bot, 85) for bot in BOTS]
    assert roles(*earned(BOTS), *gifts(BOTS, "main"), *repaid) == {}
    goods = [pay(f"gift:{bot}-main", "main", bot, 1, "sword") for bot in BOTS]
    assert roles(*earned(BOTS), *gifts(BOTS, "main"), *goods) == {}
    members = [f"m{n}" for n in range(40)]
    dues = [*earned(members), *gifts(members, "guild", 20)]
    assert roles(*earned(BOTS), *gifts(BOTS, "guild"), *dues) == {}


@pytest.mark.parametrize("seed", range(3))
def test_two_rings_among_random_gifts(seed):
    random, crowd = Random(seed), [f"p{n}" for n in range(60)]
    play = [pay(f"tip:{n}", *random.sample(crowd, 2), random.randint(1, 200)) for n in range(150)]
    alts = [f"alt{n}" for n in range(30)]
    rings = [*earned(BOTS + alts), *gifts(BOTS, "one"), *gifts(alts, "other")]
    found = game(*earned(crowd, 1000), *play, *rings).forensics.funnels("gold")
    assert found.groupby("ring")["account"].agg(set).tolist() == [{*alts, "other"}, {*BOTS, "one"}]
    assert "10 others" in charts.ring(found).to_json()


@pytest.mark.parametrize("path", ["vixen/clean/csv", "pithy/clean/csv", "sample/journal"])
def test_healthy_exports_have_no_ring_and_no_loop(path):
    forensics = ledgerlib.load(DATA / path).forensics
    assert forensics.funnels().empty
    assert charts.ring(forensics.funnels()) is None
    assert forensics.loops().empty
