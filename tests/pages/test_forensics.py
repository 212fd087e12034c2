import ast
import hashlib
import re

import nbformat
import pytest

from ledgerlib.pages import bundled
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
        ({"account": "Aloc"}, "value appeared from nowhere (Aloc)"),
        ({"asset": "crown-of-ash"}, "stated only"),
        ({"ref": "Zoëstan/quest/103", "method": "haircut"}, "270 currency/gold to follow"),
        ({"finding": "missing-link"}, "no amount to follow"),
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


@pytest.mark.parametrize(
    ("system", "finding", "title"),
    [
        ("vixen", "7a7bb024b7f5", "334 currency/gold short"),
        ("pithy", "b7bf8fe2a323", "200 chips short"),
    ],
)
def test_a_loss_is_headed_as_one(system, finding, title):
    text = page(source=DATA / system / "faulty/csv", finding=finding)
    assert f">{title}<" in text
    assert not re.search("really got it|It recovers", text)


@pytest.mark.parametrize(
    "asked", [{"finding": "retry-twin"}, {"kind": "starter"}, {"ref": "Zoëstan/quest/103"}]
)
def test_nobody_is_charged_without_proof(asked):
    text = page(source=DATA / "vixen/faulty/csv", **asked)
    assert "Compensating entries" not in text
    assert "only for open errors" in text


def test_a_name_brings_up_the_player_on_any_day(tmp_path):
    rows = [f"loot:{n},2026-07-{n // 3 + 1:02},world/loot,ann,10" for n in range(90)]
    rows.insert(42, "gift:1,2026-07-14 18:00,ann,thief,400")
    source = written(tmp_path, journal="\n".join(["ref,time,from,to,amount", *rows]))
    columns = '[columns]\nfrom = "from"\nto = "to"\namount = "amount"\nref = "ref"\ntime = "time"'
    (config := tmp_path / "game.toml").write_text(columns)
    text = page(source=source, config=config, account="ann", start="2026-07-14", end="2026-07-15")
    assert "went from 390 to 20. The largest change was 400 to thief in gift:1" in text
    assert not re.search("to follow|Compensating", text)


def test_the_cells_only_ask_and_chart():
    cells = nbformat.read(bundled.notebooks()["forensics"], 4).cells
    trees = [ast.parse(cell.source) for cell in cells if cell.cell_type == "code"]
    logic = ast.If, ast.IfExp, ast.For, ast.While, ast.comprehension
    assert not [node for tree in trees for node in ast.walk(tree) if isinstance(node, logic)]


def test_records_with_no_reducer_still_show_their_findings():
    assert "no amount to follow" in page(source=DATA / "roblox/faulty")
