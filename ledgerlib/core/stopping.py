"""Ctrl-C and SIGTERM, in a process that is ledgerlib's own.

An exception cannot be relied on to unwind: it waits for worker threads, and imports, finalizers
and DuckDB swallow or reword it. So the handler clears up by itself, and ends the process.
"""

import atexit
import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CHILD_SECONDS = 5
_SHOW_CURSOR = b"\x1b[?25h\n"  # which the spinner hides

_clear_ups: list[Callable[[], None]] = []
_nothing_stored = True


def take_charge() -> None:
    """Handle both signals, and keep all temporary files, children's too, in one folder."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    with suppress(OSError):  # the command will say so, if it needs the folder
        folder = Path(tempfile.gettempdir(), f"ledgerlib-{os.urandom(6).hex()}")
        _clear_ups.append(lambda: remove_folder(folder))
        atexit.register(remove_folder, folder)
        folder.mkdir(mode=0o700)
        tempfile.tempdir = os.environ["TMPDIR"] = str(folder)


def take_charge_of_kernel() -> None:
    """The command stops its kernel with SIGTERM. SIGINT is Jupyter's."""
    signal.signal(signal.SIGTERM, lambda *_: _end(1))


@contextmanager
def finally_run(clear_up: Callable[[], None]) -> Iterator[None]:
    """As `finally`, and also if a signal ends the process."""
    _clear_ups.append(clear_up)
    try:
        yield
    finally:
        clear_up()
        _clear_ups.remove(clear_up)


def may_have_stored() -> None:
    """From here on a signal must not give exit 2, which promises that nothing has changed."""
    global _nothing_stored
    _nothing_stored = False


def remove_folder(folder: Path) -> None:
    for _ in range(10):  # another thread may still be adding files
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return


def _stop(number: int, _: object) -> None:
    with suppress(OSError):
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        os.write(2, b"Interrupted.\n")
    _end(2 if _nothing_stored else 128 + number)


def _end(status: int) -> None:
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # threads will miss their files
        for clear_up in (_end_children, *reversed(_clear_ups)):
            with suppress(Exception):
                clear_up()
    finally:
        os._exit(status)


def _end_children() -> None:
    import psutil

    children = psutil.Process().children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with suppress(psutil.Error):
                end(child)
        _, children = psutil.wait_procs(children, _CHILD_SECONDS)
