"""`over-refund` and `negative-amount`."""

from random import Random

import pytest

import ledgerlib
from tests.forensics.games import amounts, found, game, pay
from tests.journals import written

BOUGHT = [pay("round:1", "world/round", "kit", 800), pay("buy:1", "kit", "world/shop", 650)]


def back(ref, amount, giver="world/shop", taker="kit", names="buy:1"):
    return pay(ref, giver, taker, amount, related_ref=names)


def over(*payments):
    return [(f.ref, f.facts["excess"]) for f in found(game(*BOUGHT, *payments), "over-refund")]


def test_a_purchase_refunded_twice_or_for_more_than_its_price():
    assert over(back("undo:1", 650), back("undo:2", 650)) == [("undo:2", 650)]
    assert over(back("Refund:1", 700)) == [("Refund:1", 50)]
    journal = game(*BOUGHT, back("refund:1", 400), back("refund:2", 400))
    assert amounts(journal.forensics.trace(finding="over-refund")) == {"kit": 150}


def test_a_grant_charged_back_twice_is_a_loss():
    twice = [back(f"chargeback:{n}", 800, "kit", "world/round", "round:1") for n in (1, 2)]
    assert over(*twice) == [("chargeback:2", -800)]


def test_a_gift_refunded_twice_names_who_gained():
    refunds = [back(f"refund:{n}", 9, "bo", "kit", "gift:1") for n in (1, 2)]
    [finding] = found(game(*BOUGHT, pay("gift:1", "kit", "bo", 9), *refunds), "over-refund")
    assert (finding.ref, finding.account, finding.found) == ("refund:2", "kit", 18)


def test_what_is_no_over_refund():
    assert over(back("win:1", 2000)) == []
    assert over(pay("refund:1", "world/shop", "kit", 900, "gems", related_ref="buy:1")) == []
    assert over(back("refund:1", 900, giver="world/mail")) == []
    undone = back("reversal:1", 650, "kit", "world/shop", "refund:1")
    assert over(back("refund:1", 650), undone, back("refund:2", 650)) == []
    charged_again = back("refund-reversal:1", 650, "kit", "world/shop")
    assert over(back("refund:1", 650), charged_again, back("refund:2", 650)) == []


@pytest.mark.parametrize("seed", range(4))
def test_the_excess_of_partial_refunds_is_their_sum_less_the_price(seed):
    random = Random(seed)
    parts = [random.randint(1, 300) for _ in range(random.randint(2, 8))]
    excesses = over(*(back(f"refund:{n}", part) for n, part in enumerate(parts)))
    assert sum(excess for _, excess in excesses) == max(0, sum(parts) - 650)


def test_a_payment_below_zero_is_an_error_and_its_sender_has_the_excess(tmp_path):
    rows = "t1,world/quest,ann,500\nt2,ann,mal,0\nt3,mal,ann,-400\nt4,mal,world/shop,-90\n"
    journal = ledgerlib.load(written(tmp_path, log="ref,from,to,amount\n" + rows))
    findings = found(journal, "negative-amount")
    assert [(f.ref, f.account, f.found) for f in findings] == [
        ("t3", "mal", -400),
        ("t4", "mal", -90),
    ]
    assert not journal.verify().ok
    assert amounts(journal.forensics.trace(finding="negative-amount")) == {"mal": 490}


def test_both_are_skipped_where_they_cannot_apply():
    checks = game(*BOUGHT).verify(only="negative-amount,over-refund").checks
    assert [check.status for check in checks] == ["skipped", "skipped"]
