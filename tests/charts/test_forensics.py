import pandas as pd

from ledgerlib.charts import forensics as charts
from ledgerlib.forensics.roles import FREE, MADE, TRADED


def spreading(accounts):
    roles = {"p0": MADE} | {f"p{n}": (FREE, TRADED)[n % 2] for n in range(1, accounts)}
    rows = [
        (None, "p0", 10**7),
        *((f"p{n // 50}", f"p{n}", accounts // n) for n in range(1, accounts)),
    ]
    moves = pd.DataFrame(rows, columns=["giver", "taker", "amount"])
    times = pd.date_range("2026-01-01", periods=len(moves), freq="min", tz="UTC")
    return moves.assign(to=moves["taker"], how=moves["taker"].map(roles), time=times, asset="gold")


def test_thousands_of_accounts_make_a_dozen_nodes_that_hold_it_all():
    chart = charts.flow(spreading(5000), "gold")
    nodes = chart.layer[-1].data.to_dict("records")
    assert len(nodes) <= 14
    assert sum(node["holds"] for node in nodes) == 10**7
    assert len({(node["x"], node["y"]) for node in nodes}) == len(nodes)
    assert len(chart.to_json(indent=None)) < 50_000


def test_the_whereabouts_always_add_up_to_the_excess():
    levels = charts.whereabouts(spreading(5000), "gold").data
    assert len(levels) < 1000
    assert set(levels.groupby("time")["amount"].sum()) == {10**7}


def test_undated_moves_have_no_timeline():
    moves = spreading(5)
    assert charts.whereabouts(moves.assign(time=pd.NaT), "gold") is None
