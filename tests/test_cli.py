import csv
import io
import json
import subprocess
import sys

import pytest

from ledgerlib.cli import main
from tests.journals import DATA, command, written

JOURNAL = """
    ref,time,kind,account,asset,delta
    a,2026-03-01 09:00,loot,world/loot,gold,-50
    a,2026-03-01 09:00,loot,ann,gold,50
    b,2026-03-02 09:00,shop,ann,gold,-20
    b,2026-03-02 09:00,shop,world/shop,gold,20
"""


@pytest.fixture
def run(capsys):
    return lambda *arguments: (main([*map(str, arguments)]), *capsys.readouterr())


def test_exit_statuses_tell_clean_from_broken_from_unreadable(tmp_path):
    assert command("verify", DATA / "vixen/clean/parquet").returncode == 0
    assert command("verify", DATA / "vixen/faulty").returncode == 1
    unreadable = command("verify", tmp_path / "absent")
    assert (unreadable.returncode, unreadable.stdout) == (2, "")
    assert "Traceback" not in unreadable.stderr


def test_the_json_report_has_the_documented_shape(run):
    _, out, _ = run("verify", DATA / "vixen/faulty", "--only", "unbalanced", "--format", "json")
    report = json.loads(out)
    assert report["verdict"] == "fail"
    assert report["checks"] == [
        {"check": "unbalanced", "status": "failed", "examined": 1385, "findings": 4, "reason": None}
    ]
    assert sorted(finding["found"] for finding in report["findings"]) == ["-8", "1", "24", "306"]
    assert " ".join(report["findings"][0]) == (
        "id check severity ref account asset expected found message rows cause"
    )


def test_balances_flows_and_history_as_csv(run, tmp_path):
    folder = written(tmp_path, journal=JOURNAL)
    assert run("balances", folder, "--at", "2026-03-02", "--format", "csv")[1] == (
        "account,asset,balance,held\nann,gold,50,0\nworld/loot,gold,-50,0\n"
    )
    assert run("flows", folder, "--format", "csv")[1] == (
        "period,asset,kind,faucet,sink\n2026-03-01,gold,loot,50,0\n2026-03-02,gold,shop,0,20\n"
    )
    out = run("history", folder, "--account", "ann", "--format", "csv")[1]
    assert [row["delta"] for row in csv.DictReader(io.StringIO(out))] == ["50", "-20"]


def test_a_small_verify_imports_nothing_heavy():
    code = (
        "import sys; from ledgerlib.cli import main; main(['verify', sys.argv[1]]); "
        "print({'pandas', 'pyarrow', 'numpy', 'altair', 'pydantic', 'pyspark'} & set(sys.modules))"
    )
    out = subprocess.check_output(
        [sys.executable, "-c", code, DATA / "vixen/faulty/csv"], text=True
    )
    assert out.splitlines()[-1] == "set()"


@pytest.mark.parametrize(
    ("period", "refs"),
    [
        (["--start", "2026-03-02"], ["b"]),
        (["--end", "2026-03-02"], ["a"]),
        (["--start", "2026-03-01T09:00Z", "--end", "2026-03-02T10:00+01:00"], ["a"]),
    ],
)
def test_history_gives_a_period_without_its_end(run, tmp_path, period, refs):
    source = written(tmp_path, journal=JOURNAL)
    _, out, _ = run("history", source, "--account", "ann", *period, "--format", "csv")
    assert [row["ref"] for row in csv.DictReader(io.StringIO(out))] == refs


def test_no_option_is_ignored_in_silence(run, tmp_path, capsys):
    source = written(tmp_path, journal=JOURNAL)
    assert "reducer was not used" in run("flows", source, "--reducer", "game.py")[2]
    assert "--config was not used" in run("init", tmp_path / "lab", "--config", "game.toml")[2]
    report = "report", "economy", source, "--out", tmp_path / "out"
    assert "given twice" in run(*report, "--config", "a.toml", "-p", "config", "b.toml")[2]
    _, _, said = run(*report, "--archive", tmp_path / "absent", "--strict")
    assert "There is no archive" in said
    with pytest.raises(SystemExit):
        run("verify", source, "--require", "overdraft", "--require", "unbalanced")
    assert "--require is given twice" in capsys.readouterr().err
