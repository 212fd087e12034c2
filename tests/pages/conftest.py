import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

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


@pytest.fixture
def lab(out, tmp_path):
    """The address of a JupyterLab on loopback that shares no settings with the user's own."""
    folders = ["JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
    token = secrets.token_hex()
    environment = os.environ | dict.fromkeys(folders, str(tmp_path)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--port=0", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.news_url=None"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server = subprocess.Popen(command, cwd=out, env=environment, stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 120
        while not (found := [p for p in tmp_path.glob("jpserver-*.json") if p.stat().st_size]):
            assert server.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield json.loads(Path(found[0]).read_text())["url"], token
    finally:
        server.terminate()
        server.wait()
