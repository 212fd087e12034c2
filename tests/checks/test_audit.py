"""A plain replay in Python audits the SQL, with the screens off and on."""

import random
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest

import ledgerlib
from ledgerlib.core.arrays import grouped
from tests.journals import FIVE, as_audited, audit, generate, saved

UNITS = [1, 1, Decimal("0.01"), 10**14, 10**24]


def exported(folder, rows, stated, seed):
    """The rows shuffled into three files that overlap."""
    rng = random.Random(seed)
    rows = rng.sample(rows, len(rows))
    third = len(rows) // 3
    for number in range(3):
        saved(folder / f"part-{number}.csv", rows[number * third : (number + 1) * third + 9])
    saved(folder / "balances.csv", stated)
    return folder


@pytest.mark.parametrize("seed", range(30))
def test_the_checks_find_what_a_plain_replay_finds(seed, tmp_path, screens_on):
    rows, stated = generate(seed, faults=seed % 7, unit=UNITS[seed % 5])
    journal = ledgerlib.load(exported(tmp_path, rows, stated, seed))
    plain = journal.verify(only=FIVE)
    assert as_audited(plain.findings) == audit(rows, stated)
    screens_on()
    assert journal.verify(only=FIVE).to_json() == plain.to_json()


@pytest.mark.parametrize("seed", range(9))
def test_screens_change_nothing_where_openings_or_balances_are_unknown(seed, tmp_path, screens_on):
    rows, stated = generate(seed, faults=4)
    rng = random.Random(seed)
    rows = [row | {"balance": ""} if rng.random() < 0.4 else row for row in rows[seed * 5 :]]
    config = {"journal": {"opening": ("zero", "stated", "unknown")[seed % 3]}}
    journal = ledgerlib.load(exported(tmp_path, rows, stated, seed), config=config)
    plain = journal.verify(only=FIVE).to_json()
    screens_on()
    assert journal.verify(only=FIVE).to_json() == plain


@pytest.mark.parametrize("seed", range(12))
def test_a_healthy_journal_with_an_early_balance_table_is_only_skewed(seed, tmp_path, screens_on):
    rows, _ = generate(seed, faults=0)
    # Within a minute of each other, so that any entries may be the ones not yet committed.
    for row in rows:
        row["time"] = f"2026-03-01 10:00:{int(row['ref'][3:]):02}"
    lagging = {row["ref"] for row in rows[-3 - seed :]}
    touched = set()
    for _ in rows:  # a holding that lacks one row lacks all its later ones
        touched.clear()
        for row in rows:
            if row["ref"] in lagging or (row["account"], row["asset"]) in touched:
                lagging.add(row["ref"])
                touched.add((row["account"], row["asset"]))
    last = {(r["account"], r["asset"]): r["balance"] for r in rows if r["ref"] not in lagging}
    stated = [{"account": a, "asset": s, "balance": total} for (a, s), total in last.items()]
    journal = ledgerlib.load(exported(tmp_path, rows, stated, seed))
    report = journal.verify(only=FIVE)
    assert [finding.check for finding in report.findings] == ["export-skew"]
    screens_on()
    assert journal.verify(only=FIVE).to_json() == report.to_json()


@pytest.mark.parametrize("seed", range(24))
def test_screens_change_nothing_in_a_journal_of_noise(seed, tmp_path, screens_on, monkeypatch):
    """Few holdings and small amounts, so that balances often meet, dip and break."""
    rng = random.Random(seed)
    accounts, have, rows = ["ann", "bo", "cy", "world/mail", "world/loot"], Counter(), []
    for seq in range(150):
        row = {"seq": seq, "ref": f"op:{seq // 2 if rng.random() < 0.97 else rng.randrange(9)}"}
        row |= {"time": f"2026-03-01 {seq // 10:02}:00:0{seq // 2 % 5}", "asset": rng.choice("ggo")}
        if seed % 2:
            row |= {"from": rng.choice(accounts), "to": rng.choice(accounts)}
            row["amount"] = rng.randint(1, 3)
            have[row["from"], row["asset"]] -= row["amount"]
            have[row["to"], row["asset"]] += row["amount"]
        else:
            row |= {"account": rng.choice(accounts), "delta": rng.randint(-3, 3)}
            have[row["account"], row["asset"]] += row["delta"] + (rng.random() < 0.03)
            row["balance"] = have[row["account"], row["asset"]] if rng.random() < 0.8 else ""
        rows.append(row)
        if seq <= 149 - seed % 5 * 3:
            stated = [{"account": a, "asset": s, "balance": n} for (a, s), n in have.items()]
    config = {"journal": {"opening": ("zero", "stated", "unknown")[seed % 3]}}
    journal = ledgerlib.load(exported(tmp_path, rows, stated, seed), config=config)
    plain = journal.verify()
    assert plain.findings
    screens_on(20)
    monkeypatch.setattr("ledgerlib.checks.screen.scan.MEMORY_A_ROW", 1 if seed % 4 else 2**60)
    monkeypatch.setattr("ledgerlib.checks.screen.suspects._MOST_JOINED", seed % 3 * 1000)
    assert journal.verify().to_json() == plain.to_json()


def test_hashes_that_differ_only_in_their_low_bits_are_kept_apart():
    order, hashes = grouped(np.array([1 << 40 | 1, 1 << 40, 1 << 40 | 1, 1 << 40], np.uint64))
    assert order.tolist() == [1, 3, 0, 2]
    assert hashes.tolist() == sorted(hashes.tolist())
