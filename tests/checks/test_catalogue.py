"""Each check on a few lines of ledger."""

import json

import pytest

import ledgerlib
from tests.journals import DATA, FIVE, errors, generate, saved, written

HEALTHY = """
    seq,ref,time,account,asset,delta,balance
    1,loot:1,2026-03-01 09:00,world/loot,gold,-50,-50
    2,loot:1,2026-03-01 09:00,ann,gold,50,50
    3,tip:1,2026-03-01 10:00,ann,gold,-20,30
    4,tip:1,2026-03-01 10:00,bo,gold,20,20
    5,loot:2,2026-03-01 11:00,world/loot,gold,-5,-55
    6,loot:2,2026-03-01 11:00,ann,gold,5,35
"""
BALANCES = """
    account,asset,balance
    world/loot,gold,-55
    ann,gold,35
    bo,gold,20
"""


def verify(folder, config=None, **tables):
    return ledgerlib.load(written(folder, **tables), config=config).verify()


def causes(report):
    return [(c.finding.check, sorted(f.check for f in c.consequences)) for c in report.causes()]


def test_a_check_with_nothing_to_examine_is_skipped_and_can_be_required(tmp_path):
    journal = ledgerlib.load(written(tmp_path, journal=HEALTHY))
    report = journal.verify()
    assert report.verdict == "pass"
    drift = next(check for check in report.checks if check.check == "balance-drift")
    assert (drift.status, drift.examined) == ("skipped", 0)
    assert journal.verify(only="balance-drift").verdict == "warn"
    with pytest.raises(ledgerlib.InputError, match="balance-drift is required"):
        journal.verify(only="unbalanced", require="balance-drift")
    with pytest.raises(ledgerlib.InputError, match="Did you mean 'overdraft'"):
        journal.verify(only="overdarft")


def test_an_edited_delta_is_one_cause_with_its_consequences(tmp_path):
    report = verify(tmp_path, journal=HEALTHY.replace("-20,30", "-13,30"), balances=BALANCES)
    assert causes(report) == [("unbalanced", ["balance-drift", "broken-chain"])]


def test_an_edited_running_balance_is_one_cause(tmp_path):
    report = verify(tmp_path, journal=HEALTHY.replace("-20,30", "-20,31"), balances=BALANCES)
    assert causes(report) == [("broken-chain", ["broken-chain"])]


def test_a_balance_table_that_lacks_an_early_entry_is_drift_not_skew(tmp_path):
    stated = BALANCES.replace("35", "55").replace("20", "0")
    report = verify(tmp_path, journal=HEALTHY, balances=stated)
    assert [finding.check for finding in report.findings] == ["balance-drift"] * 2


def test_skew_does_not_hide_a_real_drift(tmp_path):
    stated = BALANCES.replace("-55", "-50").replace("35", "30").replace("20", "21")
    report = verify(tmp_path, journal=HEALTHY, balances=stated)
    assert [(f.check, f.account) for f in report.findings] == [
        ("balance-drift", "bo"),
        ("export-skew", None),
    ]


def test_an_empty_balance_table_is_not_skew(tmp_path):
    assert not verify(tmp_path, journal=HEALTHY, balances="account,asset,balance\n").ok


def test_strict_fails_on_a_warning(tmp_path):
    stated = BALANCES.replace("-55", "-50").replace("35", "30")
    journal = ledgerlib.load(written(tmp_path, journal=HEALTHY, balances=stated))
    assert (journal.verify().verdict, journal.verify(strict=True).verdict) == ("warn", "fail")


def test_only_the_actors_own_epochs_fence_a_write(tmp_path):
    journal = """
        ref,account,delta,epoch
        a,world/loot,-9,7
        a,ann,9,7
        b,world/loot,-9,2
        b,bo,9,2
        c,bo,-1,2
        c,ann,1,2
        d,ann,-1,6
        d,world/shop,1,6
    """
    (finding,) = verify(tmp_path, journal=journal.rstrip(" ")).findings
    assert (finding.check, finding.ref, finding.expected, finding.found) == (
        "stale-epoch",
        "d",
        7,
        6,
    )


