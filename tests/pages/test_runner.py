import os
import re
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields

import nbformat
import pytest

from ledgerlib.cli import main
from ledgerlib.core.config import Config
from ledgerlib.core.config_file import read_config
from ledgerlib.core.errors import InputError
from ledgerlib.pages import bundled, runner
from tests.journals import DATA


@pytest.fixture
def out(tmp_path):
    """A folder that holds last night's page."""
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "mine.html").write_text("last night")
    return tmp_path / "out"


def test_parameters_stay_text_on_this_python_with_a_bare_path(tmp_path, out, write_notebook):
    notebook = write_notebook(
        tmp_path / "mine.ipynb",
        'source = ""\nday = ""\nref = ""\nother = ""',
        "import sys\nprint([source, day, ref, other], sys.prefix)",
        kernel="a-kernel-on-another-machine",
    )
    given = {"day": "20260101", "ref": "007", "other": '12e345 "\\', "strict": "true"}
    call = f"runner.report({notebook!r}, ['a, b', 'c'], pathlib.Path({str(out)!r}), {given!r})"
    script = f"import pathlib; from ledgerlib.pages import runner; raise SystemExit({call})"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"PATH": ""}, check=True)
    printed = nbformat.read(out / "mine.ipynb", 4).cells[-1].outputs[0].text
    assert (
        printed == f"{['a, b' + chr(10) + 'c', '20260101', '007', given['other']]} {sys.prefix}\n"
    )


@pytest.mark.parametrize(
    ("cell", "given", "message"),
    [
        ("", {"sorce": "x"}, "Did you mean 'source'"),
        ("import os; os._exit(9)", {}, "kernel of mine.ipynb died"),
        ("1 / 0", {}, "ZeroDivisionError"),
        ("raise SystemExit(3)", {}, "SystemExit"),
    ],
)
def test_a_run_that_cannot_finish_replaces_the_page(
    tmp_path, out, write_notebook, cell, given, message
):
    notebook = write_notebook(tmp_path / "mine.ipynb", 'source = ""', cell)
    with pytest.raises(InputError, match=message):
        runner.report(notebook, [], out, given)
    page = (out / "mine.html").read_text(encoding="utf-8")
    assert "This run could not be done" in page
    assert "last night" not in page


def test_a_password_reaches_the_kernel_and_no_file(tmp_path, out, write_notebook, capfd):
    address = "postgresql://audit:hunter$HOME@db.invalid/game"
    cell = "from ledgerlib.pages.parameters import sources\nprint(len(sources(source)[0]))"
    notebook = write_notebook(tmp_path / "mine.ipynb", 'source = ""', cell)
    assert runner.report(notebook, [address], out, {}) == 0
    assert f"<pre>{len(address)}\n</pre>" in (out / "mine.html").read_text(encoding="utf-8")
    assert not any(b"hunter" in path.read_bytes() for path in out.iterdir())
    assert "hunter" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("by_path", [True, False])
def test_a_users_notebook_is_never_overwritten(tmp_path, write_notebook, by_path):
    notebook = write_notebook(tmp_path / "reconcile.ipynb", 'source = "mine"')
    before = (tmp_path / "reconcile.ipynb").read_bytes()
    with pytest.raises(InputError, match="would overwrite"):
        runner.report(notebook if by_path else "reconcile", [], tmp_path, {})
    assert (tmp_path / "reconcile.ipynb").read_bytes() == before


def test_a_misspelt_notebook_gets_the_nearest_name(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'reconcile'"):
        runner.report("reconsile", [], tmp_path, {})


def test_init_adds_only_what_is_missing(tmp_path):
    (tmp_path / "reconcile.ipynb").write_text("mine")
    written = runner.init(tmp_path)
    assert (tmp_path / "reconcile.ipynb").read_text() == "mine"
    assert {path.stem for path in tmp_path.glob("*.ipynb")} == set(bundled.notebooks())
    assert tmp_path / "ledgerlib.toml" in written
    assert any((tmp_path / "sample" / "journal").iterdir())
    assert runner.init(tmp_path) == []


def test_the_config_template_changes_nothing_and_shows_every_setting(tmp_path):
    runner.init(tmp_path)
    assert read_config(tmp_path / "ledgerlib.toml") == Config()
    template = (tmp_path / "ledgerlib.toml").read_text()
    settings = tomllib.loads(re.sub(r"^# (\S+ = |\[\[)", r"\1", template, flags=re.MULTILINE))
    assert read_config(settings).journal.one_sided
    for section in fields(Config):
        for setting in getattr(section.default, "__dataclass_fields__", ()):
            assert setting in settings[section.name]


def test_demo_runs_every_notebook_untouched_on_the_sample(tmp_path):
    pages = runner.demo(tmp_path)
    assert [page.stem for page in pages] == list(bundled.notebooks())
    for page in pages:
        markup = page.read_text(encoding="utf-8")
        assert "<h1" in markup
        assert "<script" not in markup


@pytest.fixture(scope="module")
def last_night(tmp_path_factory):
    out = tmp_path_factory.mktemp("last_night")
    assert runner.report("reconcile", [str(DATA / "pithy/clean")], out, {}) == 0
    shutil.copy(out / "reconcile.html", out / "economy.html")
    (out / "notes.html").write_text("mine")
    return out


def status_of(*words):
    try:
        return main(["report", *map(str, words)])
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize(
    "words",
    ["reconcile x --requier stuck", "reconsile x", "reconcile", "--engine sprak reconcile x"],
)
def test_a_mistyped_command_takes_down_its_own_report_only(words, last_night, tmp_path):
    out = shutil.copytree(last_night, tmp_path / "out")
    assert status_of(*words.split(), "--out", out) == 2
    assert "This run could not be done" in (out / "reconcile.html").read_text(encoding="utf-8")
    assert "COULD NOT RUN" in (out / "summary.md").read_text(encoding="utf-8")
    left = {"reconcile.html", "summary.md", "economy.html", "notes.html"}
    assert {path.name for path in out.iterdir()} == left
    for other in ("economy.html", "notes.html"):
        assert (out / other).read_bytes() == (last_night / other).read_bytes()


@pytest.mark.parametrize("words", ["reconcile x --requier stuck", "reconsile x", "zzz x"])
def test_a_mistyped_command_leaves_files_that_no_run_wrote(words, tmp_path):
    names = ["reconcile.html", "reconcile.ipynb", "findings.json"]
    for name in names:
        (tmp_path / name).write_text("mine")
    assert status_of(*words.split(), "--out", tmp_path) == 2
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == dict.fromkeys(names, "mine")


def test_a_value_saved_in_a_bundled_notebook_does_not_count(tmp_path, monkeypatch):
    saved = (bundled.NOTEBOOKS / "reconcile.ipynb").read_text(encoding="utf-8")
    edited = saved.replace(r"only = \"\"", r"only = \"stuck\"")
    assert edited != saved
    (tmp_path / "reconcile.ipynb").write_text(edited, encoding="utf-8")
    monkeypatch.setattr(bundled, "NOTEBOOKS", tmp_path)
    assert runner.report("reconcile", [str(DATA / "vixen/faulty")], tmp_path / "out", {}) == 1
