"""Execute a notebook with papermill on this very Python, whatever kernel the notebook names."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from ledgerlib.core import progress
from ledgerlib.core.errors import InputError
from ledgerlib.drawing import phone, render

_OPTIONS = (
    "--HistoryManager.enabled=False",
    # Shutting a kernel down interrupts it, which it would sometimes log as an error.
    "--log-level=CRITICAL",
    # Given this optional package, jsonschema spends half a second on a parser that no chart needs.
    "--IPKernelApp.exec_lines=__import__('sys').modules['rfc3987_syntax'] = None",
    "--IPKernelApp.exec_lines="
    "from ledgerlib.core import stopping; stopping.take_charge_of_kernel()",
)
# The renderer loads its scripts and fonts for this, while the kernel is starting.
_SLOW_FIRST_DRAWING = {"data": {"values": []}, "mark": "point", "title": "."}


def execute(
    notebook: Any, output: Path, parameters: dict[str, str], secrets: dict[str, str]
) -> None:
    """Run `notebook` into `output`. Only the kernel's environment gets the `secrets`.

    Charts are drawn here while the kernel goes on, and once for both the notebook and its page.
    """

    class ThisPython(AsyncKernelManager):
        @property
        def kernel_spec(self) -> KernelSpec:
            command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            metadata = {"supported_encryption": ["curve"]}
            return KernelSpec(argv=[*command, *_OPTIONS], language="python", metadata=metadata)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            environment = os.environ | secrets | {render.NO_IMAGES: "1"}
            options |= {"env": environment, "transport_encryption": "auto"}
            await super().start_kernel(**options)

    def draw_early(cell: Any, **_: Any) -> None:
        for chart in _charts(cell):
            drawer.submit(render.to_png, spec := chart[render.VEGA_LITE])
            drawer.submit(lambda spec: render.to_svg(phone.narrowed(spec)), spec)

    progress.step(f"Running {output.name}")
    try:
        with ThreadPoolExecutor(1) as drawer:
            drawer.submit(render.to_png, _SLOW_FIRST_DRAWING)
            papermill.execute_notebook(
                notebook,
                # Papermill reads braces in a path as a template.
                str(output).replace("{", "{{").replace("}", "}}"),
                parameters,
                kernel_name="python3",
                language="python",
                kernel_manager_class=ThisPython,
                progress_bar=False,
                request_save_on_cell_execute=False,
                on_cell_executed=draw_early,
            )
    finally:
        if output.exists():
            _add_images(output)


def _charts(cell: Any) -> list[Any]:
    shown = [output.get("data", {}) for output in cell.get("outputs", ())]
    return [data for data in shown if render.VEGA_LITE in data]


def _add_images(path: Path) -> None:
    notebook = nbformat.read(path, 4)  # type: ignore[no-untyped-call]
    notebook.metadata.papermill.input_path = path.name  # given a notebook, it saves all of it here
    for cell in notebook.cells:
        for chart in _charts(cell):
            try:
                chart["image/png"] = render.to_png(chart[render.VEGA_LITE])
            except ValueError as error:
                raise InputError(f"A chart cannot be drawn. {error}") from None
    nbformat.write(notebook, path)  # type: ignore[no-untyped-call]
