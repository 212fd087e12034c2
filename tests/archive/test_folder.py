"""Nothing is lost: real processes are killed, starved of disk and run side by side."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import ledgerlib
from ledgerlib.core.database import Database
from tests.journals import FIVE, command, essence, generate, saved

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

# Runs a night, and kills itself just before or after the nth wait for the disk.
KILLED = """
import itertools, os, signal, sys
import ledgerlib.checks.run
from ledgerlib.cli import main

ledgerlib.checks.run.FEWEST_SCREENED_ROWS = 1
steps, fsync = itertools.count(1), os.fsync

def dying(descriptor):
    if next(steps) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    fsync(descriptor)

os.fsync = dying
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def nights(tmp_path):
    """An archive with one night in it, a second night, and both nights' rows."""
    rows, stated = generate(1, faults=0)
    rows.sort(key=lambda row: row["time"])
    ledgerlib.nightly(saved(tmp_path / "1.csv", rows[:24]), archive=tmp_path / "archive", only=FIVE)
    saved(tmp_path / "2/journal.csv", rows[24:])
    saved(tmp_path / "2/balances.csv", stated)
    return tmp_path / "archive", tmp_path / "2", rows


def size(archive):
    return len(ledgerlib.load(archive).history())


@posix
def test_a_kill_at_any_step_leaves_last_night_or_tonight(nights, tmp_path, screens_on):
    archive, tonight, rows = nights
    screens_on()
    sizes = set()
    for step in range(1, 100):
        copy = shutil.copytree(archive, tmp_path / f"killed-{step}")
        line = [sys.executable, "-c", KILLED, step, "verify", tonight, "--archive", copy]
        ended = subprocess.run([*map(str, line), "--only", FIVE], capture_output=True).returncode
        if ended != -signal.SIGKILL:
            break
        sizes.add(size(copy))
        assert ledgerlib.nightly(tonight, archive=copy, only=FIVE).findings == []
        assert size(copy) == len(rows)
        assert not [*copy.glob("set-aside"), *copy.glob(".pending-*")]
    assert (ended, sizes) == (0, {24, len(rows)})


