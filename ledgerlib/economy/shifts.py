"""What changed in the game, and when: activities that started, stopped, stepped or had a burst.

Everything is judged for each player, so a game that only grows has no shift.
"""

from collections.abc import Iterator
from math import log
from typing import Any

import numpy as np
import pandas as pd

from ledgerlib.economy import kinds
from ledgerlib.economy.tables import Selection

COLUMNS = ("day", "until", "activity", "shift", "net_a_day_before", "net_a_day_after")
_WEEK, _WINDOW = 7, 28  # the fewest and the most days on each side of a shift
_JUDGED = 40  # activities, largest first
_FEWEST_VISITS = 20  # below this, silence may be chance
_DEAD = 0.1  # of the players that it had
_LEAST_STEP, _LEAST_BURST = log(1.15), log(1.7)
_BURST_SHARE = 0.2  # of all that a usual day creates and destroys
# In standard errors. Every day of every activity is tried, so these are far above the usual 2.
_SURE_STEP, _SURE_NO_TREND, _SURE_BURST = 6, 3.5, 4

Daily = pd.Series  # by each day on which anyone played


def shifts(selection: Selection) -> pd.DataFrame:
    """Lasting shifts, then bursts, each with the largest first."""
    rows = []
    if selection.days and selection.undated_share <= 0.5:
        nets, players, active = kinds.daily(selection)
        gross = nets.abs().sum(axis="columns").median()
        for name in nets.abs().sum().nlargest(_JUDGED).index:
            net = nets[name].asfreq("D", fill_value=0)
            for shift, day, until in _of_activity(nets[name], players[name], active):
                before = net[net.index < day].tail(_WINDOW).mean()
                after = net[day:until].head(_WINDOW).mean()
                if shift != "burst" or abs(after - before) >= _BURST_SHARE * gross:
                    rows.append((day.date(), until and until.date(), name, shift, before, after))
    rows.sort(key=lambda row: (row[3] == "burst", -abs(row[5] - row[4])))
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _of_activity(net: Daily, players: Daily, active: Daily) -> Iterator[tuple[str, Any, Any]]:
    if len(net) < _WEEK + 3:
        return
    if edge := _start_or_stop(players, active):
        yield *edge, None
        return
    used = players.index[players > 0]
    if players.sum() >= _FEWEST_VISITS / 2 and used[0] >= net.index[_WEEK] and _is_brief(used):
        yield "burst", used[0], used[-1]
        return
    size = (net * np.sign(net.sum())).where(players > 0, 0)
    # A rare prize, or a game of chance that pays on some days and takes on others, has no level.
    if (size > 0).mean() < 0.8:
        return
    levels = _without_weekdays(np.log((size / players)[size > 0]))
    surprise = levels - _usual(levels)
    spread = 1.4826 * surprise.abs().median()  # a standard deviation that bursts cannot inflate
    is_odd = surprise.abs() > max(_LEAST_BURST, _SURE_BURST * spread)
    if step := _step(levels[~is_odd], _without_weekdays(np.log(size[size > 0]))[~is_odd]):
        yield *step, None
    is_burst = is_odd & (surprise > 0)
    for _, days in levels[is_burst].groupby((~is_burst).cumsum()):
        # The first days of a journal have nothing to be compared with.
        if days.index[0] >= net.index[_WEEK] and players[days.index].max() >= _FEWEST_VISITS / 2:
            yield "burst", days.index[0], days.index[-1]


def _is_brief(days: Any) -> bool:
    """Whether all the days of an activity are one limited-time event."""
    return bool((days[-1] - days[0]).days < 2 * _WEEK)


def _start_or_stop(players: Daily, active: Daily) -> tuple[str, Any] | None:
    """The day that best splits the share of players who take part, if one side has next to none."""
    visits, chances = players.cumsum()[:-1], active.cumsum()[:-1]
    sides = (visits, chances), (players.sum() - visits, active.sum() - chances)
    likelihood = sum(seen * np.log(seen.clip(lower=1) / offered) for seen, offered in sides)
    at = int(np.argmax(likelihood)) + 1
    before, after = slice(None, at), slice(at, None)
    near = {"new": slice(at, at + 2 * _WEEK), "stopped": slice(max(at - 2 * _WEEK, 0), at)}
    for shift, quiet, fewest_after in ("new", before, 3), ("stopped", after, _WEEK):
        live = players.iloc[near[shift]]
        share = live.sum() / active.iloc[near[shift]].sum()
        expected = share * active.iloc[quiet].sum()
        if (
            at >= _WEEK
            and len(players) - at >= fewest_after
            and live.median() > 0
            and min(live.sum(), expected) >= _FEWEST_VISITS
            and players.iloc[quiet].sum() <= _DEAD * expected
        ):
            # In a game's first two weeks, players are still growing into what was always there.
            is_growth = at < 2 * _WEEK and players.iloc[quiet].any()
            if shift == "stopped" or (players.tail(_WEEK).any() and not is_growth):
                return shift, players.index[at]
    return None


def _usual(levels: Daily) -> Daily:
    """The median of the three weeks around each day, which follows a step and ignores a burst."""
    return levels.rolling(3 * _WEEK, center=True, min_periods=1).median()


def _without_weekdays(levels: Daily) -> Daily:
    """Take out what every Saturday has in common, where there are enough Saturdays to tell."""
    if len(levels) < 3 * _WEEK:
        return levels
    weekdays = pd.DatetimeIndex(levels.index).day_of_week
    return levels - (levels - _usual(levels)).groupby(weekdays).transform("median")


def _step(levels: Daily, totals: Daily) -> tuple[str, Any] | None:
    """The day of the clearest step that no trend explains: steady, or flattening after a launch.

    The levels decide whether there is one. The totals help to tell its day from the next.
    """
    found = []
    for at in range(_WEEK, len(levels) - _WEEK + 1):
        places = np.arange(max(at - _WINDOW, 0), min(at + _WINDOW, len(levels)))
        window, is_after = levels.to_numpy()[places], places >= at
        size, certainty = _fit(window, is_after)
        if certainty < _SURE_STEP:
            continue
        beyond = [_fit(window, is_after, trend) for trend in (places, np.log1p(places))]
        if all(np.sign(size) * s >= _LEAST_STEP and c >= _SURE_NO_TREND for s, c in beyond):
            clarity = certainty + _fit(totals.to_numpy()[places], is_after)[1]
            found.append((clarity, "rose" if size > 0 else "fell", levels.index[at]))
    return max(found)[1:] if found else None


def _fit(values: Any, *terms: Any) -> tuple[float, float]:
    """By least squares, the first term's coefficient, and how many standard errors that is."""
    design = np.column_stack([*terms, np.ones(len(values))])
    inverse = np.linalg.inv(design.T @ design)
    fitted = inverse @ design.T @ values
    variance = ((values - design @ fitted) ** 2).sum() / (len(values) - len(fitted))
    return fitted[0], abs(fitted[0]) / max(np.sqrt(variance * inverse[0, 0]), 1e-9)
