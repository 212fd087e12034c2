"""The coming supply, by whichever simple method has erred least on this journal's own past."""

from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ledgerlib.core.errors import InputError
from ledgerlib.economy import supply
from ledgerlib.economy.tables import Selection

# Each method carries on the mean daily change of this many days. Whole weeks cancel weekends.
METHODS = {"no change": 0, "trend of two weeks": 14, "trend of all history": 1_000_000}
COVERAGE = 0.8
FEWEST_DAYS = 28
_FIRST_TRIAL = 7  # days of history

Floats = NDArray[np.float64]


class Forecast:
    """Every method is tried from every past day, knowing only the days up to that one."""

    def __init__(self, selection: Selection, days: int) -> None:
        closings = _history(selection, days)
        self.dates, self.supply = list(closings.index), closings.to_numpy(float)
        self.days, today = days, np.arange(len(self.supply))
        self.slopes: dict[str, Floats] = {}
        for method, window in METHODS.items():
            back = np.minimum(today, window)
            self.slopes[method] = (self.supply - self.supply[today - back]) / back.clip(1)
        # Further ahead than this, there are too few trials to tell.
        self.ahead = min(days, (len(today) - _FIRST_TRIAL) // 3)
        self.method = min(METHODS, key=lambda name: abs(self._errors(name, self.ahead)).mean())

    def coming(self) -> pd.DataFrame:
        ahead = np.arange(1, self.days + 1)
        middle = self.supply[-1] + self.slopes[self.method][-1] * ahead
        tested = np.maximum.accumulate([self._margin(days) for days in ahead[: self.ahead]])
        # Past the trials, errors are taken to grow as they do when a trend wanders at random.
        untested = tested[-1] * (ahead[self.ahead :] / self.ahead) ** 1.5
        margin = np.concatenate([tested, untested])
        lines = {"supply": middle, "low": middle - margin, "high": middle + margin}
        floor = 0 if self.supply.min() >= 0 else -np.inf
        days = pd.date_range(self.dates[-1], periods=self.days + 1)[1:].date
        return self._labelled(
            pd.DataFrame(lines).clip(lower=floor).assign(day=days)[["day", *lines]]
        )

    def backtest(self) -> pd.DataFrame:
        due, trials = slice(_FIRST_TRIAL + self.ahead, None), []
        for method in METHODS:
            actual, errors = self.supply[due], self._errors(method, self.ahead)
            figures = {"forecast": actual + errors, "actual": actual, "error": errors}
            trials.append(pd.DataFrame({"day": self.dates[due], "method": method, **figures}))
        return self._labelled(pd.concat(trials, ignore_index=True))

    def _labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs = {"method": self.method, "tested_days": self.ahead}
        return frame

    def _errors(self, method: str, ahead: int) -> Floats:
        made = slice(_FIRST_TRIAL, -ahead)
        forecasts = self.supply[made] + self.slopes[method][made] * ahead
        return forecasts - self.supply[_FIRST_TRIAL + ahead :]

    def _margin(self, ahead: int) -> float:
        """Of n independent errors, the next is within the k-th smallest k times in n + 1.

        Trials that overlap err alike, so only one in every `ahead` counts as independent.
        """
        errors = abs(self._errors(self.method, ahead))
        independent = len(errors) / ahead
        return float(np.quantile(errors, min(1, COVERAGE * (independent + 1) / independent)))


def _history(selection: Selection, days: int) -> "pd.Series[float]":
    if not isinstance(days, Integral) or days < 1:
        raise InputError(f"days is {days!r}. Write a whole number of days, from 1.")
    if selection.undated_share > 0.5:
        raise InputError(f"Most postings of {selection.asset} have no time, so it has no trend.")
    closing = supply.closings(selection)
    if len(closing) < (needed := max(FEWEST_DAYS, days)):
        shorter = f" Ask for at most {len(closing)} days." if len(closing) >= FEWEST_DAYS else ""
        raise InputError(
            f"There is too little history to forecast {days} days of {selection.asset}. "
            f"That takes {needed} days, and there are {len(closing)}.{shorter}"
        )
    return closing
