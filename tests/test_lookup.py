import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from ledgerlib.sources import lookup
from tests.journals import DATA

UUID = "{0}0000000-0000-0000-0000-000000000000/{0}1111111-0000-0000-0000-000000000000"
ANN, BOB, TWIN = (UUID.format(letter) for letter in "abc")


def asset(source, given):
    return lookup.asset(source.db, given)


@pytest.fixture(scope="module")
def source():
    rows = [
        (f"{ANN}/loot/kill-7", ANN, "currency/gold"),
        (f"{BOB}/loot/kill-7", BOB, "items/gem"),
        ("gift:1:out", TWIN, "currency/gem"),
        ("gift:1:in", "007", "items/gem"),
        ("it's 100%", "7", "items/gem"),
    ]
    log = pd.DataFrame(rows, columns=["ref", "account", "asset"]).assign(delta=1)
    names = pd.DataFrame({"account": [ANN, BOB, TWIN], "name": ["Ann", "Bob", "Bob"]})
    return ledgerlib.load(log, names).source


@pytest.mark.parametrize(
    ("given", "account"),
    [("Ann", ANN), ("ann", ANN), ("b1111111", BOB), (TWIN, TWIN), ("007", "007"), (7, "7")],
)
def test_accounts(source, given, account):
    assert lookup.account(source, given) == account


def test_assets_and_refs(source):
    assert lookup.asset(source.db, "gold") == "currency/gold"
    assert lookup.refs(source, "Ann/loot/kill-7") == [f"{ANN}/loot/kill-7"]
    assert lookup.refs(source, "it's 100%") == ["it's 100%"]
    with pytest.raises(InputError, match="More than one ref"):
        lookup.refs(source, "kill-7")


def test_a_pithy_transfer_is_found_by_the_ref_that_its_halves_share():
    journal = ledgerlib.load(DATA / "pithy/clean/csv")
    (half,) = journal.sql("select min(ref) as ref from postings where ref like '%:out'")["ref"]
    ref = half.removesuffix(":out")
    for each in journal, journal.slice():
        assert lookup.refs(each.source, ref) == [f"{ref}:in", half]


def test_a_vixen_player_with_no_name_is_found_by_the_start_of_either_half():
    [ledger] = (DATA / "vixen/clean/csv").glob("live_ledger.*")
    journal = ledgerlib.load(ledger)
    (account,) = journal.sql("select min(account) as a from postings where class = 'holder'")["a"]
    assert lookup.account(journal.source, account[37:47]) == account
    assert lookup.account(journal.source, account[:47]) == account


def test_a_vixen_ref_is_found_by_any_ending():
    journal = ledgerlib.load(DATA / "vixen/bridged/csv")
    (ref,) = journal.sql("select max(ref) as ref from postings where ref like '%/gameplay/%'")[
        "ref"
    ]
    legs = journal.sql(f"select seq from postings where ref = '{ref}' order by seq")["seq"].tolist()
    pieces = ref.split("/")
    for ending in ("/".join(pieces[start:]) for start in (0, 1)):
        assert journal.history(ref=ending)["seq"].tolist() == legs
    with pytest.raises(InputError, match="More than one ref"):
        journal.history(ref=pieces[-1])


@pytest.mark.parametrize(
    ("find", "given", "message"),
    [
        (lookup.account, "Bob", f"(?s)More than one.*{BOB}.*{TWIN}"),
        (asset, "gem", "(?s)currency/gem.*items/gem"),
        (lookup.account, "Anne", "Did you mean 'Ann'"),
        (asset, "currency/glod", "Did you mean 'currency/gold'"),
        (asset, "glod", "Did you mean 'gold'"),
        (lookup.account, "' or true --", "There is no account"),
    ],
)
def test_what_is_ambiguous_or_misspelt_is_refused(source, find, given, message):
    with pytest.raises(InputError, match=message):
        find(source, given)
