"""Every command and snippet of the manual runs as written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ledgerlib.checks.catalogue import BY_NAME
from tests.journals import DATA

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), DATA / "README.md"]
# A block is left out only if the line above it says why.
BLOCK = re.compile(r"(<!-- not run: [^\n]+ -->\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [body for excused, kind, body in found if kind == language and not excused]


@pytest.fixture
def shell(tmp_path):
    """Run a line in a folder that has `data/`, and the sample as the reader's `exports/`."""
    shutil.copytree(DATA, tmp_path / "data")
    shutil.copytree(DATA / "sample/journal", tmp_path / "exports")
    (tmp_path / "wallet_log.csv").write_text(blocks(PAGES[0], "csv")[0])
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    return lambda line: subprocess.run(line, shell=True, capture_output=True, **options)


def writing_the_readmes_config():
    return blocks(PAGES[0], "console")[0].splitlines()[0].removeprefix("$ ")


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    if page == PAGES[0]:
        lines.insert(0, writing_the_readmes_config())
        lines += re.findall(r"\| `(ledgerlib [^`]+)` \|", page.read_text(encoding="utf-8"))
    # CI itself runs make and pip, and the demo has a test of its own.
    return [line for line in lines if not line.startswith(("make ", "pip ", "ledgerlib demo"))]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_run(page, shell):
    for line in commands(page):
        ran = shell(line)
        # Only the faulty exports and the sample fail, and the sample's entries and refs are sound.
        on_faults = re.search(r"(verify|reconcile)\b.*(exports/|faulty|sample)", line)
        finds_faults = on_faults and "--only unbalanced,repeated-ref" not in line
        assert ran.returncode == (1 if finds_faults else 0), f"{line}\n{ran.stderr}"


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_snippets_run(page, shell):
    if page == PAGES[0]:
        shell(writing_the_readmes_config())
    ran = shell("python -c " + shlex.quote("\n".join(blocks(page, "python"))))
    assert ran.returncode == 0, ran.stderr


def test_the_readmes_outputs_are_real(shell):
    for block in blocks(PAGES[0], "console"):
        line, *shown = block.splitlines()
        ran = shell(line.removeprefix("$ "))
        assert set(shown) <= {*ran.stdout.splitlines(), *ran.stderr.splitlines()}


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda p: p.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_check_is_explained():
    checks = (ROOT / "docs/checks.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `([a-z-]+)` \|", checks, re.MULTILINE)) >= set(BY_NAME)
