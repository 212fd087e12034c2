"""The sections of the replay notebook, on each kind of source."""

import pytest

import ledgerlib
from tests.journals import DATA
from tests.pages.cells import Run


def test_the_sample_records():
    page = Run("replay", key="6109427627")
    assert "applied 3,733" in page.text
    for words in "Gold 733 → 0", "refused: once", "Gold 746 → 703", "tip:179619e0":
        assert words in page.words


def test_a_pithy_log_against_its_journal():
    sources = [DATA / "pithy/requests/requests.jsonl.gz", DATA / "pithy/clean/csv"]
    page = Run("replay", source=sources, key="alice")
    assert "applied 2,838" in page.text
    for words in "chips 0 → 2,000", "hold 200 chips", ">hand-3<", ">purged<":
        assert words in page.words


def test_a_vixen_log():
    page = Run("replay", source=DATA / "vixen/requests")
    assert "applied 1,247" in page.text
    for words in "+200 currency/gold", "refused: superseded", "loot/kill-70012":
        assert words in page.words


@pytest.mark.parametrize("source", ["vixen/clean/csv", "roblox/clean"])
def test_a_source_with_no_verdicts_says_so(source):
    assert "Nothing can be replayed" in Run("replay", source=DATA / source).text


def test_an_unknown_key_is_refused():
    with pytest.raises(ledgerlib.InputError, match="Did you mean 'alice'"):
        Run("replay", source=DATA / "pithy/requests", key="alise")


def test_a_request_that_a_fresh_ref_would_have_had_refused_lost_nothing():
    spent = ledgerlib.load(DATA / "pithy/requests").forensics.replay.spent()
    assert spent["lost"].abs().max() == spent["lost"][0] == 190
    refused = spent[spent["refused_anyway"] == "insufficient_funds"]
    assert {456, 1463, 1645, 1886} <= set(refused["request"])  # those for 999,999 chips
    assert not refused["lost"].any()


def test_what_is_held_explains_each_refusal_for_lack_of_funds():
    replay, only_by_holds = ledgerlib.load(DATA / "pithy/requests").forensics.replay, 0
    for key in "000123", "victor_10", "alice_51":
        steps = replay.steps(key)
        for step in steps.query("reason == 'insufficient_funds' and asked != ''").itertuples():
            *_, size, asset = step.asked.split()
            if asset == steps.attrs["asset"] and not size.startswith("+"):
                asked = abs(int(size.replace(",", "")))
                assert asked > step.balance - step.held
                only_by_holds += asked <= step.balance
    assert only_by_holds
    assert "chips held" in set(replay.state("alice")["field"])


def test_without_a_reducer_nothing_is_said_of_refusals():
    assert "No op was refused" not in Run("replay", source=DATA / "roblox/clean").text
