from random import Random

import pytest

import ledgerlib
from ledgerlib.core.errors import InputError
from tests.forensics.games import found, game, pay
from tests.journals import DATA, errors, essence

MAIL = "world/mail"
FUNDS = [pay(f"grant:{name}", "world/grant", name, 100_000) for name in ("ann", "bob")]


def twice(send, first, second, related_ref=None, **options):
    """A parcel released twice, while a stranger's keeps the pool above zero."""
    return game(
        *FUNDS,
        pay("send:big9", "bob", MAIL, 5000),
        pay(send, "ann", MAIL, 100),
        pay(first, MAIL, "bob", 100, related_ref=related_ref),
        pay(second, MAIL, "ann", 100, related_ref=related_ref),
        **options,
    )


@pytest.mark.parametrize(
    ("refs", "pattern"),
    [
        (("send:m150", "claim:m150", "refund:m150"), None),
        (("list:lot-159", "settle:lot-159/0", "refund:lot-159/1"), None),
        (("send:1", "claim:2", "refund:3", "send:1"), None),
        (("send:7#abc", "claim:8#abc", "refund:9#abc"), r"#(\w+)"),
    ],
)
def test_a_parcel_released_twice(refs, pattern):
    [finding] = errors(twice(*refs, config={"checks": {"parcel_pattern": pattern}}).verify())
    assert (finding.check, finding.ref, finding.account) == ("overdraft", refs[2], MAIL)
    assert (finding.expected, finding.found) == (100, 200)
    assert "paid ann" in finding.message


def test_a_prompt_double_refund_is_one_cause():
    journal = game(
        *FUNDS,
        pay("send:m1", "ann", MAIL, 100),
        pay("refund:m1/a", MAIL, "ann", 100, at=50_000),
        pay("refund:m1/b", MAIL, "ann", 100, at=50_001),
    )
    [(root, consequences)] = journal.verify().causes()
    assert root.ref == "refund:m1/b"
    assert sorted(each.check for each in consequences) == ["overdraft", "retry-twin"]


def test_an_old_parcel_is_stuck():
    rows = *FUNDS, pay("send:m1", "ann", MAIL, 7), pay("loot:1", "world/loot", "ann", 1, at=9e5)
    [finding] = found(game(*rows), "stuck")
    assert (finding.ref, finding.found) == ("send:m1", 7)
    assert found(game(*rows, config={"checks": {"parcel_days": 30}}), "stuck") == []


@pytest.mark.parametrize("seed", range(4))
def test_counters_that_only_look_like_shared_ids_raise_nothing(seed):
    random = Random(seed)
    sizes = [random.choice([10, 10, 10, 25, 70]) for _ in range(30)]
    sent = [pay(f"send:{n}", "ann", MAIL, size) for n, size in enumerate(sizes)]
    random.shuffle(sizes)
    claimed = [pay(f"claim:{n}", MAIL, "bob", size) for n, size in enumerate(sizes)]
    report = game(*FUNDS, *sent, *claimed).verify(only="overdraft,stuck")
    assert report.findings == []
    assert "one pool" in report.notes[-1]


def test_the_real_exports_pair_except_for_bridged_mail():
    clean = ledgerlib.load(DATA / "vixen/clean/csv").verify(only="overdraft,stuck")
    assert (clean.findings, clean.notes) == ([], [])
    bridged = ledgerlib.load(DATA / "vixen/bridged/csv").verify(only="overdraft,stuck")
    assert [note for note in bridged.notes if "world/mail do not pair" in note]
    assert {f.account for f in bridged.findings if "parcel" in f.facts} == {"world/escrow"}
    assert not [f for f in errors(bridged) if "parcel" in f.facts]


def test_a_journal_that_starts_mid_auction_is_not_overdrawn():
    whole = [pay(f"{kind}:lot-{n}", *ends, 5) for n in range(2, 6)
             for kind, ends in (("bid", ("ann", MAIL)), ("settle", (MAIL, "bob")))]  # fmt: skip
    late = pay("bid:lot-1/1", "bob", MAIL, 12), pay("bid:lot-1/1", MAIL, "ann", 10)
    rows = *whole, *late, pay("settle:lot-1", MAIL, "ann", 12)
    assert found(game(*rows, config={"journal": {"opening": "unknown"}}), "overdraft") == []


def test_a_pattern_that_the_engine_lacks_is_refused():
    with pytest.raises(InputError, match="parcel_pattern"):
        twice("a:1", "b:1", "c:1", config={"checks": {"parcel_pattern": "(?<=:)(.)"}}).verify()


def test_the_screen_changes_nothing(screens_on):
    plain = twice("send:m1", "claim:m1", "refund:m1").verify().findings
    screens_on()
    assert essence(twice("send:m1", "claim:m1", "refund:m1").verify().findings) == essence(plain)


@pytest.mark.parametrize(("parcels", "causes"), [(4, 4), (6, 1)])
def test_a_series_of_dupes_by_one_player_is_one_cause_with_all_their_excess(parcels, causes):
    dupes = [
        pay(f"{kind}:m{n}", giver, taker, 10)
        for n in range(parcels)
        for kind, giver, taker in (
            ("send", "ann", "world/mail"),
            ("claim", "world/mail", "bo"),
            ("cancel", "world/mail", "ann"),
        )
    ]
    journal = game(pay("quest:1", "world/quest", "ann", 10), *dupes)
    found = journal.verify().causes()
    assert (len(found), sum(cause.stake for cause in found)) == (causes, 10 * parcels)
    traced = journal.forensics.trace(finding=[cause.finding for cause in found])
    assert traced["amount"].sum() == 10 * parcels
