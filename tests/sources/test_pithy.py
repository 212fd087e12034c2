"""What only Pithy's rows can get wrong."""

import pytest

import ledgerlib
from tests.journals import answers, errors, saved, written

START = """id,ref,user_id,currency,kind,amount,related_ref,created_at
1,signup:ann,ann,chips,credit,500,,1788740139974
2,shop:1,ann,chips,debit,100,,1788741139974
3,shop:1:reverse,ann,chips,credit,100,shop:1,1788742139974
"""


@pytest.mark.parametrize(
    ("row", "check", "said"),
    [
        ("shop:1:again,ann,chips,credit,100,shop:1", "missing-link", "had already reversed"),
        ("signup:ann:reverse,ann,chips,debit,50,signup:ann", "missing-link", "is not what"),
        ("signup:ann:resolve,ann,chips,capture,5,signup:ann", "bad-hold", "a credit, not a hold"),
    ],
)
def test_rows_that_pithy_would_have_refused(row, check, said, tmp_path):
    folder = written(tmp_path, rows=f"{START}4,{row},1788749139974\n")
    report = ledgerlib.load(folder).verify()
    (finding,) = (each for each in errors(report) if each.check == check)
    assert said in finding.message
    assert "from 1 cause," in report.counts


@pytest.mark.parametrize("first", [100, 500, 2500])
@pytest.mark.parametrize("tables", [[], ["accounts", "holds"]])
def test_a_healthy_slice_raises_no_error(first, tables, tmp_path):
    saved(tmp_path / "rows.csv", answers("pithy/clean/csv/pithy_ledger_transactions.csv")[first:])
    for table in tables:
        saved(tmp_path / f"{table}.csv", answers(f"pithy/clean/csv/pithy_ledger_{table}.csv"))
    report = ledgerlib.load(tmp_path).verify()
    assert errors(report) == []
    assert "overdraft" not in {finding.check for finding in report.findings}


def test_a_holds_table_exported_early_only_warns(tmp_path):
    holds = answers("pithy/clean/csv/pithy_ledger_holds.csv")
    cut = sorted(int(hold["resolved_at"] or 0) for hold in holds)[-8]
    early = [
        hold | {"status": "open"} if int(hold["resolved_at"] or 0) >= cut else hold
        for hold in holds
        if int(hold["created_at"]) < cut
    ]
    saved(tmp_path / "holds.csv", early)
    saved(tmp_path / "rows.csv", answers("pithy/clean/csv/pithy_ledger_transactions.csv"))
    report = ledgerlib.load(tmp_path).verify(only="bad-hold")
    assert (report.verdict, len(report.findings) >= 8) == ("warn", True)
