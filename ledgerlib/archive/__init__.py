"""The nightly memory: rows and findings kept in a folder. docs/archive.md gives the format."""

import os
from pathlib import Path
from typing import Any

MANIFEST = "manifest.json"
LOCK = "archive.lock"
FORMAT = "ledgerlib-archive"


def is_archive(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    folder = Path(source).expanduser()
    manifest = folder / MANIFEST
    # Either sign will do, so that a damaged archive is refused and never read as loose files.
    return (
        os.path.isfile(folder / LOCK)
        or (  # noqa: PTH113 (never raises on a long name)
            os.path.isfile(manifest) and FORMAT.encode() in manifest.read_bytes()[:200]  # noqa: PTH113
        )
    )
