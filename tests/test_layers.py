"""Data flows one way through the folders, so imports point the other."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import ledgerlib

ROOT = Path(ledgerlib.__file__).parent
# Each may import those before it.
LAYERS = [
    *("core", "reading", "fold", "sources", "spark", "checks", "output", "economy", "forensics"),
    *("journal", "ledger", "archive", "api", "inspection", "simulator", "drawing", "charts"),
    *("pages", "notify", "cli", "__init__", "__main__"),
]


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): path for path in ROOT.rglob("*.py")}


def imported(node):
    """The modules that the code imports when it runs, at once or later, and not only for types."""
    if isinstance(node, ast.ImportFrom) and node.module.startswith("ledgerlib"):
        for each in node.names:
            yield inner if (inner := f"{node.module}.{each.name}") in MODULES else node.module
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


IMPORTS = {
    name: set(imported(ast.parse(path.read_text(encoding="utf-8"))))
    for name, path in MODULES.items()
}


def test_no_part_imports_a_later_one():
    def place(module):
        return LAYERS.index([*module.split("."), "__init__"][1])

    pairs = [(one, other) for one, others in IMPORTS.items() for other in others]
    assert [(one, other) for one, other in pairs if place(other) > place(one)] == []


def test_no_modules_import_each_other_even_lazily():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(MODULES)


def test_a_plain_table_needs_only_the_core(tmp_path):
    (tmp_path / "log.csv").write_text("account,delta\nworld,-5\nann,5\n")
    script = (
        "import sys, ledgerlib; journal = ledgerlib.load('log.csv');"
        "journal.verify(); journal.flows(); print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    parts = {n.split(".")[1] for n in run.stdout.decode().split() if n.startswith("ledgerlib.")}
    assert parts == {"core", "reading", "sources", "checks", "economy", "journal", "api"}
