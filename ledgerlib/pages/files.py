"""Write a run's files."""

import os
from pathlib import Path

from ledgerlib.core.errors import InputError
from ledgerlib.core.stopping import finally_run


def replace(path: Path, content: bytes) -> None:
    """Write a file so that a reader finds the old one or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with finally_run(lambda: draft.unlink(missing_ok=True)):
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
