"""Against a real server. `.ci/run` starts one and sets LEDGERLIB_TEST_POSTGRES."""

import gzip
import os
import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

import ledgerlib
from ledgerlib.core import progress
from tests.journals import DATA, FIVE, command

SERVER = os.environ.get("LEDGERLIB_TEST_POSTGRES", "")
PASSWORD = "s3cret-Xy"

pytestmark = pytest.mark.skipif(not SERVER, reason="LEDGERLIB_TEST_POSTGRES names no server")


def psql(address, script):
    line = ["psql", "-qv", "ON_ERROR_STOP=1", address]
    subprocess.run(line, input=script.encode(), check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def database():
    """Addresses of a new copy of the clean export: the owner's, and a reader's with a password."""
    name = f"test_{os.urandom(4).hex()}"
    psql(SERVER, f"create database {name}; create role {name} login password '{PASSWORD}';")
    server = urlsplit(SERVER)
    owner = server._replace(path=name).geturl()
    dump = gzip.decompress((DATA / "vixen/clean/dump.sql.gz").read_bytes()).decode()
    psql(owner, dump.replace("OWNER TO vixen", "OWNER TO current_user"))
    psql(owner, f"grant select on all tables in schema public to {name};")
    yield owner, f"postgresql://{name}:{PASSWORD}@{server.hostname}:{server.port}/{name}"
    psql(SERVER, f"drop database {name} with (force); drop role {name};")


def test_the_server_gives_the_same_postings_as_its_export(database):
    owner, reader = database
    ours = ledgerlib.load(reader).history().drop(columns="origin")
    assert ours.equals(ledgerlib.load(DATA / "vixen/clean/csv").history().drop(columns="origin"))
    psql(owner, "update live_ledger set at = '-infinity';")
    assert ledgerlib.load(reader).history()["time"].equals(ours["recorded"].rename("time"))


def test_a_write_between_two_tables_is_not_seen(database, monkeypatch):
    owner, reader = database

    def write_before_the_balances(doing):
        if "live_balance from" in doing:
            psql(owner, "update live_balance set quantity = quantity + 1;")

    monkeypatch.setattr(progress, "step", write_before_the_balances)
    assert ledgerlib.load(reader).verify(only=FIVE, require="balance-drift").findings == []
    assert not ledgerlib.load(reader).verify(only=FIVE).ok


def test_the_password_reaches_no_output(database, tmp_path):
    _, reader = database
    runs = [
        command(
            "report", "reconcile", reader, "--archive", tmp_path / "a", "--out", tmp_path / "o"
        ),
        command("report", "reconcile", f"{reader}_absent", "--out", tmp_path / "failed"),
        command("verify", reader.replace(PASSWORD, f"{PASSWORD}%zz")),
        command("verify", f"{reader}?password={PASSWORD}&nonsense=1"),
    ]
    assert [run.returncode for run in runs] == [0, 2, 2, 2]
    assert all(PASSWORD not in run.stdout + run.stderr for run in runs)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) > 8
    assert all(PASSWORD.encode() not in path.read_bytes() for path in files)


def test_the_manuals_cron_line_runs_as_written(database, tmp_path):
    owner, reader = database
    server = urlsplit(reader)
    psql(owner, f"create role audit login password '{PASSWORD}' in role {server.username};")
    psql(SERVER, f"create database game template {server.username};")
    (tmp_path / "ledger").mkdir()
    (tmp_path / "ledger/.venv").symlink_to(sys.prefix)
    (tmp_path / ".pgpass").write_text(f"*:*:game:audit:{PASSWORD}\n")
    (tmp_path / ".pgpass").chmod(0o600)
    line = re.search(r"^15 3 \* \* \* (.*)", (DATA.parent / "docs/vixen.md").read_text(), re.M)[1]
    bare = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "PGPORT": str(server.port)}
    try:
        ran = subprocess.run(line, shell=True, env=bare, capture_output=True, text=True)
    finally:
        psql(SERVER, "drop database game with (force); drop role audit;")
    assert ran.returncode == 0, ran.stderr
    assert (tmp_path / "ledger/report/reconcile.html").exists()
