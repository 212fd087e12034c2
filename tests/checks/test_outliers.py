from decimal import Decimal
from random import Random

import pytest

import ledgerlib
from ledgerlib.checks import outliers
from ledgerlib.core.sql import Raw
from tests.forensics.games import amounts, found, game, pay
from tests.journals import DATA, essence, written

DAY = 86400


def days(change=lambda day, amount: amount, count=20, spacing=DAY):
    random = Random(3)
    return [
        pay(f"quest:{day}-{n}", "world/quest", f"p{n}", change(day, random.randint(20, 80)),
            at=day * spacing + n * spacing // 40)
        for day in range(count)
        for n in range(12)
    ]  # fmt: skip


def with_extra(*extra, **options):
    return game(*sorted([*days(**options), *extra], key=lambda entry: entry[1]))


@pytest.mark.parametrize("spacing", [DAY, 600])
@pytest.mark.parametrize("day", [0, 11])
def test_one_absurd_entry_early_or_late_in_a_long_or_short_journal(day, spacing):
    absurd = pay("quest:x", "world/quest", "ann", 2**31, at=day * spacing + 200)
    [finding] = found(with_extra(absurd, spacing=spacing), "outlier")
    assert (finding.ref, finding.account, finding.found) == ("quest:x", "ann", 2**31)


def test_a_faucet_that_stays_broken_is_one_finding_with_its_first_bad_op():
    [finding] = found(game(*days(lambda day, n: n * 40 if day >= 7 else n)), "outlier")
    assert (finding.ref, finding.facts["ops"]) == ("quest:7-0", 13 * 12)


def test_a_player_who_takes_ordinary_amounts_far_too_often():
    spree = [
        pay(f"quest:x{n}", "world/quest", "ann", 30 + n, at=9 * DAY + n * 300) for n in range(40)
    ]
    journal = with_extra(*spree)
    [finding] = found(journal, "outlier")
    assert (finding.account, finding.found) == ("ann", sum(range(30, 70)))
    traced = amounts(journal.forensics.trace(finding=finding.id))
    assert traced == {"ann": finding.found - finding.expected}


def test_a_day_when_everyone_takes_more_blames_nobody():
    more = [pay(f"quest:x{n}", "world/quest", f"q{n}", 250, at=9 * DAY + n * 60) for n in range(30)]
    journal = with_extra(*more)
    [finding] = found(journal, "outlier")
    assert (finding.account, finding.facts["level"]) == (None, "total")
    assert journal.forensics.case(finding=finding.id).plan().entries.empty


def test_a_launch_steady_growth_and_large_gifts_are_quiet():
    crowd = [
        pay(f"quest:x{n}", "world/quest", f"q{n}", 50, at=9 * DAY + n * 60) for n in range(300)
    ]
    assert found(with_extra(*crowd), "outlier") == []
    assert found(game(*days(lambda day, n: int(n * 1.15**day))), "outlier") == []
    gifts = [pay(f"gift:{n}", "p1", "p2", 1 if n < 59 else 900, at=n * 28000) for n in range(60)]
    assert found(with_extra(*gifts), "outlier") == []


def test_fractions_stay_exact():
    absurd = pay("quest:x", "world/quest", "ann", Decimal("9000.01"), at=9 * DAY)
    journal = with_extra(absurd, change=lambda day, n: Decimal("0.25"))
    [finding] = found(journal, "outlier")
    assert amounts(journal.forensics.trace(finding=finding.id)) == {"ann": Decimal("8999.76")}


def test_too_little_history_is_skipped():
    [check] = game(*days(count=2)).verify(only="outlier").checks
    assert check.status == "skipped"


@pytest.mark.parametrize("path", ["vixen/clean/csv", "pithy/clean/csv", "sample/journal"])
def test_healthy_exports_are_quiet(path):
    [check] = ledgerlib.load(DATA / path).verify(only="outlier").checks
    assert check.status == "passed"


def test_the_screen_changes_nothing(screens_on):
    spree = [pay(f"quest:x{n}", "world/quest", "ann", 50, at=9 * DAY + n * 300) for n in range(40)]
    plain = found(with_extra(*spree), "outlier")
    screens_on(500)
    assert essence(found(with_extra(*spree), "outlier")) == essence(plain) != []


def test_a_faucet_of_amounts_near_the_limit_of_64_bits_is_judged(tmp_path):
    lines = (
        f"drop:{n},2026-09-{1 + n // 10:02} 0{n % 10}:00,world/x,p{n},{10**18}\n" for n in range(80)
    )
    folder = written(tmp_path, log="ref,time,from,to,amount\n" + "".join(lines))
    assert ledgerlib.load(folder).verify(require="outlier").findings == []


def dailies(*cheats, first_day=12):
    """Each cheat is a player and their claims a day, for three days, hours apart."""
    claims = [
        pay(f"daily:{day}-{n}", "world/daily", f"p{n}", 100 + day % 7 * 20, at=day * DAY + n * 60)
        for day in range(20)
        for n in range(15)
    ]
    return claims + [
        pay(f"daily:{day}-{who}-{n}", "world/daily", who, 100, at=day * DAY + n * 7200)
        for who, times in cheats
        for day in range(first_day, first_day + 3)
        for n in range(1, times)
    ]


def test_a_reward_claimed_more_often_than_anyone_claims_it_is_one_cause():
    journal = with_extra(*dailies(("p1", 3), ("p2", 6), ("p3", 2)))
    [(root, others)] = journal.verify(only="outlier").causes()
    assert {each.account for each in (root, *others)} == {"p1", "p2"}
    assert amounts(journal.forensics.trace(finding=root.id)) == {"p1": 600, "p2": 1500}


def test_exploits_of_one_kind_weeks_apart_are_two_causes():
    absurd = [pay(f"quest:x{n}", "world/quest", "ann", 10**6, at=n * DAY) for n in (7, 17)]
    assert len(with_extra(*absurd).verify(only="outlier").causes()) == 2


def test_a_new_kind_is_reported_only_if_it_mints_much_of_the_supply():
    def grant(amount):
        return found(with_extra(pay("gm:1", "world/gm", "ann", amount, at=15 * DAY)), "outlier")

    [finding] = grant(5000)
    assert (finding.ref, finding.facts["level"], finding.size) == ("gm:1", "new", 5000)
    assert grant(700) == []


def test_a_sink_that_pays_more_than_a_refund_could():
    def repairs(paid):
        charged = [
            pay(f"repair:{n}", f"p{n % 12}", "world/repair", 10 + n % 5, at=DAY + n * 20000)
            for n in range(60)
        ]
        odd = pay("repair:x", "world/repair", "ann", paid, at=17 * DAY)
        return found(with_extra(*charged, odd), "outlier")

    assert [(f.ref, f.facts["level"], f.size) for f in repairs(90)] == [("repair:x", "sink", 90)]
    assert repairs(14) == []


def test_a_price_that_recurs_across_players_is_reported_once_at_most():
    def packs(amount, buyers):
        bought = [
            pay(f"quest:x{n}", "world/quest", buyer, amount, at=(6 + 4 * n) * DAY)
            for n, buyer in enumerate(buyers)
        ]
        return [finding.ref for finding in found(with_extra(*bought), "outlier")]

    assert packs(2000, "abca") == ["quest:x0"]
    assert len(packs(2000, "aaaa")) == len(packs(10**6, "abca")) == 4


def test_only_what_the_world_paid_net_is_judged():
    gift = pay("quest:gift", "p1", "ann", 10**6, at=9 * DAY)
    through = [
        pay("quest:swap", "p1", "world/quest", 10**6, at=11 * DAY),
        pay("quest:swap", "world/quest", "ann", 10**6 + 5, at=11 * DAY),
    ]
    assert found(with_extra(gift, *through), "outlier") == []


@pytest.mark.parametrize("seed", range(3))
def test_later_days_change_no_verdict_and_summaries_add_up_day_by_day(seed):
    random = Random(seed)
    absurd = [
        pay(f"quest:x{day}", "world/quest", "ann", random.randint(10**4, 10**6), at=day * DAY)
        for day in (random.randint(6, 8), random.randint(14, 19))
    ]
    whole, early = with_extra(*absurd), with_extra(absurd[0], count=10)
    [first] = found(early, "outlier")
    assert essence(found(whole, "outlier")[:1]) == essence([first])
    assert first.facts["last_seq"] == first.seq
    summed = [set(each.db.rows(outliers.summaries(Raw("movements")))) for each in (early, whole)]
    assert summed[0] < summed[1]
