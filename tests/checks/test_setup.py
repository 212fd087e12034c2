"""Faults of set-up, and `[checks] tolerance`."""

import random
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

import ledgerlib
from tests.journals import DATA, FIVE, errors, essence, generate, saved, written

ONE_SIDED = {"journal": {"one_sided": True}}
TOKEN = DATA.parent.parent / "shared/public/token-history"


def wallet_log(size=200, opening=0, unit=1):
    """A healthy one-sided log of eight players."""
    rng, have, rows = random.Random(size), defaultdict(lambda: opening), []
    for seq in range(1, size + 1):
        account = f"p{rng.randrange(8)}"
        delta = rng.randint(1, 9999) * unit
        if delta < have[account] and (opening or rng.random() < 0.5):
            delta = -delta
        have[account] += delta
        time = datetime(2026, 3, 1) + timedelta(minutes=20 * seq)
        row = {"seq": seq, "time": time, "ref": f"op:{seq}", "account": account}
        rows.append(row | {"delta": delta, "balance": have[account]})
    return rows


def verified(folder, rows, config=ONE_SIDED):
    saved(folder / "journal.csv", rows)
    return ledgerlib.load(folder, config=config).verify(only=FIVE)


def causes(report):
    return [finding for finding in errors(report) if not finding.cause]


def without(rows, *columns):
    return [{name: value for name, value in row.items() if name not in columns} for row in rows]


FROM_ZERO = {"journal": {"one_sided": True, "opening": "zero"}}
LATE = wallet_log(opening=10**6)
MISTAKES = {
    "one_sided = true": (wallet_log(), {}),
    'opening = "stated"': (LATE, FROM_ZERO),
    'opening = "unknown"': (without(LATE, "balance"), ONE_SIDED),
    "before the row": (
        [r | {"balance": r["balance"] - r["delta"]} for r in wallet_log()],
        ONE_SIDED,
    ),
    "newest first": ([row | {"seq": 999 - row["seq"]} for row in wallet_log()], ONE_SIDED),
    "gives the order": ([row | {"seq": row["seq"] * 77 % 211} for row in wallet_log()], ONE_SIDED),
    "[columns] ref": ([row | {"ref": f"kind{row['seq'] % 6}"} for row in wallet_log()], ONE_SIDED),
    "[accounts] world": (generate(1, faults=0)[0], {"accounts": {"world": []}}),
    "tolerance = 0.000001": (wallet_log(unit=0.1), ONE_SIDED),
}


@pytest.mark.parametrize(
    ("setting", "screened"),
    [*((each, False) for each in MISTAKES), ("before the row", True), ("newest first", True)],
)
def test_one_cause_names_the_setting(tmp_path, setting, screened, screens_on):
    if screened:
        screens_on()
    report = verified(tmp_path, *MISTAKES[setting])
    [cause] = causes(report)
    assert setting in cause.message
    assert len(errors(report)) > 1
    assert not report.ok


def test_the_advice_on_a_balance_before_its_row_works(tmp_path):
    columns = {name: name for name in ("seq", "account", "delta")}
    columns["balance"] = {"sql": "number(balance) + number(delta)"}
    assert verified(tmp_path, MISTAKES["before the row"][0], ONE_SIDED | {"columns": columns}).ok


def test_a_few_faults_are_no_fault_of_set_up(tmp_path):
    rows = [row for row in wallet_log() if row["seq"] % 20 != 15]
    assert len(found := causes(verified(tmp_path, rows))) >= 8
    assert not any("[" in finding.message for finding in found)


def test_a_flood_is_abridged_and_a_real_gap_stands_apart(tmp_path, monkeypatch):
    monkeypatch.setattr("ledgerlib.checks.setup.MOST_LISTED", 20)
    rows = wallet_log(unit=0.1)
    rows[-1]["balance"] += 3
    report = verified(tmp_path, rows)
    noise, real = causes(report)
    assert (len(errors(report)), real.seq, round(real.size)) == (20, 200, 3)
    assert "Only the largest 20 of" in noise.message


