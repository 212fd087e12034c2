"""The sections of the replay notebook, on each kind of source."""

from pathlib import Path

import pytest

import ledgerlib
from ledgerlib.pages import blocks, replay

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def page(monkeypatch):
    def page(journal, key=""):
        shown = []
        monkeypatch.setattr(blocks, "display", shown.append)
        replay.summary(journal)
        replay.step_through(journal, key)
        for section in replay.refusals, replay.losses, replay.unfinished:
            section(journal)
        return " ".join(getattr(block, "markup", None) or block.to_json() for block in shown)

    return page


def test_the_sample_records(page):
    text = page(replay.open_log({"source": "", "reducer": ""}), key="6109427627")
    for words in "3,733 applied", "Gold 733 → 0", "refused: once", "Gold 746 → 703", "tip:179619e0":
        assert words in text


def test_a_pithy_log_against_its_journal(page):
    sources = DATA / "pithy/requests/requests.jsonl.gz", DATA / "pithy/clean/csv"
    text = page(ledgerlib.load(*sources), key="alice")
    for words in "2,838 applied", "chips 0 → 2,000", "hold 200 chips", ">hand-3<", ">purged<":
        assert words in text


def test_a_vixen_log(page):
    text = page(ledgerlib.load(DATA / "vixen/requests"))
    for words in "1,247 applied", "+200 currency/gold", "refused: superseded", "loot/kill-70012":
        assert words in text


@pytest.mark.parametrize("source", ["vixen/clean/csv", "roblox/clean"])
def test_a_source_with_no_verdicts_says_so(page, source):
    assert "Nothing can be replayed" in page(ledgerlib.load(DATA / source))


def test_an_unknown_key_is_refused(page):
    with pytest.raises(ledgerlib.InputError, match="Did you mean 'alice'"):
        page(ledgerlib.load(DATA / "pithy/requests"), key="alise")
