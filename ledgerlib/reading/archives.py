"""Tell an archive from a folder of exports."""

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
    try:
        return (folder / LOCK).is_file() or FORMAT.encode() in manifest.read_bytes()[:200]
    except (OSError, ValueError):
        return False
