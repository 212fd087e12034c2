import subprocess
import sys

import nbformat
import pytest

from ledgerlib.core.errors import InputError
from ledgerlib.pages import parameters


def read(injected):
    cells = ['source = archive = ""\nday: str = ""  # a comment', f"# Parameters\n{injected}"]
    namespace = {"In": ["", "%time 1", *cells, "report = read()"]}
    exec("\n".join(cells), namespace)
    parameters.read_parameters(namespace)
    return namespace


def test_values_become_text():
    namespace = read('day = 20260101\nsource = ["a", "b"]\nPAPERMILL_OUTPUT_PATH = "x"')
    assert (namespace["day"], namespace["source"]) == ("20260101", "a\nb")


def test_a_saved_value_with_an_equals_sign_is_still_a_parameter():
    assert parameters.assigned('source = ""\nscale = "bounty=0.5"') == ["source", "scale"]


def test_a_misspelt_name_is_refused_with_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'source'"):
        read('sorce = "exports"')
    with pytest.raises(InputError, match="no parameter 'report'"):
        read('report = "x"')


@pytest.mark.parametrize("name", ["source", "archive"])
def test_an_unset_shell_variable_is_not_taken_for_the_default(name):
    with pytest.raises(InputError, match=f"`{name}` is empty"):
        read(f'{name} = ""')


def test_plain_papermill_keeps_values_as_typed(tmp_path, write_notebook):
    cell = (
        "from ledgerlib.pages.parameters import *\nread_parameters(globals())\nprint([a, b, c, d])"
    )
    notebook = write_notebook(tmp_path / "in.ipynb", 'a = b = c = d = ""', cell)
    values = ["007", "12e345", "20260101", "2026-01-01"]
    options = [word for pair in zip("abcd", values, strict=True) for word in ("-p", *pair)]
    command = [sys.executable, "-m", "papermill", notebook, tmp_path / "out.ipynb", *options]
    subprocess.run(command, check=True)
    assert nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text == f"{values}\n"


def test_sources_are_one_a_line_or_in_the_environment(monkeypatch):
    monkeypatch.setenv("GAME", "postgresql://a:b@db.invalid/c")
    assert parameters.sources("a, b\n\nenv:GAME\n") == ["a, b", "postgresql://a:b@db.invalid/c"]
    monkeypatch.delenv("GAME")
    with pytest.raises(InputError, match="GAME, which is not set"):
        parameters.sources("env:GAME")


@pytest.mark.parametrize("rest", ["a:hunter@db.invalid/c", "db.invalid/c?password=hunter"])
def test_a_password_in_a_parameter_is_refused_unrepeated(rest):
    with pytest.raises(InputError, match="environment variable") as refusal:
        parameters.sources(f"postgresql://{rest}")
    assert "hunter" not in str(refusal.value)


def test_a_switch_is_true_or_false():
    assert [parameters.is_on("strict", v) for v in ("", "False", "true", True)] == [0, 0, 1, 1]
    with pytest.raises(InputError, match="true or false"):
        parameters.is_on("strict", "ture")
