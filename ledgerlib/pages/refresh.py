"""Run notebooks on their defaults and save their outputs in place, ready to commit.

python -m ledgerlib.pages.refresh [NOTEBOOK.ipynb ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from ledgerlib.pages import bundled, kernel


def refresh(path: Path) -> None:
    """Replace a notebook's outputs, keeping nothing about the machine or the run."""
    with TemporaryDirectory() as folder:
        kernel.execute(nbformat.read(path, 4), Path(folder, path.name), {}, {})  # type: ignore[no-untyped-call]
        notebook = nbformat.read(Path(folder, path.name), 4)  # type: ignore[no-untyped-call]
    notebook.metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "language_info": {"name": "python"},
    }
    for cell in notebook.cells:
        cell.metadata = {k: v for k, v in cell.metadata.items() if k in ("tags", "jupyter") and v}
    nbformat.write(notebook, path)  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    for name in sys.argv[1:] or bundled.notebooks().values():
        refresh(Path(name))
