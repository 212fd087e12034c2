"""One player's postings, for any period."""

from itertools import accumulate

import pytest

import ledgerlib
from tests.forensics.games import game, pay
from tests.journals import DATA


def test_a_period_keeps_the_balance_from_before_it():
    days = [pay(f"loot:{n}", "world/loot", "ann", 10**n, at=n * 86400) for n in range(4)]
    forensics = game(*days).forensics
    timeline = forensics.timeline("ann", start="2026-03-02", end="2026-03-04")
    assert timeline[["delta", "balance"]].to_numpy().tolist() == [[10, 11], [100, 111]]
    assert forensics.timeline("ann", start="2027-01-01").empty
    with pytest.raises(ledgerlib.InputError, match="give the next as the end"):
        forensics.timeline("ann", start="2026-03-02", end="2026-03-02")


def test_the_openings_of_the_unseen_account_run_in_the_order_shown():
    journal = ledgerlib.load(DATA / "sample/journal").slice("gold", start="2026-07-20")
    timeline = journal.forensics.timeline("world/unseen")
    assert len(timeline) > 20
    assert list(timeline["balance"]) == list(accumulate(timeline["delta"]))
    assert list(timeline["ref"]) == list(journal.history("world/unseen")["ref"])


def test_a_holder_is_found_by_the_name_that_a_page_prints():
    economy = ledgerlib.load(DATA / "vixen/clean/csv").economy
    top = economy.top_holders(most=50)
    shared = top[top["holder"].str.contains(", ")].iloc[0]
    name = shared["holder"]
    for printed in name, f"3. {name}", f"{name} (the largest holder)":
        assert economy.player(printed)["balance"].iloc[-1] == shared["balance"]


def test_a_period_of_an_undated_journal_is_refused():
    ledger = ledgerlib.Ledger()
    ledger.credit("ann", "gold", 5, "loot:1")
    with pytest.raises(ledgerlib.InputError, match="No row has a time"):
        ledger.journal().history(start="2026-03-02")
