"""Export a live notebook's page, with what its controls have set as the parameters."""

import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat

from ledgerlib.core.markup import Html, joined, note
from ledgerlib.pages import bundled
from ledgerlib.pages.declared import declared_in

_FOLDER = "report"


def exported(name: str, variables: Mapping[str, Any], sample: str) -> Html:
    """Run the report. Says where the page is or what went wrong, and gives the command."""
    own = Path(variables.get("__session__") or "")  # Jupyter's name for the notebook's file
    path = own if own.suffix == ".ipynb" and own.is_file() else bundled.notebooks()[name]
    if not (sources := variables["source"].strip().splitlines()):
        sources, config = bundled.sample(sample)
        variables = {**variables, "config": variables["config"] or config}
    words = ["ledgerlib", "report", str(own) if path == own else name, *sources, "--out", _FOLDER]
    notebook = nbformat.read(path, 4)  # type: ignore[no-untyped-call]
    # An empty value is given too, since it must override one that was saved.
    for parameter in sorted(declared_in(notebook) - {"source"}):
        words += ["-p", parameter, _as_parameter(variables.get(parameter))]
    run = subprocess.run([sys.executable, "-m", *words], capture_output=True, text=True)
    page = Path(_FOLDER, f"{path.stem}.html").absolute()
    outcome = run.stderr if run.returncode > 1 else f"The page is {page}. To make it again:"
    return joined(note(outcome), note(shlex.join(words)))


def _as_parameter(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={each}" for name, each in value.items())
    return "" if value is None else str(value)
