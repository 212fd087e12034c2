from random import Random

import pytest

import ledgerlib
from tests.forensics.games import amounts, found, game, pay
from tests.journals import DATA, answers, errors, essence


def play(seed=0, entries=400):
    random = Random(seed)
    return [
        pay(f"loot:{n}", "world/loot", f"p{n % 20}", random.randint(1, 60), at=n * 2000 + n % 7)
        for n in range(entries)
    ]


def twins(*extra, **options):
    return [f.ref for f in found(game(*play(), *extra, **options), "retry-twin")]


def loot(ref, at, amount=17, player="ann"):
    return pay(f"loot:{ref}", "world/loot", player, amount, at=900_000 + at)


@pytest.mark.parametrize("system", ["vixen", "pithy"])
def test_the_real_retries_are_found_and_rank_first(system):
    planted = [f for f in answers(f"{system}/faulty/faults.json") if "retried" in f["fault"]]
    causes = ledgerlib.load(DATA / system / "faulty/csv").verify(only="retry-twin").causes()
    first_two = {cause.finding.ref.split("/")[-1] for cause in causes[:2]}
    assert first_two == {fault.get("op_id") or fault["ref"] for fault in planted}
    assert len(causes) <= 12
    assert errors(ledgerlib.load(DATA / system / "clean/csv").verify()) == []


def test_a_retry_and_every_copy_in_a_storm():
    assert twins(loot("a", 0), loot("b", 2)) == ["loot:b"]
    assert twins(*(loot(f"s{n}", 2 * n) for n in range(20))) == [f"loot:s{n}" for n in range(1, 20)]


@pytest.mark.parametrize("pace", [30, 90])
def test_a_short_burst_of_equal_grants_is_no_habit_and_is_one_cause(pace):
    bursts = [
        loot(f"{player}{n}", 5000 * at + pace * n, player=player)
        for at, player in enumerate(["ann", "bo"])
        for n in range(8)
    ]
    journal = game(*play(), *bursts)
    [(root, others)] = journal.verify(only="retry-twin").causes()
    assert (root.ref, len(others)) == ("loot:ann1", 13)
    assert amounts(journal.forensics.trace(finding=root.id)) == {"ann": 7 * 17, "bo": 7 * 17}


def test_a_burst_of_purchases_and_a_farmers_short_session_are_quiet():
    assert (
        twins(*(pay(f"buy:{n}", "p1", "world/shop", 2, at=900_000 + 30 * n) for n in range(8)))
        == []
    )
    sessions = [loot(f"f{n}", 30 * n + 9000 * (n >= 100)) for n in range(106)]
    assert twins(*sessions) == []


@pytest.mark.parametrize("pace", [3, 10, 30, 100])
def test_farming_is_quiet(pace):
    assert twins(*(loot(f"f{n}", pace * n) for n in range(200))) == []


def test_a_kind_that_everyone_repeats_is_quiet():
    spins = [
        pay(f"spin:{n}-{k}", "world/spin", f"p{n}", 5, at=900_000 + n * 5000 + 2 * k)
        for n in range(12)
        for k in range(3)
    ]
    assert twins(*spins) == []


def test_a_bug_that_retries_everyone_now_and_then_is_no_habit():
    entries = play()
    copies = [(f"{ref}-again", at + 2, None, legs) for ref, at, _, legs in entries[::25]]
    journal = game(*sorted(entries + copies, key=lambda entry: entry[1]))
    assert {f.ref for f in found(journal, "retry-twin")} == {ref for ref, *_ in copies}


def test_every_leg_must_repeat_under_a_fresh_ref_within_the_window():
    tips = [pay(f"tip:{to}", "p1", to, 3, at=900_000 + n) for n, to in enumerate(["p2", "p3"])]
    assert twins(*tips) == []
    assert twins(loot("a", 0), loot("a", 2)) == []
    assert twins(loot("a", 0), loot("b", 2), config={"checks": {"twin_seconds": 1}}) == []


def test_claiming_two_like_parcels_is_no_twin():
    sent = [pay(f"send:m{n}", f"p{n}", "world/mail", 9, at=850_000 + n * 900) for n in (1, 2)]
    claimed = [pay(f"claim:m{n}", "world/mail", "ann", 9, at=900_000 + n) for n in (1, 2)]
    assert twins(*sent, *claimed) == []


def test_dates_alone_show_no_twins():
    rows = [pay(f"loot:{n}", "world/loot", "ann", 5, at=n // 2 * 86400 - 1) for n in range(4)]
    assert found(game(*rows), "retry-twin") == []


@pytest.mark.parametrize("path", ["vixen/faulty/csv", "pithy/faulty/csv"])
def test_the_screen_changes_nothing(path, screens_on):
    plain = found(ledgerlib.load(DATA / path), "retry-twin")
    screens_on(5000)
    screened = found(ledgerlib.load(DATA / path), "retry-twin")
    assert essence(screened) == essence(plain)
    assert [f.message for f in screened] == [f.message for f in plain]
