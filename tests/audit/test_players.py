"""Segments, progress, experiments and solve against the model, on a game of each shape."""

import math
from collections import Counter
from copy import copy
from datetime import timedelta
from decimal import Decimal

import pandas as pd
import pytest

import ledgerlib
from tests.audit import model_economy as expected
from tests.audit.audits import END, START, activity_of, assert_table, records
from tests.audit.delivery import ACTIVITIES
from tests.audit.games import ESCROW, Export, generate
from tests.audit.model import Books, grouped, period_of, within
from tests.audit.model_players import Players

GAMES = [
    Export("legs", "csv", "ref related seq time kind owners", rows=1500),
    Export("transfers", "csv", "ref related seq time kind", places=2),
    Export("one-sided", "csv", "ref related seq time kind owners", places=2),
]
COLUMNS = ["level", "style", "age"]


@pytest.fixture(scope="module", params=GAMES, ids=str)
def game(request, tmp_path_factory):
    export, folder = request.param, tmp_path_factory.mktemp("game")
    [rows], owners = generate(export, seed=0)
    for row in rows:
        row["level"] = 1 + row["seq"] * 12 // len(rows) if row["seq"] % 9 else None
    books = Books([rows], export.one_sided, ESCROW, owners)
    legs_a_row = len(books.exported) // len(rows)
    levels = {id(leg): rows[n // legs_a_row]["level"] for n, leg in enumerate(books.exported)}
    accounts = sorted({leg.account for leg in books.owned if leg.account_class == "holder"})
    styles = {account: "ab"[n % 2] for n, account in enumerate(accounts[1:])}

    pd.DataFrame(rows, dtype=object).to_csv(folder / "log.csv", index=False)
    players = [(x, x, books.holder(x), styles.get(x)) for x in accounts]
    columns = ["account", "name", "owner", "style"]
    pd.DataFrame(players, columns=columns).to_csv(folder / "players.csv", index=False)
    config = {
        "logs": [{"files": "log*", "one_sided": export.one_sided, "keep": ["level"]}],
        "players": {"files": "players*", "owner": "owner", "keep": ["style"]},
        "accounts": {"escrow": list(ESCROW)},
        "activities": ACTIVITIES,
    }
    return ledgerlib.load(folder, config=config), Players(books, levels, styles)


@pytest.mark.parametrize("column", COLUMNS)
def test_flows(game, column):
    journal, model = game
    wanted = model.flows(lambda leg: (period_of(leg.day, "week"), leg.kind), column)
    key = f"period kind {column}"
    found = journal.flows("week", split=column).query("asset == 'gold'")
    assert_table(found, key, wanted, zeros_optional=True)
    found = journal.economy.flows("gold", by="week", split=column).drop(columns="net")
    assert_table(found, key, wanted, zeros_optional=True)


def test_where_is_one_part_of_a_split(game):
    journal, model = game
    table = model.flows(lambda leg: (activity_of(leg.kind),), "level")
    wanted = {activity: row for (activity, level), row in table.items() if level == 3}
    found = journal.economy.ranking("gold", where={"level": 3}).drop(columns="net")
    assert_table(found, "activity", wanted, zeros_optional=True)


@pytest.mark.parametrize("column", COLUMNS)
def test_wealth(game, column):
    journal, model = game
    for active_days in None, 3:
        fortunes = model.fortunes(column, END, active_days or math.inf)
        wanted = {value: expected.spread(held.values()) for value, held in fortunes.items()}
        found = journal.economy.wealth("gold", end=END, split=column, active_days=active_days)
        assert_table(found, column, wanted)
    wanted = {
        (days[-1], value): expected.spread(held.values())
        for days in model.books.periods("month").values()
        for value, held in model.fortunes(column, days[-1]).items()
    }
    found = journal.economy.wealth_history("gold", by="month", split=column)
    assert_table(found, f"day {column}", wanted)


@pytest.mark.parametrize("column", COLUMNS[:2])
def test_supply(game, column):
    journal, model = game
    found = journal.economy.supply("gold", START, END, "week", split=column)
    whole = journal.economy.supply("gold", START, END, "week").set_index("period")
    for name in "opening", "faucet", "sink", "closing", "dormant", "escrow":
        assert found.groupby("period")[name].sum().tolist() == whole[name].tolist()
    periods = model.books.periods("week", START, END)
    for row in records(found):
        days = periods[row["period"]]
        for name, day in ("opening", days[0] - timedelta(1)), ("closing", days[-1]):
            held = model.standings(column, day)
            assert row[name] == sum(gold for value, _, gold, _ in held if value == row[column])


@pytest.mark.parametrize("column", ["level", "age"])
def test_progress(game, column):
    journal, model = game
    assert_table(journal.economy.progress("gold", over=column), column, model.progress(column))


def test_time_to_afford(game):
    journal, model = game
    wanted = model.time_to_afford(150)
    assert len({row["share"] for row in wanted.values()}) > 3
    assert_table(journal.economy.time_to_afford(150, "gold"), "age", wanted)


def test_experiment(game):
    journal, model = game
    groups = model.experiment("style", activity_of, START, END)
    wanted = {
        (activity, group): {"players": players, "per_player": mean}
        | {"difference": mean - groups[activity, "a"][1]}
        for (activity, group), (players, mean, _) in groups.items()
    }
    found = journal.economy.experiment("style", "gold", START, END)
    assert_table(found, "activity group", wanted)
    for row in records(found.query("group == 'b'")):
        sides = [groups[row["activity"], group] for group in "ab"]
        error = math.sqrt(sum(variance / players for players, _, variance in sides))
        # Student's t for many players, and for three.
        assert 1.96 * error <= (row["high"] - row["low"]) / 2 <= 4.31 * error


def test_solve(game):
    journal, model = game
    books = model.books
    places = max(-Decimal(leg.delta).as_tuple().exponent for leg in books.exported)

    def ratio_at(scale):
        rules = {"bounty": str(scale)}, {}, START, END
        applied, refusals = expected.what_if(books, "gold", Decimal(1).scaleb(-places), *rules)
        imagined = copy(books)
        imagined.entries = grouped(applied, lambda leg: leg.entry)
        totals = Counter()
        for leg, faucet, sink in imagined.read_flows():
            if leg.asset == "gold" and within(leg.day, START, END):
                totals.update(faucet=faucet, sink=sink)
        return float(totals["sink"] / totals["faucet"]), len(refusals)

    target, refused = ratio_at(0.4)
    assert refused
    outcome = journal.economy.what_if({"bounty": 0.4}, asset="gold", start=START, end=END)
    assert outcome.sink_ratio == pytest.approx(target)
    scale = journal.economy.solve("bounty", "gold", target, START, END)
    assert ratio_at(scale)[0] == pytest.approx(target, rel=0.005)
