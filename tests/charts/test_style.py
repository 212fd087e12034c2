import random
from decimal import Decimal

import pandas as pd
import pytest

from ledgerlib.charts import style


@pytest.mark.parametrize(
    ("amount", "text"),
    [
        (9007199254740993, "9,007,199,254,740,993"),
        (Decimal("-1234.50"), "-1,234.5"),
        (Decimal("1E-18"), "0.000000000000000001"),
        (Decimal("9" * 36), ",".join(["999"] * 12)),
        (None, ""),
    ],
)
def test_a_tooltip_keeps_every_digit(amount, text):
    assert style.plottable(pd.DataFrame({"n": [amount]}), "n")["n_text"][0] == text


def test_plottable_keeps_the_exact_text_beside_the_coordinate():
    frame = style.plottable(pd.DataFrame({"sink": [Decimal("9007199254740993"), None]}), "sink")
    assert frame["sink"].dtype == float
    assert list(frame["sink_text"]) == ["9,007,199,254,740,993", ""]


@pytest.mark.parametrize("amount", [int, lambda n: Decimal(n * 10**15 + 1)])
def test_top_and_other_loses_nothing(amount):
    generator = random.Random(1)
    rows = [
        (day, kind, amount(generator.randrange(2**62)))
        for day in range(3)
        for kind in [None, "other", *"abcdefghijklmnop"]
    ]
    frame = pd.DataFrame(rows, columns=["day", "kind", "faucet"])
    grouped, order = style.top_and_other(frame, "kind", ["faucet"], by=["day"])
    assert len(set(order)) == 9
    assert order[-1] == "other"
    assert set(grouped["kind"]) == set(order)
    for day in range(3):
        expected = sum(int(row[2]) for row in rows if row[0] == day)
        assert sum(map(int, grouped[grouped["day"] == day]["faucet"])) == expected


def test_few_series_are_ranked_by_size_with_no_other():
    frame = pd.DataFrame({"kind": ["a", "b", "c"], "net": [1, -9, 5]})
    assert style.top_and_other(frame, "kind", ["net"])[1] == ["b", "c", "a"]
