"""An archive whose manifest was put back equals one that never lost it."""

import random
import shutil
from pathlib import Path

import pytest

import ledgerlib
from tests.journals import DATA, FIVE, answers, essence, generate, saved

ONLY = FIVE + ",rewritten-history"
MAPPED = {"account": "player", "delta": "change", "ref": "txn"}


def plain(folder, seed, seq, mapped):
    """Five overlapping nights, with equal rows or a rewritten one, and balances from the third."""
    rows, stated = generate(seed)
    rows.sort(key=lambda row: row["time"])
    if not seq:
        rows = [{k: v for k, v in row.items() if k != "seq"} for row in rows]
        rows = [each for at, row in enumerate(rows) for each in [row] * (1 + (at % 17 == 0))]
    config = {"columns": {name: name for name in rows[0]} | MAPPED} if mapped else None
    if mapped:
        rows = [{MAPPED.get(k, k): v for k, v in row.items()} for row in rows]
    if mapped and seq:  # a table of balances may have the journal's names or ours
        stated = [{MAPPED.get(k, k): v for k, v in row.items()} for row in stated]
    for night in range(5):
        sent = rows[max(0, night * 40 - 10) : night * 40 + 40]
        if seq and night == 2:
            sent[0] = sent[0] | {"asset": "tin"}
        saved(folder / f"{night}/journal.csv", sent)
        if night >= 2:
            saved(folder / f"{night}/balances.csv", stated)
    return config


def known(folder, system, log):
    rows = answers(f"{system}/clean/csv/{log}.csv")
    for night in range(5):
        for table in (DATA / system / "clean/csv").iterdir():
            if table.name != f"{log}.csv.gz":
                (folder / str(night)).mkdir(parents=True, exist_ok=True)
                shutil.copy(table, folder / str(night))
        saved(folder / f"{night}/{log}.csv", rows[: len(rows) * (night + 1) // 5])


def state(archive):
    journal = ledgerlib.load(archive)
    findings = journal.verify(only=ONLY).findings
    acknowledged = {finding.id: finding.acknowledged for finding in findings}
    return journal.balances().to_csv(), len(journal.history()), essence(findings), acknowledged


SHAPES = {
    "seq": lambda folder: plain(folder, 1, seq=True, mapped=False),
    "no seq": lambda folder: plain(folder, 2, seq=False, mapped=False),
    "mapped": lambda folder: plain(folder, 3, seq=True, mapped=True),
    "mapped, no seq": lambda folder: plain(folder, 4, seq=False, mapped=True),
    "vixen": lambda folder: known(folder, "vixen", "live_ledger"),
    "pithy": lambda folder: known(folder, "pithy", "pithy_ledger_transactions"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_older_manifest_gives_the_same_archive(shape, tmp_path, screens_on):
    screens_on()
    config, rng = SHAPES[shape](tmp_path), random.Random(shape)
    whole, manifests = tmp_path / "whole", []

    def night(number, archive):
        return ledgerlib.nightly(tmp_path / str(number), archive=archive, config=config, only=ONLY)

    for number in range(4):
        findings = night(number, whole).findings
        manifests.append((whole / "manifest.json").read_bytes())
        for finding in rng.sample(findings, min(2, len(findings))):
            ledgerlib.acknowledge(finding.id, f"night {number}", archive=whole)
    before = state(whole)
    copies = [shutil.copytree(whole, tmp_path / f"restored-{at}") for at in range(4)]
    last = night(4, whole)
    after = state(whole)
    for copy, manifest in zip(copies, manifests, strict=True):
        (copy / "manifest.json").write_bytes(manifest)
        assert state(copy) == before
        report = night(4, copy)
        assert essence(report.findings) == essence(last.findings)
        assert state(copy) == after
        (copy / "manifest.json").write_bytes(manifests[0])
        assert state(copy) == after


@pytest.fixture
def restored(tmp_path):
    """An archive of three nights under the first night's manifest, and what it held."""
    plain(tmp_path, 1, seq=True, mapped=False)
    archive = tmp_path / "archive"
    ledgerlib.nightly(tmp_path / "0", archive=archive, only=ONLY)
    older = (archive / "manifest.json").read_bytes()
    for night in "12":
        ledgerlib.nightly(tmp_path / night, archive=archive, only=ONLY)
    held = state(archive)
    (archive / "manifest.json").write_bytes(older)
    return archive, held


def test_an_ack_takes_the_nights_back_first(restored):
    archive, held = restored
    id_ = next(id_ for id_, check, *_ in held[2] if check == "rewritten-history")
    ledgerlib.acknowledge(id_, "known", archive=archive)
    assert (state(archive)[:3], state(archive)[3][id_]) == (held[:3], "known")


def test_a_part_that_cannot_be_read_is_kept_and_reported_until_dealt_with(restored, tmp_path):
    archive, held = restored
    (part,) = archive.glob("parts/000002-*-journal.parquet")
    part.write_bytes(damaged := part.read_bytes()[:-9])
    for _ in range(3):
        assert part.name in str(ledgerlib.nightly(tmp_path / "1", archive=archive).notes)
        assert part.name in str(ledgerlib.load(archive).notes)
    assert (archive / "set-aside" / part.name).read_bytes() == damaged
    shutil.rmtree(archive / "set-aside")
    assert "set-aside" not in str(ledgerlib.nightly(tmp_path / "2", archive=archive).notes)
    assert state(archive)[:2] == held[:2]


@pytest.mark.parametrize("run", [1, 2, 9])
def test_a_copy_of_a_part_is_never_counted(run, tmp_path):
    plain(tmp_path, 2, seq=False, mapped=False)
    archive = tmp_path / "archive"
    ledgerlib.nightly(tmp_path / "0", archive=archive)
    (part,) = archive.glob("parts/*journal.parquet")
    shutil.copy(part, part.with_name(f"{run:06}-0a-journal.parquet"))
    ledgerlib.nightly(tmp_path / "0", archive=archive)
    assert len(ledgerlib.load(archive).history()) == 40
    assert (archive / f"set-aside/{run:06}-0a-journal.parquet").exists()


def test_nothing_in_a_released_archive_is_deleted_without_proof(tmp_path):
    fixture = Path(__file__).with_name("version_1")
    archive = shutil.copytree(fixture / "archive", tmp_path / "archive")
    for _ in range(3):
        ledgerlib.nightly(fixture / "night-2", archive=archive, only=FIVE)
    assert len(list(archive.glob("set-aside/000003-*-findings.json"))) == 1
