from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

import ledgerlib
from ledgerlib.core.errors import InputError
from tests.forensics.games import amounts, game, pay
from tests.journals import DATA, answers, command, generate, saved

MAIL, LOOT = "world/mail", "world/loot"
METHODS = ["fifo", "haircut"]


@pytest.mark.parametrize("unit", [1, Decimal("0.01"), 10**25])
def test_three_bad_coins_then_seven_good(unit):
    forensics = game(
        pay("good:0", LOOT, "cat", unit),
        pay("bad:1", LOOT, "ann", 30 * unit),
        pay("good:1", LOOT, "ann", 70 * unit),
        pay("gift:1", "ann", "bob", 20 * unit),
        pay("shop:1", "ann", "world/shop", 50 * unit),
    ).forensics
    assert amounts(forensics.trace("bad:1")) == {"bob": 20 * unit, "world/shop": 10 * unit}
    shares = {"bob": 6 * unit, "world/shop": 15 * unit, "ann": 9 * unit}
    assert amounts(forensics.trace("bad:1", method="haircut")) == shares


def shuffled(seed):
    random, have, moves = Random(seed), Counter(), []
    while len(moves) < 60:
        giver, taker = random.sample([LOOT, LOOT, "world/shop", *"abcd"], 2)
        amount = random.randint(1, 30)
        if giver != taker and (giver == LOOT or have[giver] >= amount) and giver != "world/shop":
            have[giver] -= amount
            have[taker] += amount
            moves.append((giver, taker, amount))
    return moves


def coin_by_coin(moves):
    """FIFO with every coin numbered by the op that minted it, and haircut in exact fractions."""
    coins, mixes = defaultdict(list), defaultdict(Counter)
    for number, (giver, taker, amount) in enumerate(moves):
        paid, part = [number] * amount, {number: Fraction(amount)}
        if giver != LOOT:
            part = {op: n * amount / len(coins[giver]) for op, n in mixes[giver].items()}
            paid, coins[giver] = coins[giver][:amount], coins[giver][amount:]
            mixes[giver].subtract(part)
        coins[taker] += paid
        mixes[taker].update(part)
    return {"fifo": {a: Counter(each) for a, each in coins.items()}, "haircut": mixes}


@pytest.mark.parametrize("seed", range(4))
def test_both_methods_agree_with_a_coin_by_coin_replay(seed):
    moves = shuffled(seed)
    minted = [n for n, move in enumerate(moves) if move[0] == LOOT]
    # Each faucet entry has an account of its own, so that tracing back can tell them apart.
    forensics = game(
        *(
            pay(f"op:{n}", f"world/{n}" if n in minted else a, b, x)
            for n, (a, b, x) in enumerate(moves)
        )
    ).forensics
    for method, truth in coin_by_coin(moves).items():
        for op in minted[:3]:
            traced = amounts(forensics.trace(f"op:{op}", method=method))
            assert sum(traced.values()) == moves[op][2]
            assert all(abs(traced.get(a, 0) - held[op]) < 1 for a, held in truth.items())
        origins = amounts(forensics.origins("a", "gold", method=method))
        assert sum(origins.values()) == sum(truth["a"].values())
        assert all(abs(origins.get(f"world/{op}", 0) - truth["a"][op]) < 1 for op in minted)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(5))
def test_the_total_is_conserved_even_in_a_damaged_journal(seed, method, tmp_path):
    rows, _ = generate(seed, faults=10)
    forensics = ledgerlib.load(saved(tmp_path / "journal.csv", rows)).forensics
    paid = defaultdict(list)
    for row in rows:
        if row["delta"] > 0:
            paid[row["ref"]].append(row)
    once = [ref for ref, legs in paid.items() if len({leg["time"] for leg in legs}) == 1]
    for ref in Random(seed).sample(sorted(once), 3):
        traced = forensics.trace(ref, method=method)
        assert (traced["amount"] > 0).all()
        assert traced["amount"].sum() == sum(row["delta"] for row in paid[ref])


