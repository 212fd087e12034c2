"""An archive is judged alike however it is opened, and its old parts are read again in turn."""

import json

import pytest

import ledgerlib
from ledgerlib.archive.folder import writing
from ledgerlib.cli import main
from tests.journals import FIVE, saved


def paid(number):
    entry = {"ref": f"loot:{number}", "time": f"2026-03-01 09:{number:02}:00", "asset": "gold"}
    return [
        entry | {"seq": 2 * number - 1, "account": "world/loot", "delta": -5},
        entry | {"seq": 2 * number, "account": "ann", "delta": 5},
    ]


def test_one_archive_gives_one_verdict_however_it_is_opened(tmp_path, capsys):
    archive = tmp_path / "archive"

    def verdicts(tonight):
        reports = tonight, tonight.journal.verify(), ledgerlib.load(archive).verify()
        main(["verify", str(archive), "--format", "json"])
        printed = [*(report.to_json() for report in reports), capsys.readouterr().out]
        return {
            (report["verdict"], *((f["id"], f["severity"]) for f in report["findings"]))
            for report in map(json.loads, printed)
        }

    cut_off = saved(tmp_path / "1.csv", [*paid(1), paid(2)[0]])
    report = ledgerlib.nightly(cut_off, archive=archive)
    (id_,) = [finding.id for finding in report.findings]
    assert verdicts(report) == {("warn", (id_, "warning"))}

    report = ledgerlib.nightly(saved(tmp_path / "2.csv", paid(3)), archive=archive)
    assert verdicts(report) == {("fail", (id_, "error"))}

    ledgerlib.acknowledge(id_, "The leg was lost.", archive=archive)
    assert verdicts(ledgerlib.load(archive).verify()) == {("warn", (id_, "error"))}


def test_decay_that_leaves_a_files_dates_alone_is_found_within_a_few_nights(tmp_path):
    archive = tmp_path / "archive"

    def night(number):
        export = saved(tmp_path / f"{number}.csv", paid(number))
        return ledgerlib.nightly(export, archive=archive, only=FIVE)

    night(1)
    # A checksum that no longer fits, under an unchanged stamp, is how decay would look.
    with writing(archive) as folder:
        (log,) = folder.manifest["tables"].values()
        log["parts"][0]["sha256"] = "0" * 64
        folder.commit()
    assert night(2).ok
    with pytest.raises(ledgerlib.InputError, match="its checksum is wrong"):
        night(3)
