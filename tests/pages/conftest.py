import os
import shutil

import nbformat
import pytest


@pytest.fixture(scope="session")
def write_notebook():
    def write(path, parameters, *cells, kernel="python3"):
        first = nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
        notebook = nbformat.v4.new_notebook(cells=[first, *map(nbformat.v4.new_code_cell, cells)])
        notebook.metadata.kernelspec = {"name": kernel, "display_name": "", "language": "python"}
        nbformat.write(notebook, path)
        return str(path)

    return write


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        as_root = os.name == "posix" and os.geteuid() == 0
        # Playwright passes --no-sandbox unless it is told to keep the sandbox.
        yield driver.chromium.launch(executable_path=chromium, chromium_sandbox=not as_root)
