"""Real signals, each sent when the process says that it has reached the point under test."""

import os
import signal
import subprocess
import sys

import nbformat
import psutil
import pytest

import ledgerlib
from tests.archive.test_folder import contents
from tests.journals import generate, saved

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals"),
    pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"]),
]

PRELUDE = """
import os, signal, sys, threading
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"

def reached(*_, **__):
    with open(os.environ["REACHED"], "w") as pipe:
        pipe.write(str(os.getpid()))

def wait(*_, **__):
    reached()
    threading.Event().wait()

def endless_query(db, *_):
    # The query itself opens the pipe, so the signal finds it running.
    db.run(f"copy (from range(10000000000000)) to '{os.environ['REACHED']}' (format csv)")
"""
POINTS = {
    "import": """
class Slow:
    def find_spec(self, name, *_):
        if name == "duckdb":
            wait()
sys.meta_path.insert(0, Slow())
""",
    "query": """
from ledgerlib.sources import loading
loading.build = lambda db, *_: endless_query(db)
""",
    "worker": """
from ledgerlib.archive import tables
tables.save = endless_query
""",
    "written": """
from ledgerlib.archive.folder import Folder
Folder.commit = wait
""",
    "shelved": """
import pathlib
replace = pathlib.Path.replace
pathlib.Path.replace = lambda path, to: (
    wait() if '"runs": 0' not in path.read_text() else replace(path, to)
)
""",
    "committed": """
from ledgerlib import output
output.show_report = wait
""",
}


@pytest.fixture
def stopped(tmp_path_factory, number):
    """Run a command until it reaches a point, and signal it. Gives its status."""
    own = tmp_path_factory.mktemp("stopped")
    os.mkfifo(own / "reached")
    (own / "tmp").mkdir()
    environment = os.environ | {"REACHED": str(own / "reached"), "TMPDIR": str(own / "tmp")}

    def run(point, *arguments):
        script = f"{PRELUDE}{point}\nfrom ledgerlib.cli import run\nrun()"
        line = [sys.executable, "-c", script, *map(str, arguments)]
        with subprocess.Popen(line, env=environment, stderr=subprocess.PIPE, text=True) as process:
            with (own / "reached").open("rb") as pipe:
                pipe.read(1)
                children = psutil.Process(process.pid).children(recursive=True)
                process.send_signal(number)
                while pipe.read(65536):
                    pass
            assert process.communicate(timeout=60)[1] == "Interrupted.\n"
        assert [child for child in children if child.is_running()] == []
        assert list((own / "tmp").iterdir()) == []
        return process.returncode

    return run


@pytest.fixture
def export(tmp_path):
    return saved(tmp_path / "journal.csv", generate(1, faults=0)[0])


@pytest.mark.parametrize("first_night", [True, False])
@pytest.mark.parametrize("point", ["import", "query", "worker", "written", "shelved"])
def test_a_stopped_night_leaves_nothing(stopped, export, tmp_path, point, first_night, number):
    archive = tmp_path / "archive"
    if not first_night:
        ledgerlib.nightly(saved(tmp_path / "1.csv", generate(1, faults=0)[0][:24]), archive=archive)
    before = contents(tmp_path)
    status = stopped(POINTS[point], "verify", export, "--archive", archive)
    assert status == (128 + number if point == "shelved" else 2)
    assert contents(tmp_path) == before


def test_a_night_that_was_stored_does_not_exit_2(stopped, export, tmp_path, number):
    status = stopped(POINTS["committed"], "verify", export, "--archive", tmp_path / "archive")
    assert status == 128 + number
    assert ledgerlib.load(tmp_path / "archive").balances().equals(ledgerlib.load(export).balances())


def test_a_stopped_report_ends_its_kernel_and_the_kernels_night(stopped, export, tmp_path):
    night = f"import ledgerlib; ledgerlib.nightly({str(export)!r}, archive={str(tmp_path / 'a')!r})"
    cell = nbformat.v4.new_code_cell(PRELUDE + POINTS["worker"] + night)
    parameters = nbformat.v4.new_code_cell('source = ""', metadata={"tags": ["parameters"]})
    nbformat.write(nbformat.v4.new_notebook(cells=[parameters, cell]), tmp_path / "own.ipynb")
    assert stopped("", "report", tmp_path / "own.ipynb", export, "--out", tmp_path / "out") == 2
    assert not (tmp_path / "a").exists()
    assert "has not finished" in (tmp_path / "out/own.html").read_text()
