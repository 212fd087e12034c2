"""An archive reads tonight's doubtful values as earlier nights proved."""

from decimal import Decimal

import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import written

ONE_SIDED = {"journal": {"one_sided": True, "opening": "unknown"}}
BY_EXPRESSION = ONE_SIDED | {
    "columns": {"seq": "seq", "account": "account", "delta": {"sql": "number(delta)"}}
}


def nights(folder, cells, config=ONE_SIDED, first=1):
    """One row a night, each a time and an amount. Gives the archive's postings."""
    for seq, (time, delta) in enumerate(cells, first):
        export = written(folder / str(seq), j=f'seq,time,account,delta\n{seq},{time},a,"{delta}"\n')
        ledgerlib.nightly(export, archive=folder / "archive", config=config)
    return ledgerlib.load(folder / "archive").sql("from postings where account = 'a' order by seq")


def amounts(folder, *texts, **more):
    return list(nights(folder, [("2026-03-01", text) for text in texts], **more)["delta"])


@pytest.mark.parametrize(
    ("texts", "last"),
    [
        (["1.250.000", "7", "1.250"], 1250),
        (["2,5", "1,250"], Decimal("1.25")),
        (["2.50", "1,250"], 1250),
        (["2,5", "1,250.75"], Decimal("1250.75")),
    ],
)
def test_the_decimal_mark(tmp_path, texts, last):
    assert amounts(tmp_path, *texts)[-1] == last


def test_the_decimal_mark_in_an_expression(tmp_path):
    assert amounts(tmp_path, "1.250.000", "1.250", config=BY_EXPRESSION) == [1250000, 1250]


@pytest.mark.parametrize("texts", [["12.500", "1,250"], ["2,5", "2.5", "1.250"]])
def test_no_proof_or_both_settles_nothing(tmp_path, texts):
    with pytest.raises(InputError, match="decimal_mark"):
        amounts(tmp_path, *texts)


@pytest.mark.parametrize(
    ("first", "month"), [("13/01/2026", 4), ("01/02/2026", None), ("01/13/2026", 2)]
)
def test_day_and_month(tmp_path, first, month):
    cells = [(first, 1), ("02/04/2026", 1)]
    if month:
        assert nights(tmp_path, cells)["time"].iloc[-1].month == month
    else:
        with pytest.raises(InputError, match="time_format"):
            nights(tmp_path, cells)


@pytest.mark.parametrize("order", [1, -1])
def test_passing_38_digits_across_nights_changes_nothing(tmp_path, order):
    first, second = ["1" * 30, "0.000000001"][::order]
    amounts(tmp_path, first)
    files = {p: p.read_bytes() for p in (tmp_path / "archive").rglob("*") if p.is_file()}
    with pytest.raises(InputError, match=r"9 decimal places\. That is more than 38 digits"):
        amounts(tmp_path, second, first=2)
    assert {p: p.read_bytes() for p in (tmp_path / "archive").rglob("*") if p.is_file()} == files
    assert amounts(tmp_path, "5", first=3) == [Decimal(first), 5]