@posix
@pytest.mark.parametrize("room", [0, 700, 3000])
def test_a_disk_that_takes_no_more_exits_2_and_loses_nothing(nights, room):
    import resource

    archive, tonight, rows = nights
    files = set(archive.rglob("*.*")) | {archive / "manifest.json.new"}
    full = command(
        *("verify", tonight, "--archive", archive),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    assert (size(archive), set(archive.rglob("*.*")) <= files) == (24, True)
    assert ledgerlib.nightly(tonight, archive=archive, only=FIVE).ok
    assert size(archive) == len(rows)


def test_runs_at_the_same_time_take_turns(nights):
    archive, tonight, rows = nights
    line = [sys.executable, "-m", "ledgerlib", "verify", tonight, "--archive", archive]
    runs = [subprocess.Popen([*line, "--only", FIVE], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert size(archive) == len(rows)
    assert len(ledgerlib.nightly(tonight, archive=archive).memory.nights) == 5


def test_an_open_notebook_neither_blocks_a_run_nor_is_broken_by_it(nights):
    """Pitfall 6."""
    archive, tonight, _ = nights
    assert command("verify", tonight, "--archive", archive).returncode == 0
    journal = ledgerlib.load(archive)
    before = journal.verify(only=FIVE).to_json()
    for _ in range(3):
        assert ledgerlib.nightly(tonight, archive=archive, only=FIVE).ok
    assert journal.verify(only=FIVE).to_json() == before


def test_a_damaged_or_lost_part_is_refused_by_name(nights):
    archive, tonight, _ = nights
    (part,) = archive.glob("parts/*.parquet")
    content = bytearray(part.read_bytes())
    content[len(content) // 3] ^= 1
    part.write_bytes(content)
    with pytest.raises(ledgerlib.InputError, match=f"{part.name} is damaged"):
        ledgerlib.nightly(tonight, archive=archive)
    part.unlink()
    with pytest.raises(ledgerlib.InputError, match=f"lost parts/{part.name}"):
        ledgerlib.load(archive)


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        (lambda text: text.replace('"version": 2', '"version": 3'), "format version 3"),
        (lambda text: text.replace('"runs": 1', '"runs": 0'), "manifest.json is damaged"),
        (lambda text: text[:50], "manifest.json is damaged"),
    ],
)
def test_a_newer_or_damaged_manifest_is_refused(nights, edit, refusal):
    archive, tonight, _ = nights
    manifest = archive / "manifest.json"
    manifest.write_text(edit(manifest.read_text()))
    with pytest.raises(ledgerlib.InputError, match=refusal):
        ledgerlib.nightly(tonight, archive=archive)
    assert list(archive.glob("parts/*.parquet"))


def test_a_folder_with_other_files_or_a_lost_manifest_is_left_alone(nights):
    archive, tonight, _ = nights
    (archive / "manifest.json").unlink()
    for folder in (archive, tonight):
        files = set(folder.rglob("*"))
        with pytest.raises(ledgerlib.InputError, match=r"no manifest\.json"):
            ledgerlib.nightly(tonight, archive=folder)
        assert set(folder.rglob("*")) == files


@pytest.mark.parametrize("harm", ["damaged", "deleted", "other hashes"])
def test_the_cache_is_rebuilt_when_it_cannot_be_trusted(harm, tmp_path, screens_on, monkeypatch):
    screens_on()
    rows, _ = generate(2, faults=0)
    archive = tmp_path / "archive"
    ledgerlib.nightly(saved(tmp_path / "1.csv", rows), archive=archive, only=FIVE)
    for file in archive.glob("cache/*"):
        if harm == "damaged":
            file.write_bytes(bytes(file.stat().st_size))
        elif harm == "deleted":
            file.unlink()
    if harm == "other hashes":  # as a new DuckDB might have
        start = Database.__init__

        def rehashing(self, *arguments):
            start(self, *arguments)
            joined = "concat_ws('|', a, b, c)"
            self.run(f"create macro hash(a, b := 0, c := 0) as md5_number_lower({joined})")

        monkeypatch.setattr(Database, "__init__", rehashing)
    again = [
        row | {"seq": row["seq"] + 9000, "time": "2027-01-01 10:00:00", "balance": ""}
        for row in rows
        if row["ref"] == "op:20"
    ]
    report = ledgerlib.nightly(saved(tmp_path / "2.csv", again), archive=archive, only=FIVE)
    assert [(finding.check, finding.ref) for finding in report.findings] == [
        ("repeated-ref", "op:20")
    ]


def test_a_version_1_archive_opens_whole_and_goes_on(tmp_path):
    fixture = Path(__file__).with_name("version_1")
    archive = shutil.copytree(fixture / "archive", tmp_path / "archive")
    assert json.loads((archive / "manifest.json").read_text())["version"] == 1
    exports = [fixture / "night-1", fixture / "night-2"]
    assert ledgerlib.load(archive).balances().equals(ledgerlib.load(*exports).balances())
    report = ledgerlib.nightly(exports[-1], archive=archive, only=FIVE)
    assert report.findings
    assert essence(report.findings) == essence(ledgerlib.load(*exports).verify(only=FIVE).findings)
    assert {(f.status, f.acknowledged) for f in report.findings} == {("standing", "known")}
    assert [night.postings for night in report.memory.nights] == [100, 87, 0]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_an_older_manifest_costs_no_stored_rows(nights):
    archive, tonight, _ = nights
    older = (archive / "manifest.json").read_bytes()
    ledgerlib.nightly(tonight, archive=archive)
    stored = {part.read_bytes() for part in archive.glob("parts/*journal.parquet")}
    (archive / "manifest.json").write_bytes(older)
    for _ in range(3):
        ledgerlib.nightly(tonight.with_name("1.csv"), archive=archive)
    assert stored <= set(contents(archive).values())


def test_superseded_files_go_and_nothing_is_set_aside(nights):
    archive, tonight, _ = nights
    ledgerlib.nightly(tonight, archive=archive)
    for has in range(4):
        table = saved(archive.parent / "alone/balances.csv", [{"account": "ann", "balance": has}])
        report = ledgerlib.nightly(table, archive=archive)
    assert len(list(archive.rglob("*balances.parquet"))) == 2
    assert not any("set-aside" in note for note in report.notes)


@pytest.mark.parametrize("name", ["archive", "new/archive", "empty"])
def test_a_refused_run_changes_nothing(nights, tmp_path, name):
    (tmp_path / "empty").mkdir()
    (tmp_path / "archive/parts/000009-0a-journal.parquet").write_text("unnamed")
    before, archive = contents(tmp_path), tmp_path / name
    for refused in (
        lambda: ledgerlib.acknowledge("mistyped", "known", archive=archive),
        lambda: ledgerlib.nightly(tmp_path / "absent.csv", archive=archive),
        lambda: ledgerlib.nightly(
            tmp_path / "2/journal.csv", archive=archive, require="balance-drift"
        ),
    ):
        with pytest.raises(ledgerlib.InputError):
            refused()
        assert contents(tmp_path) == before
