"""The screens must clear rows. Suspecting everything would give the same findings, slowly."""

import re
from pathlib import Path

import pytest

import ledgerlib
from ledgerlib.checks import twins
from ledgerlib.checks.screen.screen import screen_all
from tests.journals import DATA, generate, saved, written


def test_the_manuals_six_rows_leave_two_suspects(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.search(r"## Screens.*?```csv\n(.*?)```", manual, re.DOTALL)[1]
    journal = ledgerlib.load(written(tmp_path, journal=rows))
    suspects = screen_all(journal.source, "")
    assert suspects.seqs.tolist() == [3, 4]
    counts = {group: len(hashes) for group, hashes in suspects.hashes.items()}
    assert counts == {"entry": 1, "ref": 0, "holding": 1}
    assert [finding.check for finding in journal.verify().findings] == [
        "unbalanced",
        "broken-chain",
    ]


@pytest.mark.parametrize("system", ["vixen", "pithy"])
def test_a_healthy_export_is_cleared_but_for_huge_amounts(system, screens_on):
    screens_on(700)
    journal = ledgerlib.load(DATA / system / "clean/csv")
    source = journal.source
    suspects = screen_all(source, twins.fingerprint(source.config))
    huge = journal.sql(f"select seq from postings where abs(delta) >= {2**48} order by seq")
    assert suspects.seqs.tolist() == huge["seq"].tolist()
    assert len(huge) < suspects.examined["legs"] / 100
    assert len(suspects.twin_seqs) < suspects.examined["legs"] / 2


@pytest.mark.parametrize("seed", range(5))
def test_one_edit_leaves_its_entry_and_a_few_rows_of_its_holding(seed, tmp_path, screens_on):
    screens_on()
    rows, stated = generate(seed, entries=200, faults=0)
    edited = rows[100 + seed]
    edited["delta"] += 1
    saved(tmp_path / "journal.csv", rows)
    saved(tmp_path / "balances.csv", stated)
    seqs = set(screen_all(ledgerlib.load(tmp_path).source, "").seqs.tolist())
    entry = {row["seq"] for row in rows if row["ref"] == edited["ref"]}
    holding = {row["seq"] for row in rows if row["account"] == edited["account"]}
    assert entry <= seqs <= entry | holding
    assert len(seqs - entry) <= 5
