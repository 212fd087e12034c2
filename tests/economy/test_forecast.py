from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError

EVE = Path(__file__).parents[3] / "shared/public/eve-mer/money_supply.csv"


def economy_of(supply):
    """A journal whose supply closes each day at the series' value."""
    deltas = supply.diff().fillna(supply.iloc[0]).astype("int64")
    log = pd.DataFrame({"time": supply.index, "account": "ann", "delta": deltas.to_numpy()})
    return ledgerlib.load(log, config={"journal": {"one_sided": True}}).economy


def daily(values):
    return pd.Series(values, pd.date_range("2026-01-01", periods=len(values)))


def test_a_steady_trend_is_carried_on_from_the_end_given():
    economy = economy_of(daily([*range(100, 4100, 100), 0]))
    assert economy.forecast(days=2, end="2026-02-09").values.tolist() == [
        [date(2026, 2, 10), 4100, 4100, 4100],
        [date(2026, 2, 11), 4200, 4200, 4200],
    ]


def test_the_backtest_shows_why_noise_is_not_taken_for_a_trend():
    supply = daily(np.random.default_rng(1).integers(900, 1100, 200))
    economy = economy_of(supply)
    forecast, trials = economy.forecast(days=30), economy.backtest(days=30)
    errors = trials["error"].abs().groupby(trials["method"]).mean()
    assert forecast.attrs["method"] == errors.idxmin() == "no change"
    assert set(forecast["supply"]) == {supply.iloc[-1]}
    unchanged = trials.query("method == 'no change'")
    assert unchanged["forecast"].tolist() == supply.iloc[7:-30].tolist()
    assert unchanged["actual"].tolist() == supply.iloc[37:].tolist()


@pytest.mark.parametrize(
    ("history", "days", "message"),
    [
        (10, 5, "too little history.*takes 28 days, and there are 10"),
        (40, 60, "too little history.*at most 40 days"),
        (40, 0, "whole number"),
        (40, "7", "whole number"),
    ],
)
def test_refusals(history, days, message):
    with pytest.raises(InputError, match=message):
        economy_of(daily(range(1, history + 1))).forecast(days=days)


@pytest.mark.skipif(not EVE.exists(), reason="../shared/public is absent")
def test_the_band_and_the_error_on_eves_money_supply():
    supply = pd.read_csv(EVE, index_col=0, parse_dates=True)["total_isk"].sort_index().round()
    economy, supply, trials = economy_of(supply), supply.asfreq("D").ffill(), []
    for today in range(120, len(supply) - 60, 28):
        made = economy.forecast(days=60, end=supply.index[today].date()).iloc[-1]
        first, now, actual = supply.iloc[[0, today, today + 60]]
        guesses = made["supply"], now, now + (now - first) / today * 60
        trials.append((made["low"] <= actual <= made["high"], *(abs(x - actual) for x in guesses)))
    covered, error, no_change, drift = np.mean(trials, axis=0)
    assert 0.7 <= covered <= 0.9
    assert error <= 1.1 * min(no_change, drift)
