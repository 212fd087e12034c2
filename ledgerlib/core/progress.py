"""What long work is doing, shown on a terminal and nowhere else."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.7
_step = "Starting"


def step(doing: str) -> None:
    global _step
    _step = doing


@contextmanager
def shown() -> Iterator[None]:
    """Show a spinner with the current step, once the work has taken long enough to need one."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()

    def spin() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False)
        with Progress(
            *columns,
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        ) as display:
            task = display.add_task(_step, total=None)
            while not done.wait(0.1):
                display.update(task, description=_step)

    spinner = threading.Thread(target=spin, daemon=True)
    spinner.start()
    try:
        yield
    finally:
        done.set()
        spinner.join()
