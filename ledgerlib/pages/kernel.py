"""Execute a notebook with papermill on this very Python, whatever kernel the notebook names."""

import os
import sys
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from ledgerlib import progress


def execute(
    notebook: Path, output: Path, parameters: dict[str, str], secrets: dict[str, str]
) -> None:
    """Run `notebook` into `output`. Only the kernel's environment gets the `secrets`."""

    class ThisPython(AsyncKernelManager):
        @property
        def kernel_spec(self) -> KernelSpec:
            command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            return KernelSpec(
                # Shutting a kernel down interrupts it, which it would sometimes log as an error.
                argv=[*command, "--HistoryManager.enabled=False", "--log-level=CRITICAL"],
                language="python",
                metadata={"supported_encryption": ["curve"]},
            )

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            options |= {"env": os.environ | secrets, "transport_encryption": "auto"}
            await super().start_kernel(**options)

    progress.step(f"Running {notebook.name}")
    papermill.execute_notebook(
        # Papermill reads braces in a path as a template.
        str(notebook).replace("{", "{{").replace("}", "}}"),
        output,
        parameters,
        kernel_name="python3",
        language="python",
        kernel_manager_class=ThisPython,
        progress_bar=False,
        request_save_on_cell_execute=False,
    )
