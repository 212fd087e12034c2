"""What passes between a notebook and its runner: parameters, whole files, and a failure."""

import ast
import os
from pathlib import Path

from ledgerlib.core.errors import InputError
from ledgerlib.core.stopping import finally_run

FROM_ENVIRONMENT = "env:"
# Tells a notebook where `ledgerlib report` will put its page.
PAGE_VARIABLE = "LEDGERLIB_PAGE"


class LedgerFailed(Exception):
    """The ledger has errors. Raised last, when every output is written, to fail the run."""

    def _render_traceback_(self) -> list[str]:
        # IPython and papermill show this in place of a traceback.
        return [str(self)]


def assigned(cell: str) -> list[str]:
    """The names that a cell assigns."""
    try:
        statements = ast.parse(cell).body
    except SyntaxError:
        return []
    targets = [
        target
        for statement in statements
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        for target in getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    ]
    return [target.id for target in targets if isinstance(target, ast.Name)]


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


def remove(path: Path) -> None:
    """Delete an earlier run's file, if there is one."""
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be replaced: {error.strerror}.") from None
