"""The files behind a page, with their hashes, so that a reader can tell what it was made from."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ledgerlib.sources import systems
from ledgerlib.sources.reading.parts import Part
from ledgerlib.sources.recognise import sort_parts
from ledgerlib.sources.system import Source


def hashed(source: Source, others: Sequence[Path]) -> pd.DataFrame:
    """`file, bytes, SHA-256` for each file that the journal was read from, and the `others`."""
    files = [*(part.origin or part.file for part in _parts_read(source)), *others]
    paths = sorted({path.absolute() for path in files if path and path.is_file()})
    rows = [(name, path.stat().st_size, _sha256(path)) for name, path in _short_names(paths)]
    return pd.DataFrame(rows, columns=["file", "bytes", "SHA-256"])


def _parts_read(source: Source) -> list[Part]:
    """The parts that are some system's table. A folder's other files were left out."""
    tables = [each for system in systems(source.config, source.parts) for each in system.tables]
    found, _ = sort_parts(source.parts, tables, named=())
    return [numbered.part for parts in found.values() for numbered in parts]


def _short_names(paths: Sequence[Path]) -> list[tuple[str, Path]]:
    """Each file with no more of its folders than tells it from the others, as pages get shared."""
    names: dict[Path, str] = {}
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        endings = {path: "/".join(path.parts[-depth:]) for path in paths if path not in names}
        uses = Counter(endings.values())
        names |= {path: ending for path, ending in endings.items() if uses[ending] == 1}
    return [(names[path], path) for path in paths]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