def test_a_row_that_differs_between_exports_is_rewritten_and_the_first_counts(tmp_path):
    later = HEALTHY.replace("bo,gold,20", "cy,gold,20")
    journal = ledgerlib.load(written(tmp_path, day1=HEALTHY, day2=later))
    (finding,) = journal.verify().findings
    assert (finding.check, finding.ref) == ("rewritten-history", "tip:1")
    assert "account was bo and is now cy" in finding.message
    assert "cy" not in set(journal.balances()["account"])


def test_a_journal_that_starts_mid_history_takes_its_openings_from_stated_balances(tmp_path):
    rows, stated = generate(3, faults=0)
    saved(tmp_path / "journal.csv", [row for row in rows if int(row["ref"][3:]) >= 40][12:])
    saved(tmp_path / "balances.csv", stated)
    journal = ledgerlib.load(tmp_path)
    assert errors(journal.verify(only="broken-chain,balance-drift,overdraft")) == []
    assert any("mid-history" in note for note in journal.notes)
    replayed = {(a, s): balance for a, s, balance, _ in journal.balances().itertuples(index=False)}
    assert all(replayed.get((r["account"], r["asset"]), 0) == r["balance"] for r in stated)


def test_two_exports_use_the_balances_of_the_later_one_in_either_order(tmp_path):
    stated = BALANCES.replace("-55", "-50").replace("35", "30")
    early = written(tmp_path / "b", journal=HEALTHY.split("    5,")[0], balances=stated)
    late = written(tmp_path / "a", journal=HEALTHY, balances=BALANCES)
    assert ledgerlib.load(early, late).verify().findings == []
    assert ledgerlib.load(late, early).verify().findings == []


def test_a_flood_of_findings_leaves_the_text_short_and_hides_no_check(tmp_path):
    rows = [{"ref": f"r{n}", "account": "ann", "delta": 1000 + n} for n in range(3000)]
    rows += [
        {"ref": "x", "account": "bo", "delta": -1},
        {"ref": "x", "account": "world/shop", "delta": 1},
    ]
    report = ledgerlib.load(saved(tmp_path / "journal.csv", rows)).verify(only=FIVE)
    text = report.to_text()
    assert len(text.splitlines()) < 150
    assert "3,001 errors" in text
    assert "bo went below zero" in text
    assert len({finding["id"] for finding in json.loads(report.to_json())["findings"]}) == 3001


def test_the_frame_has_a_row_for_each_finding_with_exact_amounts(tmp_path):
    report = verify(tmp_path / "edited", journal=HEALTHY.replace("-20,30", f"{10**20},30"))
    frame = report.to_frame()
    assert frame[["check", "ref", "account", "expected", "found", "seq"]].to_numpy().tolist() == [
        ["unbalanced", "tip:1", "bo", 0, 10**20 + 20, 3],
        ["broken-chain", "tip:1", "ann", 10**20 + 50, 30, 3],
    ]
    assert frame["cause"].tolist() == [None, frame["id"][0]]
    empty = verify(tmp_path / "healthy", journal=HEALTHY).to_frame()
    assert (len(empty), list(empty)) == (0, list(frame))


@pytest.mark.parametrize(("closing", "lowest"), [(10, [-20]), (30, [])])
def test_an_overdraft_worked_back_from_closing_balances_only_warns(closing, lowest, tmp_path):
    rows = """
        seq,ref,account,asset,delta
        7,shop:1,ann,gold,-50
        8,shop:1,world/shop,gold,50
        9,loot:1,world/loot,gold,-30
        10,loot:1,ann,gold,30
    """
    config = {"journal": {"opening": "stated"}}
    stated = f"account,asset,balance\nann,gold,{closing}\n"
    report = verify(tmp_path, config, journal=rows, balances=stated)
    assert [(f.check, f.severity, f.ref, f.found) for f in report.findings] == [
        ("overdraft", "warning", "shop:1", level) for level in lowest
    ]


@pytest.mark.parametrize("kind", ["table", "view"])
def test_a_users_own_relations_survive_verify_and_do_not_sway_it(kind, screens_on):
    journal = ledgerlib.load(DATA / "vixen/faulty/csv")
    before = journal.verify().to_json()
    names = ("gaps", "parcels", "drift", "replayed", "history", "movements")
    for name in names:
        journal.sql(f"create {kind} {name} as select '{name}' as mine")
    assert journal.verify().to_json() == before
    screens_on(5000)
    assert journal.verify().to_json() == before
    for name in names:
        assert journal.sql(f"select mine from {name}")["mine"].tolist() == [name]
