from collections import Counter
from decimal import Decimal

import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA, generate, saved

EVE = DATA.parent.parent / "shared/public/eve-mer"
STORY = """
    1 loot:1 world/loot gold -100, ann gold 100
    1 loot:2 world/loot gold -50, bob gold 50
    2 shop:1 ann gold -30, world/shop gold 30
    3 mail:1 ann gold -20, world/mail gold 20
    5 loot:3 world/loot gold -10, ann gold 17
    6 gift:1 world/unseen gold -4, bob gold 4
"""


def test_the_bridge_line_by_line(ledger_of):
    bridge = ledger_of(STORY, {"economy": {"dormant_days": 3}}).economy.supply()
    assert bridge.drop(columns=["sink_ratio", "velocity", "net_per_holder"]).values.tolist() == [
        ["2026-03-01", 0, 150, 0, 0, 0, 150, 150, 0, 0, 2],
        ["2026-03-02", 150, 0, 30, 0, 0, 120, 120, 0, 0, 1],
        ["2026-03-03", 120, 0, 0, 0, 0, 120, 100, 0, 20, 1],
        ["2026-03-04", 120, 0, 0, 0, 0, 120, 50, 50, 20, 0],
        ["2026-03-05", 120, 10, 0, 0, 7, 137, 67, 50, 20, 1],
        ["2026-03-06", 137, 0, 0, 4, 0, 141, 121, 0, 20, 1],
    ]


def test_a_period_opens_with_what_came_before(ledger_of):
    economy = ledger_of(STORY).economy
    [row] = economy.supply(start="2026-03-02", end="2026-03-05", by="all").to_dict("records")
    assert (row["opening"], row["closing"], row["sink_ratio"]) == (150, 137, 3)
    assert row["net_per_holder"] == -20
    assert row["velocity"] == pytest.approx(50 / ((120 * 3 + 137) / 4) * 30 / 4)


def test_undated_postings_have_a_row_of_their_own(ledger_of):
    economy = ledger_of(STORY + "- loot:4 world/loot gold -9, bob gold 9").economy
    bridge = economy.supply(by="month")
    assert bridge[["period", "faucet", "closing"]].values.tolist() == [
        ["undated", 9, 9],
        ["2026-03-01", 160, 150],
    ]
    assert economy.supply(start="2026-03-01", by="all")["opening"].tolist() == [9]


@pytest.mark.parametrize(
    "export", ["vixen/clean/csv", "vixen/faulty/csv", "pithy/clean/csv", "roblox/clean"]
)
def test_real_exports_close_on_their_balances_and_flows(export):
    reducer = DATA / "roblox/reducer.py" if "roblox" in export else None
    journal = ledgerlib.load(DATA / export, reducer=reducer)
    held = "select asset, sum(delta) from postings where class in ('holder', 'escrow') group by 1"
    supply, flows = dict(journal.sql(held).values), journal.flows()
    for asset in journal.economy.assets()["asset"][:3]:
        bridge, columns = journal.economy.supply(asset), ["period", "kind", "faucet", "sink"]
        assert bridge["closing"].iloc[-1] == supply[asset]
        assert bridge["opening"][1:].tolist() == bridge["closing"][:-1].tolist()
        assert "faulty" in export or not bridge["unexplained"].any()
        ours = journal.economy.flows(asset, by="day")[columns]
        assert ours.values.tolist() == flows[flows["asset"] == asset][columns].values.tolist()


@pytest.mark.parametrize(("seed", "unit"), [(1, 1), (2, 10**20), (3, Decimal("0.01"))])
def test_closing_and_dormant_agree_with_a_replay(tmp_path, seed, unit):
    rows, _ = generate(seed, entries=90, unit=unit)
    config = {"economy": {"dormant_days": 1 + seed % 2}}
    economy = ledgerlib.load(saved(tmp_path / "j.csv", rows), config=config).economy
    for row in economy.supply("gold").to_dict("records"):
        day, balances, seen = pd.Timestamp(row["period"]).date(), Counter(), {}
        for leg in sorted(rows, key=lambda leg: leg["time"]):
            if leg["time"].date() <= day and "world" not in leg["account"]:
                balances[leg["account"]] += leg["delta"] * (leg["asset"] == "gold")
                seen[leg["account"]] = leg["time"].date()
        away = [name for name in seen if (day - seen[name]).days >= 1 + seed % 2]
        assert row["closing"] == balances.total()
        assert row["dormant"] == sum(balances[name] for name in away)


@pytest.mark.skipif(not EVE.exists(), reason="EVE's report is not part of the project")
def test_eve_online_to_the_cent_and_in_one_chart():
    from ledgerlib.charts import economy as charts

    days = pd.read_csv(EVE / "sinks_and_faucets_2021-07_2022-12.csv", dtype=str)
    rows = days.melt(["history_date", "entry_name"], ["entry_sink_value", "entry_faucet_value"])
    rows = rows.set_axis(["time", "kind", "label", "delta"], axis=1).assign(account="everyone")
    economy = ledgerlib.load(rows, config={"journal": {"one_sided": True}}).economy
    answer = pd.read_csv(EVE / "answer_monthly.csv", dtype=str)
    assert economy.supply(by="month")[["period", "faucet", "sink"]].values.tolist() == [
        [f"{month}-01", Decimal(faucets), -Decimal(sinks)]
        for month, faucets, sinks in answer.values[:, :3]
    ]
    assert len(charts.ranking(economy.ranking(), "ISK").layer[1].data) == 63


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"asset": "gld"}, "Did you mean 'gold'"),
        ({"start": "2026-03-05", "end": "2026-03-02"}, "after its end"),
        ({"start": "2027-01-01"}, "runs from 2026-03-01 to 2026-03-06"),
        ({"end": "2026-03-02T18:00"}, "whole UTC days"),
        ({"end": "Tuesday"}, "is not a time"),
        ({"by": "weak"}, "Did you mean 'week'"),
    ],
)
def test_bad_choices_are_named(ledger_of, options, message):
    with pytest.raises(InputError, match=message):
        ledger_of(STORY).economy.supply(**options)


def test_a_stray_year_makes_coarser_steps_and_no_more_rows():
    times = ["1970-01-01", "2026-03-01"]
    rows = pd.DataFrame({"time": times, "from": "world/loot", "to": "ann", "amount": 5})
    economy = ledgerlib.load(rows).economy
    assert economy.supply()["closing"].tolist() == [5] * 56 + [10]
    assert economy.wealth_history()["total"].tolist() == [5] * 56 + [10]


def test_opening_balances_are_no_faucet(ledger_of):
    balances = "account,asset,balance\nann,gold,70\n"
    config = {"journal": {"opening": "stated"}}
    journal = ledger_of("1 loot:1 world/loot gold -5, ann gold 5", config, balances=balances)
    assert journal.economy.supply().values[0, 1:7].tolist() == [65, 5, 0, 0, 0, 70]
    assert journal.economy.what_if({"loot": 0}).supply["what_if"].tolist() == [65, 65]
