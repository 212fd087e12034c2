"""The files behind a case, with their hashes, so that a reader can tell what it was made from."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ledgerlib.reading.files import short_names
from ledgerlib.sources.source import Source


def hashed(source: Source, others: Sequence[Path]) -> pd.DataFrame:
    """`file, bytes, SHA-256` for each file that the journal was read from, and the `others`."""
    files = [*source.reading.files.values(), *others]
    paths = sorted({path.absolute() for path in files if path and path.is_file()})
    rows = [(name, path.stat().st_size, _sha256(path)) for path, name in short_names(paths).items()]
    return pd.DataFrame(rows, columns=["file", "bytes", "SHA-256"])


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
