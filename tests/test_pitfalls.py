"""Faults that other people met with DuckDB and with ledgers."""

import json
import os
from decimal import Decimal

import pandas as pd
import pyarrow.parquet as pq
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import command, errors, written

ONE_SIDED = {"journal": {"one_sided": True}}


def loaded(folder, log, config=None):
    return ledgerlib.load(written(folder, log=log), config=config)


def found(journal):
    return [(f.check, f.account, f.found) for f in errors(journal.verify())]


@pytest.mark.parametrize(
    "ids",
    [["12345678901234567890", "12345678901234567891"], ["007", "7"], ["19139e92", "08242816"]],
)
def test_ids_that_look_like_numbers_stay_distinct(tmp_path, ids):
    rows = "".join(f"{id_},{id_},1\n" for id_ in ids)
    journal = loaded(tmp_path, f"ref,account,delta\n{rows}", ONE_SIDED)
    legs = journal.sql("select ref, account from postings where not implied order by seq")
    assert list(legs.ref) == list(legs.account) == ids
    assert found(journal) == []


def test_a_late_fraction_is_kept(tmp_path):
    log = "account,delta\n" + "ann,1\n" * 30_000
    journal = loaded(tmp_path, log + "ann,0.4\nann,1.5\nann,0.005\n")
    assert list(journal.balances().balance) == [Decimal("30001.905")]
    for text in ("0x10", "1_000"):
        with pytest.raises(InputError, match="row 30002, column delta"):
            loaded(tmp_path, f"{log}ann,{text}\n")


def test_bare_json_numbers_and_late_keys_survive(tmp_path):
    uuid = "6BA7B8109DAD11D180B400C04FD430C8"
    (tmp_path / "log.jsonl").write_text(
        '{"account": "a", "delta": 150188698577042438264952193025}\n'
        + '{"account": "a", "delta": 0}\n' * 29_999
        + f'{{"account": "{uuid}", "delta": 12345678901234567.89, "memo": "late"}}\n'
    )
    rows = ledgerlib.load(tmp_path).sql("from postings where delta <> 0 order by seq")
    assert list(rows.delta) == [150188698577042438264952193025, Decimal("12345678901234567.89")]
    assert (rows.account[1], rows.memo[1]) == (uuid, "late")


def test_a_sum_past_the_floats_is_the_same_everywhere(tmp_path):
    journal = loaded(tmp_path / "in", f"ref,account,delta\nr,ann,{2**53}\nr,ann,1\n")
    journal.balances().to_parquet(tmp_path / "out.parquet")
    assert journal.balances().balance.tolist() == [9007199254740993]
    assert pq.read_table(tmp_path / "out.parquet")["balance"].to_pylist() == [9007199254740993]
    assert json.loads(journal.verify().to_json())["findings"][0]["found"] == "9007199254740993"


def test_a_sum_past_38_digits_is_refused(tmp_path):
    with pytest.raises(InputError, match="38 digits"):
        loaded(tmp_path, "account,delta\n" + f"ann,{6 * 10**37}\n" * 2).balances()


def test_the_machines_zone_moves_no_day(tmp_path):
    log = "time,from,to,amount\n2025-04-01T00:30:00Z,world/a,b,1\n2025-04-01 00:30,world/a,b,2\n"
    written(tmp_path, log=log + "2025-04-01T00:30:00+02:00,world/a,b,4\n")
    flows = command(
        "flows", tmp_path, "--format", "csv", env=os.environ | {"TZ": "America/Los_Angeles"}
    )
    rows = [line.split(",") for line in flows.stdout.splitlines()[1:]]
    assert [(row[0][:10], row[3]) for row in rows] == [("2025-03-31", "4"), ("2025-04-01", "3")]


def test_an_op_missing_from_the_journal_leaves_one_gap(tmp_path):
    log = """
        ref,time,account,delta,balance
        a,2026-01-01 10:00,world/loot,-10,
        a,2026-01-01 10:00,ann,10,10
        c,2026-01-03 10:00,world/loot,-1,
        c,2026-01-03 10:00,ann,1,18
    """
    (finding,) = errors(loaded(tmp_path, log).verify())
    assert (finding.check, finding.account) == ("broken-chain", "ann")
    assert (finding.expected, finding.found) == (11, 18)
    assert sorted(finding.rows) == ["log.csv, row 3", "log.csv, row 5"]


def test_a_refund_under_two_refs_overdraws_escrow(tmp_path):
    log = """
        ref,from,to,amount
        grant,world/grant,ann,100
        listing,ann,world/escrow,100
        refund-1,world/escrow,ann,100
        refund-2,world/escrow,ann,100
    """
    assert found(loaded(tmp_path, log)) == [("overdraft", "world/escrow", -100)]


@pytest.mark.parametrize(
    ("entries", "gaps"),
    [
        (["-2.50 1.25 1.13 0.13"], ["0.01"]),
        (["-99.9 99.8"], ["-0.1"]),
        (["-99.8 99.9"], ["0.1"]),
        (["-5 6", "-5 4"], ["-1", "1"]),
    ],
)
def test_the_least_imbalance_fails_either_way(entries, gaps):
    rows = [
        (ref, f"p{leg}" if leg else "world/pot", delta)
        for ref, deltas in enumerate(entries)
        for leg, delta in enumerate(deltas.split())
    ]
    journal = ledgerlib.load(pd.DataFrame(rows, columns=["ref", "account", "delta"]))
    findings = journal.verify("unbalanced").findings
    assert sorted(finding.found for finding in findings) == list(map(Decimal, gaps))


def test_two_equal_legs_of_one_op_are_no_repeat(tmp_path):
    for log in (
        "ref,account,delta\nr,world/loot,-10\nr,ann,5\nr,ann,5\n",
        "ref,entry,from,to,amount\nr,r,world/loot,ann,5\nr,r,world/loot,ann,5\n",
    ):
        journal = loaded(tmp_path, log)
        assert list(journal.history("ann").delta) == [5, 5]
        assert found(journal) == []


def test_unknown_openings_are_no_overdrafts(tmp_path):
    log = "from,to,amount\nann,bob,5\n"
    assert found(loaded(tmp_path, log)) == [("overdraft", "ann", -5)]
    journal = loaded(tmp_path, log, {"journal": {"opening": "unknown"}})
    assert found(journal) == []
    assert "Opening balances are unknown" in journal.notes[0]


def test_a_quoted_empty_cell_is_neither_zero_nor_a_fault(tmp_path):
    journal = loaded(tmp_path, 'ref,account,delta,balance,memo\nr,ann,0,"",""\n')
    assert journal.sql("from postings where balance is null and memo is null").shape[0] == 1
    with pytest.raises(InputError, match="row 2, column delta: it is empty"):
        loaded(tmp_path, 'account,delta\nann,""\n')