def test_an_acknowledged_flood_fails_again_when_it_grows(tmp_path, monkeypatch):
    monkeypatch.setattr("ledgerlib.checks.setup.MOST_LISTED", 20)
    rows, archive = wallet_log(), tmp_path / "archive"
    export = saved(tmp_path / "1/journal.csv", rows)
    [cause] = causes(ledgerlib.nightly(export, archive=archive))
    ledgerlib.acknowledge(cause.id, "known", archive=archive)
    assert ledgerlib.nightly(export, archive=archive).ok
    more = [
        rows[-1] | {"seq": n, "ref": f"op:{n}", "delta": 1, "account": f"q{n}", "balance": 1}
        for n in range(201, 300)
    ]
    assert not ledgerlib.nightly(saved(tmp_path / "2/journal.csv", more), archive=archive).ok


@pytest.mark.parametrize("seed", range(4))
def test_tolerance_hides_the_noise_and_nothing_else(tmp_path, seed, screens_on):
    """The table lacks the journal's last entries, so the skew must be seen through the noise."""
    rng = random.Random(seed)
    rows, stated = generate(seed, faults=3 * (seed % 2))
    late = {row["ref"] for row in rows if row["time"] == max(each["time"] for each in rows)}
    for row in (row for row in rows if row["ref"] in late):
        [holding] = (
            s for s in stated if (s["account"], s["asset"]) == (row["account"], row["asset"])
        )
        holding["balance"] -= row["delta"]

    def findings(name, config):
        saved(tmp_path / name / "journal.csv", rows)
        saved(tmp_path / name / "balances.csv", stated)
        return ledgerlib.load(tmp_path / name, config=config).verify(only=FIVE).findings

    exact = findings("exact", {})
    for row, column in [(r, "balance") for r in rows + stated] + [(r, "delta") for r in rows]:
        row[column] += Decimal(rng.randint(-9, 9)) / 100_000
    tolerant = {"checks": {"tolerance": 0.01}}
    noisy = findings("noisy", tolerant)
    assert {f.id for f in noisy} == {f.id for f in exact}
    assert seed % 2 or [finding.check for finding in noisy] == ["export-skew"]
    screens_on()
    assert essence(findings("noisy", tolerant)) == essence(noisy)


def test_a_screen_keeps_the_row_at_which_a_rounded_table_was_exported(tmp_path, screens_on):
    screens_on()
    rows = wallet_log()
    early = {row["account"]: row["balance"] + Decimal("0.001") for row in rows[:-40]}
    saved(tmp_path / "balances.csv", [{"account": a, "balance": b} for a, b in early.items()])
    report = verified(tmp_path, rows, ONE_SIDED | {"checks": {"tolerance": 0.01}})
    assert [finding.check for finding in report.findings] == ["export-skew"]


@pytest.mark.parametrize(
    ("check", "rows"),
    [
        ("overdraft", "a,,world/loot,ann,5\nb,,ann,bo,5.01"),
        ("overdraft", "mail:1,,world/loot,world/mail,5\nclaim:1,,world/mail,bo,5.01"),
        ("over-refund", "a,,world/loot,ann,9\nb,,ann,world/shop,5\nrefund:1,b,world/shop,ann,5.01"),
        ("oversupply", "a,,world/loot,ann,100.01"),
    ],
)
def test_a_gap_of_just_the_tolerance_is_allowed(tmp_path, check, rows):
    written(tmp_path, journal=f"ref,related_ref,from,to,amount\n{rows}\n")
    for tolerance, expected in (("0.01", set()), ("0.0099", {check})):
        config = {"checks": {"tolerance": tolerance}, "caps": {"units": 100}}
        assert {
            f.check for f in errors(ledgerlib.load(tmp_path, config=config).verify())
        } == expected


@pytest.mark.skipif(not TOKEN.exists(), reason="../shared/public is absent")
def test_an_explorers_rounding():
    config = {
        "columns": {"from": "From", "to": "To", "amount": "Quantity", "time": "UnixTimestamp"},
        "accounts": {"world": ["0x" + "0" * 40]},
    }
    report = ledgerlib.load(TOKEN, config=config).verify()
    [cause] = causes(report)
    assert (len(errors(report)), "tolerance = 0.01." in cause.message) == (43, True)
    assert ledgerlib.load(TOKEN, config=config | {"checks": {"tolerance": 0.01}}).verify().ok
