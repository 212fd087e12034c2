import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA, errors, generate, saved, written


def held(balances, asset=None):
    """The holdings that have something, less the account that openings are posted against."""
    rows = balances.itertuples(index=False, name=None)
    return {r for r in rows if any(r[2:]) and r[0] != "world/unseen" and asset in (None, r[1])}


def middle(journal):
    days = sorted(set(journal.flows()["period"]) - {"undated"})
    return days[len(days) // 3], days[2 * len(days) // 3]


@pytest.mark.parametrize("export", ["vixen/clean/parquet", "pithy/clean/csv"])
def test_a_period_of_a_healthy_export_has_its_flows_and_balances_and_no_error(export):
    whole = ledgerlib.load(DATA / export, config={"archive": {"max_age_hours": 1}})
    start, end = middle(whole)
    part, flows = whole.slice(start=start, end=end), whole.flows()
    inside = flows[(flows["period"] >= start) & (flows["period"] < end)]
    pd.testing.assert_frame_equal(part.flows(), inside.reset_index(drop=True))
    assert held(part.balances()) == held(whole.balances(end))
    assert held(part.balances(start)) == held(whole.balances(start))
    assert errors(part.verify()) == []
    assert errors(whole.slice(start=start).verify()) == []
    assert errors(whole.slice(end=end).verify()) == []


def test_an_asset_keeps_its_findings_and_their_ids():
    whole = ledgerlib.load(DATA / "vixen/faulty/csv")
    only = "unbalanced,broken-chain,balance-drift,overdraft"
    gold = [f.id for f in whole.verify(only).findings if f.asset == "currency/gold"]
    assert [f.id for f in whole.slice("gold").verify(only).findings] == gold != []


@pytest.mark.parametrize("seed", range(3))
def test_a_slice_of_a_journal_that_starts_mid_history(tmp_path, seed):
    rows, _ = generate(seed, faults=0)
    whole = ledgerlib.load(saved(tmp_path / "journal.csv", rows[50:]))
    for start in (None, "2026-03-06"):
        assert held(whole.slice("ore", start).balances()) == held(whole.balances(), "ore")


def test_times_that_run_against_the_order_split_no_entry_and_break_no_chain(tmp_path):
    journal = """
        seq,entry,time,account,delta,balance
        1,a,2026-04-01T10:00:00Z,world/loot,-5,-5
        2,a,2026-04-01T10:00:00Z,ann,5,5
        3,b,2026-04-02T00:00:01Z,world/loot,-2,-7
        4,b,2026-04-02T00:00:01Z,ann,2,7
        5,c,2026-04-01T23:59:59Z,world/loot,-1,-8
        6,c,2026-04-02T00:00:02Z,ann,1,8
        7,d,,world/loot,-4,-12
        8,d,,ann,4,12
    """
    part = ledgerlib.load(written(tmp_path, journal=journal)).slice(start="2026-04-02")
    assert part.history("ann")["delta"].tolist() == [6, 2, 4]
    assert errors(part.verify()) == []


def test_an_empty_slice_is_refused():
    with pytest.raises(InputError, match="slice is empty"):
        ledgerlib.load(DATA / "pithy/clean/csv").slice(start="2100-01-01")


@pytest.mark.spark
def test_spark_cuts_the_same_slice(spark, agree):
    export = DATA / "vixen/clean/parquet"
    local = ledgerlib.load(export)
    period = middle(local)
    ours = ledgerlib.load(export, engine=spark).slice("gold", *period)
    theirs = local.slice("gold", *period)
    agree(ours, theirs)
    ref = theirs.sql("select min(ref) from movements where kind = 'loot'").iloc[0, 0]
    traces = [journal.forensics.trace(ref=ref) for journal in (ours, theirs)]
    pd.testing.assert_frame_equal(*traces)
    assert len(traces[0])
