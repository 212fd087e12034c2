from math import sqrt

import numpy as np
import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError, charts, cli
from ledgerlib.economy import what_if
from tests.journals import DATA, written

LOG = """time,ref,account,delta,kind,level,country,day
2026-03-01,a,ann,100,quest,2,DE,x
2026-03-02,b,bob,30,quest,10,,x
2026-03-03,c,ann,-40,sale,10,DE,x
2026-03-03,c,bob,38,sale,10,,x
2026-03-09,d,bob,5,quest,11,007,y
"""
CONFIG = """
[[logs]]
files = "log*"
one_sided = true
keep = ["level", "country", "day"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = written(tmp_path_factory.mktemp("segments"), log=LOG)
    (folder / "c.toml").write_text(CONFIG)
    return folder


@pytest.fixture(scope="module")
def economy(folder):
    return ledgerlib.load(folder / "log.csv", config=folder / "c.toml").economy


@pytest.fixture(scope="module")
def whole_sample():
    folder = DATA / "sample"
    return ledgerlib.load(folder / "journal", folder / "gems", config=folder / "ledgerlib.toml")


def test_numbers_sort_as_numbers_and_a_fee_falls_on_the_payer(economy):
    assert economy.ranking(split="level").values.tolist() == [
        [2, "quest", 100, 0, 100],
        [10, "quest", 30, 0, 30],
        [10, "sale", 0, 2, -2],
        [11, "quest", 5, 0, 5],
    ]
    assert economy.ranking(split="country")["country"].tolist() == ["(none)", "007", "DE", "DE"]


@pytest.mark.parametrize(
    ("where", "faucet"),
    [
        ({"level": 10}, 30),
        ({"level": "10.0"}, 30),
        ({"level": range(3, 99)}, 35),
        ({"level": 99}, 0),
        ({"country": "de", "age": 0}, 100),
        ({"country": [None, "007"]}, 35),
        ({"day": "y"}, 5),
    ],
)
def test_where(economy, where, faucet):
    assert economy.flows(where=where)["faucet"].sum() == faucet


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "contry"}, "Did you mean 'country'"),
        ({"where": {"country": "x' or true --"}}, "There is no country"),
        ({"where": "level=2"}, "Write where="),
        ({"split": "day"}, "has a column day of its own"),
        ({"active_days": 0}, "from 1"),
    ],
)
def test_refusals(economy, options, message):
    with pytest.raises(InputError, match=message):
        economy.wealth_history(**options)


def test_a_balance_moves_with_its_holder(economy):
    assert economy.wealth(split="level")[["level", "total"]].values.tolist() == [[10, 60], [11, 73]]
    assert economy.wealth(split="level", at="2026-03-01T12:00")["level"].tolist() == [2]
    assert economy.wealth(active_days=6)["total"].tolist() == [73]
    assert economy.wealth(active_days=7)["total"].tolist() == [133]
    [row] = economy.supply(by="all", where={"level": 10}).to_dict("records")
    assert [row[x] for x in ("faucet", "sink", "transferred", "closing")] == [30, 2, 32, 60]


def test_a_segments_supply_can_be_charted(economy):
    supply = economy.supply(where={"level": 10})
    assert supply["velocity"].isna().all()
    assert charts.pace(supply) is not None


def test_the_command(folder, capsys):
    command = ["flows", str(folder / "log.csv"), "--config", str(folder / "c.toml"), "--by", "all"]
    command += ["--format", "csv", "--split", "level", "--where", "age=0", "--where"]
    assert cli.main([*command, "age=7"]) == 0
    rows = [line.split(",") for line in capsys.readouterr().out.splitlines()]
    assert rows[0] == ["period", "asset", "kind", "level", "faucet", "sink"]
    assert [row[3:5] for row in rows[1:]] == [["2", "100"], ["10", "30"], ["11", "5"]]
    assert cli.main([*command, "age"]) == 2
    assert "Write COLUMN=VALUE" in capsys.readouterr().err


@pytest.mark.parametrize("column", ["level", "platform"])
def test_the_samples_parts_add_up(whole_sample, column):
    economy = whole_sample.economy
    questions = [
        (lambda **x: economy.breakdown("bounty", **x), "memo", "faucet"),
        (lambda **x: economy.prices(by="all", **x), "item", "value"),
        (lambda **x: economy.since("2026-07-25", **x), "activity", "net_after"),
        (lambda **x: economy.supply(by="month", **x), "period", "closing"),
    ]
    for ask, key, amount in questions:
        parts, whole = (frame.groupby(key)[amount].sum() for frame in (ask(split=column), ask()))
        assert parts.to_dict() == whole.to_dict()


def test_the_sample_shows_an_experiment_and_an_auction(whole_sample):
    economy = whole_sample.economy
    for period, differs in ({"end": "2026-07-24"}, False), ({"start": "2026-07-25"}, True):
        found = economy.experiment("variant", "gems", **period).set_index(["activity", "group"])
        assert (found["low"]["gem-login", "B"] > 0) == differs
    log = pd.read_csv(DATA / "sample/gems/gem_log.csv.gz").query("reason == 'auction'")
    sales = log.query("item != 'gems'").merge(log.query("amount < 0"), on="txn")
    prices = economy.prices("gems", by="all").set_index(["market", "item"])["price"]
    assert prices["players"].to_dict() == pytest.approx(
        (-sales.groupby("item_x")["amount_y"].mean()).to_dict()
    )
    assert set(prices["vendor sells"]) == {15}


def test_newcomers_do_not_count_against_later_ages(ledger_of):
    text = """
        1 q:1 world/q gold -5, ann gold 5
        1 q:2 world/q gold -5, left gold 5
        3 q:3 world/q gold -5, ann gold 5
        3 q:4 world/q gold -5, new gold 5
    """
    economy = ledger_of(text).economy
    assert economy.time_to_afford(10).values.tolist() == [[0, 0], [1, 0], [2, 0.5]]
    with pytest.raises(InputError, match="above zero"):
        economy.time_to_afford("a lot")


def trial(amounts, groups):
    players = [f"p{n}" for n in range(len(amounts))]
    log = pd.DataFrame({"account": players, "delta": amounts, "kind": "quest", **groups})
    config = {"logs": [{"one_sided": True, "keep": list(groups)}]}
    return ledgerlib.load(log, config=config).economy


def test_the_interval_is_welchs():
    economy = trial([1, 2, 3, 11, 12, 13], {"ab": list("AAABBB"), "same": "A"})
    margin = 2.7764 * sqrt(2 / 3)  # the table's t, for 4 degrees of freedom
    assert economy.experiment("ab").values[1, 2:].tolist() == pytest.approx(
        [3, 12, 10, 10 - margin, 10 + margin], abs=1e-3
    )
    with pytest.raises(InputError, match="no comparison"):
        economy.experiment("same")


def test_about_one_interval_in_twenty_misses_zero_on_random_splits():
    random, players, activities = np.random.default_rng(0), 200, 600
    log = pd.DataFrame(
        {
            "account": np.tile([f"p{n}" for n in range(players)], activities),
            "kind": np.repeat([f"k{n}" for n in range(activities)], players),
            "delta": random.lognormal(4, 1, players * activities).round().astype(int),
            "ab": np.tile(["A", "B"], players * activities // 2),
        }
    )
    config = {"logs": [{"one_sided": True, "keep": ["ab"]}]}
    found = ledgerlib.load(log, config=config).economy.experiment("ab").query("group == 'B'")
    assert 0.03 <= ((found["low"] > 0) | (found["high"] < 0)).mean() <= 0.07


def test_solve_is_proved_by_what_if(sample):
    economy, period = sample.economy, {"start": "2026-07-25"}
    assert economy.what_if(**period).sink_ratio == economy.supply(by="all", **period).sink_ratio[0]
    scale = economy.solve("repair", sink_ratio=0.7, **period)
    outcome = economy.what_if({"repair": scale}, **period)
    assert outcome.sink_ratio == pytest.approx(0.7, rel=0.001)
    assert not outcome.unaffordable.empty
    reached = economy.what_if({"quest": 0}).sink_ratio
    with pytest.raises(InputError, match=f"nearest is {reached:.3f}, at a scale of 0"):
        economy.solve("quest", sink_ratio=2)


def test_solve_needs_few_replays_where_refusals_bend_the_ratio(sample, monkeypatch):
    scales, totals = [], what_if.totals
    monkeypatch.setattr(what_if, "totals", lambda *given: scales.append(given) or totals(*given))
    economy, period = sample.economy, {"start": "2026-07-25"}
    scale = economy.solve("repair", sink_ratio=0.9, **period)
    assert economy.what_if({"repair": scale}, **period).sink_ratio == pytest.approx(0.9, rel=0.001)
    assert len(scales) <= 4


def test_solve_reaches_past_scales_that_rounding_undoes():
    log = pd.DataFrame(
        {"account": "ann", "delta": [100, *[-1] * 10], "kind": ["pay", *["fee"] * 10]}
    )
    economy = ledgerlib.load(log, config={"journal": {"one_sided": True}}).economy
    with pytest.raises(InputError, match=r"nearest is 0\.200"):
        economy.solve("fee", sink_ratio=0.17)
