"""Cases on exploits, on a game's own rules and on findings that an archive remembers."""

import pandas as pd
import pytest

import ledgerlib
from tests.forensics.games import game, pay
from tests.forensics.incidents import healthy, retry_storm

LOOT, SHOP = "world/loot", "world/shop"


def told(case):
    """The excess, who is short, and what the plan gives each account."""
    short = dict(case.losses()[["account", "short"]].to_numpy())
    deltas = case.plan().entries.groupby("account")["delta"].sum().to_dict()
    return case.summary()["excess"].sum(), short, deltas


@pytest.mark.parametrize(
    ("giver", "taker", "expected"),
    [
        ("ann", "bob", (30, {"bob": 30}, {"ann": -30, "bob": 30})),
        ("ann", SHOP, (30, {}, {"ann": -30, SHOP: 30})),
        (LOOT, "bob", (0, {"bob": 30}, {LOOT: -30, "bob": 30})),
    ],
)
def test_a_negative_payment_is_told_by_who_gained(giver, taker, expected):
    rows = [("a", LOOT, "ann", 100), ("b", LOOT, "bob", 100), ("c", giver, taker, -30)]
    columns = ["ref", "from", "to", "amount"]
    config = {"columns": dict(zip(columns, columns, strict=True))}
    journal = ledgerlib.load(pd.DataFrame(rows, columns=columns), config=config)
    case = journal.forensics.case(finding="negative-amount")
    assert told(case) == expected
    assert ("no value was created" in " ".join(case.explain())) == (giver + taker == "annbob")


def test_only_what_passes_the_price_is_an_over_refunds_excess():
    bought = pay("loot:1", LOOT, "ann", 100), pay("buy:1", "ann", SHOP, 40)
    refunds = [pay(f"refund:{n}", SHOP, "ann", 30, related_ref="buy:1") for n in range(3)]
    case = game(*bought, *refunds).forensics.case(finding="over-refund")
    assert told(case) == (50, {}, {"ann": -50, SHOP: 50})


def test_a_rule_is_followed_as_far_as_it_says_and_charges_nobody_twice():
    select = "select account, asset, {} from postings where class = 'holder' group by all"
    extra = {
        "vague": "count(*) as claims",
        "exact": "array_agg(ref) as refs, sum(delta) - 10 as excess",
        "rowless": "sum(delta) as excess",
    }
    rules = [{"name": name, "sql": select.format(columns)} for name, columns in extra.items()]
    twice = [pay("daily:1", LOOT, "ann", 10, at=at) for at in (0, 9000)]
    forensics = game(*twice, config={"rules": rules}).forensics
    for asked in "exact", ["exact", "repeated-ref"]:
        assert told(forensics.case(finding=asked)) == (10, {}, {"ann": -10, LOOT: 10})
    for asked in "vague", "rowless":
        case = forensics.case(finding=asked)
        assert told(case) == (0, {}, {})
        assert "No value was created" not in " ".join(case.explain())
    assert "20 gold" in forensics.case(finding="rowless").explain()[0]


def test_an_exploit_of_many_warnings_is_followed_whole_on_later_nights_too(tmp_path):
    retry_storm(played := healthy(5, days=20, players=60))
    rows = played.journal().sql("select seq, time, ref, kind, account, asset, delta from postings")
    ledgerlib.nightly(rows[:-1000], archive=tmp_path)
    ledgerlib.nightly(rows[-1000:], archive=tmp_path)
    for journal in ledgerlib.load(rows), ledgerlib.load(tmp_path):
        case = journal.forensics.case(finding=journal.forensics.leads(*played.makers))
        assert case.summary()["excess"].sum() == pytest.approx(sum(played.bad.values()), rel=0.1)
        assert case.plan().entries.empty


def test_nobody_is_charged_for_a_fault_of_set_up():
    """Here the ref names the quest, and not one payment."""
    rewards = [pay(f"quest:{n % 40}", LOOT, f"p{n}", 10, at=n * 999) for n in range(120)]
    forensics = game(*rewards).forensics
    assert len(forensics.leads()) == 1
    assert told(forensics.case(finding="repeated-ref")) == (0, {}, {})
