"""DuckDB's answers are tested against the real systems' elsewhere. Spark's must equal them."""

import json
import subprocess
import sys
from decimal import Decimal
from random import Random

import pandas as pd
import pytest

import ledgerlib
from tests.benchmarks.generate import PLANTED, generate
from tests.journals import DATA, FIVE, as_audited, audit, saved, written
from tests.journals import generate as random_journal

pytestmark = pytest.mark.spark


def both(spark, *exports, **options):
    return ledgerlib.load(*exports, engine=spark, **options), ledgerlib.load(*exports, **options)


@pytest.mark.parametrize(
    ("export", "ok"),
    [
        ("vixen/clean/parquet", True),
        ("vixen/faulty/csv", False),
        ("pithy/clean/csv", True),
        ("pithy/faulty/csv", False),
    ],
)
def test_real_exports(spark, agree, export, ok):
    assert agree(*both(spark, DATA / export)).ok is ok


def test_a_skewed_export(spark, agree):
    report = agree(*both(spark, DATA / "vixen/skewed/csv"), only="balance-drift")
    assert [finding.check for finding in report.findings] == ["export-skew"]


def test_the_sample_with_caps_and_its_economy(spark):
    ours, theirs = both(spark, DATA / "sample/journal", config={"caps": {"*": 500}})
    assert ours.verify("oversupply").to_json() == theirs.verify("oversupply").to_json()
    assert not theirs.verify("oversupply").ok
    for question in ("flows", "ranking", "supply"):
        answers = (getattr(journal.economy, question)() for journal in (ours, theirs))
        pd.testing.assert_frame_equal(*answers)
    with pytest.raises(ledgerlib.InputError, match=r"one machine.*slice"):
        ours.economy.what_if(scale={"quest": 0.5})
    with pytest.raises(ledgerlib.InputError, match=r"one machine.*slice"):
        ours.forensics.trace(ref=theirs.sql("select max(ref) from postings").iloc[0, 0])


def test_transfers_with_no_order_but_links_and_epochs(spark, agree, tmp_path):
    journal = """
        ref,time,from,to,amount,related_ref,epoch
        loot:1,2026-04-01,world/loot,ann,10,,2
        loot:1,2026-04-01,world/loot,ann,10,,2
        undo:1,2026-04-02,ann,world/loot,10,loot:1,1
        gift:2,2026-04-03,ann,bo,50,nothing,3
        gift:3,2026-04-03,ann,ann,5,,2
    """
    checks = {"missing-link", "overdraft", "repeated-ref", "stale-epoch"}
    report = agree(*both(spark, written(tmp_path, journal=journal)), only=checks)
    assert {finding.check for finding in report.findings} == checks


def test_outliers(spark):
    random = Random(3)
    rows = [(day, f"p{n}", random.randint(20, 80)) for day in range(1, 21) for n in range(12)]
    rows += [(5, "ann", 2**31), *((9, "bo", 30 + n) for n in range(40))]
    frame = pd.DataFrame(sorted(rows), columns=["day", "account", "delta"])
    frame["time"] = pd.Timestamp("2026-03-01") + pd.to_timedelta(frame.pop("day"), unit="D")
    journals = both(spark, frame, config={"journal": {"one_sided": True}})
    ours, theirs = (journal.verify("outlier") for journal in journals)
    assert ours.to_json() == theirs.to_json()
    assert {finding.account for finding in ours.findings} == {"ann", "bo"}


def test_exploits(spark):
    rows = [
        ("buy:1", "kit", "world/shop", "gold", 9, None),
        ("pay:1", "kit", "bo", "gold", -4, None),
    ]
    rows += [(f"refund:{n}", "world/shop", "kit", "gold", 9, "buy:1") for n in (1, 2)]
    rows += [(f"iap:{n}", "world/iap", "kit", "gems", 500, None) for n in range(8)]
    for n in range(5):
        for kind, *row in [
            ("quest", "world/quest", f"bot{n}", "gold", 90),
            ("buy", f"bot{n}", "world/shop", "gold", 2),
            ("buy", "world/shop", f"bot{n}", "ore", 1),
            ("sell", f"bot{n}", "world/shop", "ore", 1),
            ("sell", "world/shop", f"bot{n}", "gold", 3),
            ("gift", f"bot{n}", "main", "gold", 80),
        ]:
            rows.append((f"{kind}:b{n}", *row, None))
    frame = pd.DataFrame(rows, columns=["ref", "from", "to", "asset", "amount", "related_ref"])
    seconds = 30 * frame["ref"].factorize()[0]
    frame["time"] = pd.Timestamp("2026-03-01") + pd.to_timedelta(seconds, unit="s")
    journals = both(spark, frame)
    checks = ["negative-amount", "over-refund", "retry-twin"]
    ours, theirs = (journal.verify(checks) for journal in journals)
    assert ours.to_json() == theirs.to_json()
    assert {finding.check for finding in ours.findings} == set(checks)
    for method in ("funnels", "loops"):
        ours, theirs = (getattr(journal.forensics, method)("gold") for journal in journals)
        pd.testing.assert_frame_equal(ours, theirs)
        assert len(ours)


def test_shuffled_decimals_against_a_plain_replay(spark, agree, tmp_path, monkeypatch):
    monkeypatch.setattr("ledgerlib.spark.engine.SMALL_ROWS", 0)
    rows, stated = random_journal(5, faults=8, unit=Decimal("0.01"))
    saved(tmp_path / "journal.csv", rows[::-1])
    saved(tmp_path / "balances.csv", stated)
    report = agree(*both(spark, tmp_path), only=FIVE)
    assert as_audited(report.findings) == audit(rows, stated) != set()


def test_overlapping_exports_that_start_mid_history(spark, agree, tmp_path):
    rows, _ = random_journal(2, faults=0)
    saved(tmp_path / "monday/journal.csv", rows[60:120])
    rows[100]["delta"] += 1
    saved(tmp_path / "tuesday/journal.csv", rows[90:])
    ours, theirs = both(spark, tmp_path)
    report = agree(ours, theirs, only="rewritten-history,broken-chain")
    assert [finding.check for finding in report.findings] == ["rewritten-history"]
    assert ours.source.opening == "stated"
    pd.testing.assert_frame_equal(ours.balances("2026-03-06"), theirs.balances("2026-03-06"))


def test_a_million_postings_on_two_executors(pyspark, tmp_path):
    generate(tmp_path / "export", "vixen", 1_000_000)
    code = (
        "import json, sys, tests.benchmarks.spark as s; print(json.dumps(s.measure(sys.argv[1])))"
    )
    line = [sys.executable, "-c", code, tmp_path / "export"]
    found = json.loads(subprocess.check_output(line, cwd=DATA.parent))
    assert [work["same"] for work in found["works"].values()] == [True] * 3
    assert found["findings"] >= 4 * PLANTED
    assert len(found["executors"]) == 2
    # A task that had the busiest holding to itself would be larger than any there was.
    account, _, rows = found["busiest"]
    assert account.startswith("world/")
    assert max(map(max, found["stages"])) < rows
