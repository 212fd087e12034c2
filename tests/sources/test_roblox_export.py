"""The export script of the docs, against a stub of Open Cloud on loopback."""

import importlib.util
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

import ledgerlib
from tests.sources.test_roblox import HOUR_AGO, NOW, PLAYERS, entry, found, leg, write

SCRIPT = Path(__file__).parents[2] / "docs" / "roblox_export.py"
KEYS = ["1", "2", "a/b #3", "Île", "5"]


class OpenCloud(BaseHTTPRequestHandler):
    """Lists two keys a page. `failures` has the answers that a key or a page gets first."""

    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        store, _, *key = map(unquote, url.path.split("/")[4:])
        start = int(parse_qs(url.query).get("pageToken", [0])[0])
        server.asked.append(subject := key[0] if key else (store, start))
        entries = server.stores.get(store)
        if self.headers["x-api-key"] != "secret":
            self.answer(401)
        elif server.failures.get(subject):
            self.answer(*server.failures[subject].pop(0))
        elif entries is None:
            self.answer(404)
        elif key:
            self.answer(200, body=entries[key[0]])
        else:
            page = {"dataStoreEntries": [{"id": key} for key in list(entries)[start : start + 2]]}
            token = str(start + 2) if start + 2 < len(entries) else ""
            self.answer(200, body=page | {"nextPageToken": token})

    def answer(self, status, retry_after=None, body=None):
        if status is None:  # hang up
            return
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def cloud(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), OpenCloud)
    server.stores = {"PlayerData": {key: entry(key) for key in KEYS}}
    server.failures, server.asked, server.waits, server.now = {}, [], [], NOW
    server.out = tmp_path / "entries.jsonl"

    spec = importlib.util.spec_from_file_location("roblox_export", SCRIPT)
    server.script = script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    script.BASE = f"http://127.0.0.1:{server.server_port}"
    script.time = SimpleNamespace(sleep=server.waits.append, time=lambda: server.now)
    assert SCRIPT.read_text().count("://") == 1, "BASE must be the script's only address"
    connect = socket.create_connection

    def connect_to_the_stub(address, *args):
        assert address == server.server_address
        return connect(address, *args)

    def run(*stores, universe="1"):
        assert script.BASE.startswith("http://127.0.0.1:")
        script.main([universe, *(stores or ["PlayerData"]), "--out", str(server.out)])
        return [json.loads(line)["id"] for line in server.out.read_text().splitlines()]

    monkeypatch.setattr(socket, "create_connection", connect_to_the_stub)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("ROBLOX_API_KEY", "secret")
    server.run = run
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    yield server
    server.shutdown()
    thread.join()
    server.server_close()


def test_every_key_is_exported_at_one_request_a_second(cloud):
    marker = entry("t", store="PlayerData_Tx") | {"value": {"Status": "Aborted", "Gen": 1}}
    cloud.stores["PlayerData_Tx"] = {"t": marker}
    assert cloud.run("PlayerData", "PlayerData_Tx") == ["t", *KEYS]
    assert cloud.waits == [1] * len(cloud.asked)
    assert list(cloud.out.parent.iterdir()) == [cloud.out]
    journal = ledgerlib.load(cloud.out, reducer=PLAYERS)
    assert journal.verify().ok and len(journal.sql("from states")) == len(KEYS)


def test_it_waits_and_retries(cloud):
    cloud.failures = {
        "2": [(429, "30"), (503, "Fri, 31 Dec 1999 23:59:59 GMT"), (None,), (500,)],
        ("PlayerData", 2): [(429, "7.5")],
    }
    assert cloud.run() == KEYS
    assert [wait for wait in cloud.waits if wait > 1] == [30, 2, 4, 8, 7.5]


def test_a_key_deleted_after_it_was_listed_is_left_out(cloud):
    cloud.failures = {"1": [(404,)], "5": [(200, None, {"id": "5", "state": "DELETED"})]}
    assert cloud.run() == KEYS[1:-1]


@pytest.mark.parametrize(
    "failures", [{"Île": [(429,)] * 10}, {"Île": [(403,)]}, {("PlayerData", 4): [(404,)]}]
)
def test_a_stop_leaves_no_export_and_the_next_run_resumes(cloud, failures):
    cloud.failures = failures
    with pytest.raises(SystemExit, match=r"resume|permissions"):
        cloud.run()
    (partial,) = cloud.out.parent.iterdir()
    for source in partial, partial.parent, f"{partial.parent}/*":
        with pytest.raises(ledgerlib.InputError):
            ledgerlib.load(source)
    with pytest.raises(SystemExit, match="another universe"):
        cloud.run(universe="2")
    assert cloud.run() == KEYS
    assert [cloud.asked.count(key) for key in KEYS[:3]] == [1, 1, 1]


def test_ctrl_c_can_be_resumed(cloud):
    def interrupt(seconds):
        if "2" in cloud.asked:
            raise KeyboardInterrupt

    cloud.script.time.sleep = interrupt
    with pytest.raises(SystemExit, match="resume"):
        cloud.run()
    cloud.script.time.sleep = cloud.waits.append
    assert not cloud.out.exists() and cloud.run() == KEYS


def test_a_misspelt_store_makes_no_export_and_an_export_is_never_replaced(cloud):
    with pytest.raises(SystemExit, match="no entries in 'Clan'"):
        cloud.run("PlayerData", "Clan")
    assert not cloud.out.exists() and cloud.run() == KEYS
    with pytest.raises(SystemExit):
        cloud.run()


@pytest.mark.parametrize(
    ("traded", "check"), [(HOUR_AGO + 9, "missing-partner"), (HOUR_AGO - 999, "unbalanced")]
)
def test_a_trade_during_a_long_stop_is_no_error(cloud, traded, check):
    cloud.now, cloud.failures = HOUR_AGO, {"2": [(403,)]}
    with pytest.raises(SystemExit):
        cloud.run()
    cloud.now = NOW
    cloud.stores["PlayerData"]["2"] = entry("2", leg(2, "Take", 5, at=traded))
    cloud.run()
    assert found(ledgerlib.load(cloud.out, reducer=PLAYERS)) == [check]


def test_an_earlier_exports_start_excuses_nothing_in_a_later_one(tmp_path):
    earlier = [entry("1", revised=1) | {"exportStarted": 1}, entry("2", revised=1)]
    later = [entry("1"), entry("2", leg(2, "Take", 5))]
    files = write(tmp_path / "a.jsonl", earlier), write(tmp_path / "b.jsonl", later)
    assert found(ledgerlib.load(*files, reducer=PLAYERS)) == ["unbalanced"]
