"""Data flows one way through the folders, so imports point the other."""

import ast
from pathlib import Path

import ledgerlib

ROOT = Path(ledgerlib.__file__).parent
# Each may import those before it, and the modules that are in no layer, which import none of these.
LAYERS = [
    *("fold", "lookup", "sources", "spark", "checks", "output", "economy", "forensics"),
    *("archive", "journal", "verification", "simulator", "charts", "pages", "cli"),
    *("__init__", "__main__"),
]
# Ways in, which hand the user a journal.
ENTRANCES = {
    ("archive/nightly.py", "journal"),
    ("fold/ledger.py", "sources"),
    ("fold/ledger.py", "journal"),
}


def imported(node):
    """The library's parts that are imported when the code runs, and not only for types."""
    if isinstance(node, ast.ImportFrom) and node.module.startswith("ledgerlib"):
        yield from node.module.split(".")[1:2] or (each.name for each in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_no_part_imports_a_later_one():
    def place(part):
        return LAYERS.index(part) if part in LAYERS else -1

    backward = {
        (path.relative_to(ROOT).as_posix(), part)
        for path in ROOT.rglob("*.py")
        for part in imported(ast.parse(path.read_text(encoding="utf-8")))
        if place(part) > place(path.relative_to(ROOT).parts[0].removesuffix(".py"))
    }
    assert backward == ENTRANCES


def test_a_reports_displays_do_not_import_it():
    for name in ("findings", "summary", "html"):
        assert "checks.report" not in (ROOT / f"checks/{name}.py").read_text(encoding="utf-8")
