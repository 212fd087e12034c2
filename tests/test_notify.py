"""Messages to a listener on loopback."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

import ledgerlib
from ledgerlib.cli import main
from tests.journals import written
from tests.pages.cells import Run

pytest.importorskip("apprise")

SECRET = "s3cret-token"
HEALTHY = "seq,ref,account,asset,delta\n1,a,world/loot,gold,-5\n2,a,@everyone,gold,5\n"
BROKEN = HEALTHY + "3,b,@everyone,gold,-9\n4,b,world/shop,gold,9\n"


class Team(HTTPServer):
    """A chat service, and the runs that write to it."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Listener)
        self.folder, self.heard, self.down = folder, [], set()
        self.config, self.archive = folder / "ledgerlib.toml", folder / "archive"
        self.address = f"json://127.0.0.1:{self.server_port}/{SECRET}"
        self.config.write_text(f'[notify]\nurls = ["{self.address}"]\n')

    def run(self, *words):
        self.heard = []
        return main([*map(str, words), "--config", str(self.config)]), self.heard

    def night(self, journal, *command):
        export = written(self.folder / "export", journal=journal)
        return self.run(*command or ["verify"], export, "--archive", self.archive)


class Listener(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not (refused := self.path[1:] in self.server.down):
            self.server.heard.append(body["message"])
        self.send_response(500 if refused else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def team(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Team(tmp_path) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_news_is_sent_and_only_by_a_run_on_an_export(team):
    assert team.night(HEALTHY) == (0, [])
    status, [message] = team.night(BROKEN)
    assert status == 1
    assert "FAIL: 1 error" in message
    assert "went below zero" in message
    assert "@everyone" not in message
    assert team.night(BROKEN) == (1, [])
    assert team.run("verify", team.archive) == (1, [])
    assert team.run("balances", team.folder / "absent") == (2, [])
    assert not ledgerlib.verify_sources(team.folder / "export", config=team.config).ok
    assert Run("reconcile", source=team.folder / "export", config=team.config).failure
    assert team.heard == []


def test_a_failed_message_changes_no_verdict_and_goes_once_to_whoever_missed_it(team, capsys):
    team.config.write_text(f'[notify]\nurls = ["{team.address}-b", "{team.address}"]\n')
    team.down = {SECRET}
    status, [message] = team.night(BROKEN)
    assert status == 1
    said = capsys.readouterr()
    assert "address 2" in said.err
    assert SECRET not in said.err + said.out + str(contents(team.archive))
    team.down = set()
    _, [delayed] = team.night(BROKEN)
    assert delayed.startswith("Delayed from")
    assert delayed.endswith(message)
    assert team.night(BROKEN) == (1, [])


def test_a_run_that_could_not_run_says_so_and_leaves_the_archive_as_it_was(team):
    team.night(HEALTHY)
    before, team.down = contents(team.archive), {SECRET}
    assert team.run("verify", team.folder / "absent", "--archive", team.archive) == (2, [])
    assert contents(team.archive) == before
    team.down = set()
    status, [delayed] = team.night(HEALTHY)
    assert status == 0
    assert "COULD NOT RUN" in delayed
    team.config.write_text(team.config.read_text() + "[journal]\none_side = true\n")
    status, [message] = team.night(HEALTHY)
    assert status == 2
    assert "one_sided" in message


def test_the_report_sends_its_summary_and_keeps_the_address_out_of_its_files(team, monkeypatch):
    monkeypatch.setenv("TEAM_CHAT", team.address)
    team.config.write_text('[notify]\nurls = ["env:TEAM_CHAT"]\n')
    out = team.folder / "out"
    status, [message] = team.night(BROKEN, "report", "--out", out, "reconcile")
    assert status == 1
    assert message.strip() == (out / "summary.md").read_text("utf-8").strip()
    assert SECRET not in str(contents(team.folder))


@pytest.mark.parametrize(
    ("setting", "status", "cause"),
    [
        ('urls = ["env:UNSET_FOR_THIS_TEST"]', 0, "variable is not set"),
        (f'urls = ["nothing://{SECRET}"]', 0, "not an Apprise address"),
        (f'urls = "{SECRET}"', 2, "a list such as"),
        (f'url = ["{SECRET}"]', 2, "a list such as"),
    ],
)
def test_a_bad_address_shows_on_a_quiet_night_unquoted(team, capsys, setting, status, cause):
    team.config.write_text(f"[notify]\n{setting}\n")
    assert team.night(HEALTHY) == (status, [])
    said = capsys.readouterr().err
    assert cause in said
    assert SECRET not in said


def test_without_the_extra_the_verdict_stands(team, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert team.night(BROKEN) == (1, [])
    assert '".[notify]"' in capsys.readouterr().err
