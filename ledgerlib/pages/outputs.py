"""What a nightly run leaves behind: files that are whole or absent, and a failure to read."""

import os
from pathlib import Path

from ledgerlib.errors import InputError

# Tells a notebook where `ledgerlib report` will put its page.
PAGE_VARIABLE = "LEDGERLIB_PAGE"


class LedgerFailed(Exception):
    """The ledger has errors. Raised last, when every output is written, to fail the run."""

    def _render_traceback_(self) -> list[str]:
        # IPython and papermill show this in place of a traceback.
        return [str(self)]


def replace(path: Path, content: bytes) -> None:
    """Write a file so that a reader finds the old one or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def remove(path: Path) -> None:
    """Delete an earlier run's file, if there is one."""
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be replaced: {error.strerror}.") from None
