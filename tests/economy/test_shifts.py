"""Games made to order, so that what changed in each is known."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import ledgerlib

FIRST = date(2026, 3, 2)


def shifts(seed, pay=lambda day: 1, takers=lambda day: 0.5, days=70):
    """A growing game with busy weekends. `quest` pays as asked, to the share of players asked."""
    random, rows = np.random.default_rng(seed), []
    for day in range(days):
        players = int((40 + day) * (1.5 if day % 7 > 4 else 1))
        for player in range(players):
            row = f"{FIRST + timedelta(day)}T12:00:00", f"p{player}"
            rows.append((*row, "loot", int(random.gamma(2, 50)) + 1))
            if random.random() < takers(day):
                rows.append((*row, "quest", int(random.gamma(4, 50) * pay(day)) + 1))
    log = pd.DataFrame(rows, columns=["time", "account", "kind", "delta"])
    found = ledgerlib.load(log, config={"journal": {"one_sided": True}}).economy.shifts()
    return [(row.activity, row.shift, (row.day - FIRST).days) for row in found.itertuples()]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ({}, []),
        ({"pay": lambda day: 1.02**day}, []),
        ({"pay": lambda day: (day + 1) ** 0.5}, []),
        ({"pay": lambda day: 2 if day % 7 > 4 else 1}, []),
        ({"takers": lambda day: 0.9 if day < 3 else 0.02}, []),
        ({"takers": lambda day: 0.5 if day % 7 < 2 else 0}, []),
        ({"pay": lambda day: 2.5 if day in (40, 41) else 1}, [("quest", "burst", 40)]),
        ({"takers": lambda day: 0.5 if 45 <= day < 50 else 0}, [("quest", "burst", 45)]),
        (
            {
                "pay": lambda day: 40 if 40 <= day < 45 else 1,
                "takers": lambda day: 0.05 if day == 42 else 0.5,
            },
            [("quest", "burst", 40)],
        ),
        ({"pay": lambda day: 1.6 if day >= 31 else 1}, [("quest", "rose", 31)]),
        ({"pay": lambda day: 0.5 if day >= 60 else 1}, [("quest", "fell", 60)]),
        ({"takers": lambda day: 0.5 if day < 24 else 0.005}, [("quest", "stopped", 24)]),
        ({"takers": lambda day: 0.5 if day >= 66 else 0}, [("quest", "new", 66)]),
    ],
)
def test_only_a_real_change_is_a_shift(seed, game, expected):
    assert shifts(seed, **game) == expected


def test_a_few_days_show_no_shift():
    assert shifts(0, pay=lambda day: 3 if day > 2 else 1, days=6) == []