@pytest.mark.parametrize("method", METHODS)
def test_a_strangers_mail_stays_clean(method):
    journal = game(
        pay("bad:1", LOOT, "ann", 50),
        pay("good:1", LOOT, "cat", 50),
        pay("send:m1", "ann", MAIL, 50),
        pay("send:m2", "cat", MAIL, 50),
        pay("claim:m2", MAIL, "dan", 50),
        pay("claim:m1", MAIL, "bob", 50),
    )
    assert amounts(journal.forensics.trace("bad:1", method=method)) == {"bob": 50}
    assert amounts(journal.forensics.origins("dan", "gold", method=method)) == {LOOT: 50}


@pytest.mark.parametrize("method", METHODS)
def test_an_outbid_bidder_gets_their_own_gold_back(method):
    journal = game(
        pay("good:1", LOOT, "ann", 10),
        pay("bad:1", LOOT, "bob", 12),
        pay("bid:lot-1/0", "ann", MAIL, 10),
        pay("bid:lot-1/1", "bob", MAIL, 12),
        pay("bid:lot-1/1", MAIL, "ann", 10),
    )
    traced = amounts(journal.forensics.trace("bad:1", method=method))
    assert traced == {MAIL: 12}


def test_a_window_counts_no_coin_twice():
    forensics = game(
        pay("loot:1", LOOT, "ann", 5),
        pay("loot:2", LOOT, "bob", 7),
        pay("gift:1", "bob", "cat", 4),
        pay("loot:3", LOOT, "dan", 9),
    ).forensics
    window = {"start": "2026-03-01T00:30", "end": "2026-03-01T02:30"}
    assert amounts(forensics.trace(**window)) == {"bob": 3, "cat": 4}
    assert amounts(forensics.trace(**window, kind="gift")) == {"cat": 4}
    assert amounts(forensics.origins("bob", "gold", at="2026-03-01T01:30")) == {LOOT: 7}


def test_a_real_balance_is_traced_back_whole():
    forensics = ledgerlib.load(DATA / "vixen/clean/csv").forensics
    balances = answers("vixen/expected/balances.csv")
    gold = [b for b in balances if b["asset"] == "currency/gold" and "world" not in b["account"]]
    for row in gold[:4]:
        origins = forensics.origins(row["account"], "gold")
        assert origins["amount"].sum() == int(list(row.values())[-1])
        assert all(each.startswith("world/") for each in origins["account"])
        assert not {"world/escrow", "world/unseen"} & set(origins["account"])


def test_a_ref_is_traced_in_a_journal_that_starts_mid_history():
    journal = ledgerlib.load(DATA / "vixen/clean/csv").slice(start="2026-09-05")
    quests = journal.sql("from postings where kind = 'quest' and delta > 0 order by seq")
    ref = quests["ref"][0]
    paid = quests["delta"][quests["ref"] == ref].sum()
    assert journal.forensics.trace(ref)["amount"].sum() == paid > 0


def test_a_balance_past_64_bits_is_traced_from_amounts_that_fit():
    earned = [pay(f"good:{n}", f"world/{n}", "ann", 2**62) for n in range(3)]
    spent = [pay(f"shop:{n}", "ann", f"world/{n}", 2**62) for n in range(3)]
    journal = game(*earned, pay("bad:1", LOOT, "ann", 5), *spent, pay("gift:1", "ann", "bob", 5))
    assert amounts(journal.forensics.trace("bad:1")) == {"bob": 5}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "one thing"),
        ({"ref": "loot:1", "start": "2026-01-01"}, "one thing"),
        ({"ref": "loot:1", "method": "lifo"}, "fifo"),
        ({"ref": "loot:11"}, "loot:1"),
        ({"finding": "abc"}, "no finding"),
        ({"kind": "lot"}, "loot"),
        ({"start": "2026-03-02", "end": "2026-03-01"}, "ends before"),
    ],
)
def test_bad_questions_are_refused(asked, message):
    with pytest.raises(InputError, match=message):
        game(pay("loot:1", LOOT, "ann", 5)).forensics.trace(**asked)


def test_the_command_traces_only_a_findings_excess():
    source = DATA / "pithy/faulty/csv"
    ref = "payout:table-3:hand-319:yara"
    [finding] = [
        f for f in ledgerlib.load(source).verify(only="repeated-ref").findings if f.ref == ref
    ]
    done = command("trace", source, "--finding", finding.id, "--format", "csv")
    header, *rows = done.stdout.splitlines()
    assert (done.returncode, header) == (0, "account,asset,amount")
    assert sum(int(row.split(",")[-1]) for row in rows) == 1000
