"""A notebook's parameters: all text, all spelt right, and the journal that they name."""

import os
import re
from pathlib import Path
from typing import Any

import psutil
from IPython.core.getipython import get_ipython

from ledgerlib.api import load
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.journal import Journal
from ledgerlib.pages import bundled
from ledgerlib.pages.blocks import show
from ledgerlib.pages.declared import FROM_ENVIRONMENT, assigned

_LEFT_OUT = {"source": "to use the sample", "archive": "to run without one"}
_INJECTED = "# Parameters\n"
_PASSWORD = re.compile(r"^postgres(ql)?://([^/@]*:.*@|.*[?&]password=)", re.IGNORECASE)


def read_parameters(namespace: dict[str, Any]) -> None:
    """Refuse a parameter that the notebook does not have, and turn the others into text.

    Call it with `globals()` after the parameters cell. Papermill only warns of a misspelt name,
    and reads `-p ref 007` as the number 7.
    """
    cells: list[str] = namespace.get("In", [])
    # The last cell is the one that is running.
    declared = {
        name for cell in cells[:-1] if not cell.startswith(_INJECTED) for name in assigned(cell)
    }
    given = [name for cell in cells if cell.startswith(_INJECTED) for name in assigned(cell)]
    typed = dict(papermill_options().get("parameters", ())) if given else {}
    for name in given:
        if name.startswith("PAPERMILL_"):
            continue
        if name not in declared:
            raise unknown("parameter", name, declared)
        namespace[name] = typed.get(name, _as_text(namespace[name]))
        # An unset shell variable must not make a nightly run check the sample, or forget.
        if name in _LEFT_OUT and not namespace[name].strip():
            raise InputError(f"The parameter `{name}` is empty. Leave it out {_LEFT_OUT[name]}.")


def papermill_options() -> dict[str, Any]:
    """The arguments, as typed, of the `papermill` command that started this kernel, if one did.

    Papermill tells a notebook neither the text of a `-p` value nor where its output goes.
    """
    # On Windows a launcher stands between the two processes.
    for parent in psutil.Process().parents()[: 2 if os.name == "nt" else 1]:
        words = parent.cmdline()
        for position, word in enumerate(words[:3]):
            if Path(word).stem == "papermill":
                from papermill.cli import papermill

                arguments = words[position + 1 :]
                return dict(papermill.make_context("", arguments, resilient_parsing=True).params)
    return {}


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    return "" if value is None else str(value)


def is_on(name: str, value: object) -> bool:
    """Read a yes-or-no parameter. Empty means no."""
    answers = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
    word = _as_text(value).strip().lower() or "no"
    if word not in answers:
        raise InputError(f"The parameter `{name}` must be true or false, not {value!r}.")
    return answers[word]


def whole_number(name: str, value: object) -> int:
    if not (text := _as_text(value).strip()).isdecimal():
        raise InputError(f"The parameter `{name}` must be a whole number, not {value!r}.")
    return int(text)


def sources(source: object, sample: str = "journal") -> list[str]:
    """The sources in a `source` parameter: one a line; `env:NAME` is read from the environment.

    With none, it is the `sample`, and the page says so.
    """
    found = []
    for line in filter(str.strip, _as_text(source).splitlines()):
        if _PASSWORD.match(line):
            raise InputError(
                "A password in `source` is saved with the notebook. Put the address in an "
                'environment variable, and name that: source = "env:LEDGER_DATABASE"'
            )
        name = line.removeprefix(FROM_ENVIRONMENT)
        if name != line and not os.environ.get(name):
            raise InputError(f"`source` names the environment variable {name}, which is not set.")
        found.append(line if name == line else os.environ[name])
    if not found:
        show("This page shows the bundled sample, a simulated game. Give a source to see yours.")
    return found or bundled.sample(sample)[0]


def open_journal(parameters: dict[str, Any], sample: str = "journal") -> Journal:
    """Load what a notebook's parameters name. If that fails, the game loaded before is gone too."""
    options = {name: parameters.get(name) or None for name in ("config", "reducer", "engine")}
    if not _as_text(parameters.get("source")).strip():
        options["config"] = options["config"] or bundled.sample(sample)[1]
    try:
        return load(*sources(parameters.get("source"), sample), **options)
    except BaseException:
        if withdraw := getattr(parameters.get("controls"), "withdraw", None):
            withdraw("The journal did not load. Mend that, then run all cells.")
        for name in "journal", "economy", "forensics", "replay":
            parameters.pop(name, None)
        raise


def live_request() -> dict[str, Any] | None:
    """The message that the kernel is answering, if someone is at the notebook.

    Papermill's requests allow no input. Those of a control do not say.
    """
    kernel = getattr(get_ipython(), "kernel", None)
    request = kernel.get_parent() if kernel else None
    return request if request and request["content"].get("allow_stdin", True) else None
