import hashlib
import re

import pytest

from tests.journals import DATA, written
from tests.pages.cells import Run


def page(**parameters):
    return Run("forensics", **parameters).markup


def test_the_samples_case_file(tmp_path):
    text = page(plan_folder=tmp_path)
    assert f"{2047 + 3887 + 7382:,} gold too much" in text
    assert "The first bad op is mail-return:15361" in text
    assert text.count("[chart]") == 2
    assert hashlib.sha256((DATA / "sample/journal/journal.csv.gz").read_bytes()).hexdigest() in text
    assert "p000,gold,-" in (tmp_path / "entries.csv").read_text()


@pytest.mark.parametrize("system", ["vixen", "pithy"])
def test_a_healthy_journal_has_nothing_to_investigate(system):
    text = page(source=DATA / system / "clean/csv")
    assert "Nothing to investigate" in text
    assert "Compensating entries" not in text


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({}, "stated balances only"),
        ({"account": "Aloc"}, "journal only"),
        ({"asset": "crown-of-ash"}, "stated only"),
        ({"ref": "Zoëstan/quest/103", "method": "haircut"}, "270 currency/gold to follow"),
        ({"finding": "missing-link"}, "No value was created"),
        ({"kind": "starter", "asset": "gold"}, "12,000 currency/gold to follow"),
    ],
)
def test_each_way_into_a_real_export(asked, words):
    assert words in page(source=DATA / "vixen/faulty/csv", **asked)


def test_roblox_records():
    source = f"{DATA}/roblox/earlier\n{DATA}/roblox/faulty"
    assert "2,700 gold too much" in page(source=source, reducer=DATA / "roblox/reducer.py")


def test_the_inputs_are_the_files_read_with_no_more_of_their_paths_than_needed(tmp_path):
    (config := tmp_path / "game.toml").write_text("")
    source = f"{DATA}/roblox/earlier\n{DATA}/roblox/faulty"
    text = page(source=source, config=config, reducer=DATA / "roblox/reducer.py")
    listed = re.findall(r"<tr><td[^>]*>([^<]*)", text.partition("SHA-256")[2])
    read = ["earlier/entries.jsonl.gz", "faulty/entries.jsonl.gz", "game.toml", "reducer.py"]
    assert sorted(listed) == read


def test_a_players_text_stays_text(tmp_path):
    journal = "ref,account,delta\n<i>1,world/loot,-5\n<i>1,<script>x,9\n"
    text = page(source=written(tmp_path, journal=journal), account="<script>x")
    assert "&lt;script&gt;x" in text
    assert "<script>" not in text
    assert "<i>" not in text
