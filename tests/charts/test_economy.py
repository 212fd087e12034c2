from math import inf

import pandas as pd
import pytest

from ledgerlib.charts import economy, shapes
from ledgerlib.core.text import short

DAYS = [f"2026-03-{day:02}" for day in range(1, 11)]


@pytest.mark.parametrize(
    ("amount", "text"),
    [
        (0, "0"),
        (12, "12"),
        (-1234, "-1.23k"),
        (999_999, "1M"),
        (2 * 10**9, "2B"),
        (10**18, "1e+18"),
    ],
)
def test_short_amounts(amount, text):
    assert short(amount) == text


def test_only_a_few_far_values_are_off_the_scale():
    assert shapes.ceiling([5, 7, -(10**9), 6, 10**15, 8], 1 / 3) == 8
    assert shapes.ceiling([1, 10, 100, 1000, 10_000], 1 / 3) == inf
    assert shapes.ceiling([1, 1, 900, 900, 900, 900], 1 / 3) == inf


def test_a_reversed_grant_leaves_the_other_flows_readable():
    rows = [(day, "loot", 100, 40) for day in DAYS]
    rows += [(DAYS[3], "grant", 10**17 + 1, 0), (DAYS[5], "grant", -(10**17) - 1, 0)]
    flows = pd.DataFrame(rows, columns=["period", "activity", "faucet", "sink"])
    chart = economy.flows(flows, "gold", "day")
    assert chart.layer[0].data["reach"].abs().max() == 100
    assert chart.layer[-1].data["amount_text"][:1].tolist() == ["100,000,000,000,000,001"]
    assert "grant on 2026-03-04" in chart.title.subtitle[-1]


def test_a_spike_leaves_the_supply_readable():
    closing = [100] * 4 + [10**15] + [110] * 5
    bridge = pd.DataFrame({"period": DAYS, "closing": closing, "dormant": 0, "escrow": 0})
    assert economy.supply(bridge, "gold").data["value"].max() < 200
