import pytest

import ledgerlib
from tests.journals import FIVE, answers, errors, saved, written

ONE_SIDED = {"journal": {"one_sided": True, "overlap": True}}


def test_a_fuller_export_shows_where_rows_without_a_seq_belong(tmp_path):
    header = "ref,account,delta,balance\n"
    a, b, c = "a,ann,5,5\n", "b,ann,2,7\n", "c,ann,1,8\n"
    folder = written(tmp_path, day1=header + a + c, day2=header + a + b + c)
    assert ledgerlib.load(folder, config=ONE_SIDED).verify().findings == []


def test_a_column_that_only_one_export_has_does_not_tell_rows_apart(tmp_path):
    folder = written(tmp_path, day1="account,delta\nann,5\n", day2="account,delta,memo\nann,5,hi\n")
    assert ledgerlib.load(folder, config=ONE_SIDED).balances()["balance"].tolist() == [5, -5]


def test_one_file_with_two_rows_of_one_seq_is_refused(tmp_path):
    folder = written(tmp_path, journal="seq,account,delta\n1,ann,5\n1,bo,-5\n")
    with pytest.raises(ledgerlib.InputError, match="rows 2 and 3"):
        ledgerlib.load(folder)


@pytest.mark.parametrize("day", ["2026-09-07 12", "2026-09-10", "2026-09-18"])
def test_a_healthy_vixen_slice_raises_no_error(day, tmp_path):
    rows = answers("vixen/clean/csv/live_ledger.csv")
    first = min(int(row["sequence"]) for row in rows if row["recorded"] >= day)
    saved(tmp_path / "rows.csv", [row for row in rows if int(row["sequence"]) >= first])
    saved(tmp_path / "balances.csv", answers("vixen/clean/csv/live_balance.csv"))
    assert errors(ledgerlib.load(tmp_path).verify(only=FIVE)) == []
