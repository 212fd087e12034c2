"""Paths, folders, globs and frames to parts."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb

from ledgerlib.config import InputSettings
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.sources.reading import dumps, formats
from ledgerlib.sources.reading.formats import File
from ledgerlib.sources.reading.parts import Part

_READERS: dict[str, Callable[[File], list[Part]]] = {
    **dict.fromkeys([".csv", ".tsv"], formats.delimited),
    **dict.fromkeys([".parquet", ".pq"], formats.parquet),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], formats.json_objects),
    **dict.fromkeys([".sqlite", ".sqlite3", ".db"], dumps.sqlite_file),
    ".sql": dumps.sql_dump,
}


def find_parts(
    db: Database, sources: Iterable[Any], settings: InputSettings, known: Collection[str]
) -> tuple[list[Part], set[Path]]:
    """Every part in the sources, in order, and the files that were asked for by name.

    `known` holds the column names that some system looks for, which tell a header from a title.
    """
    parts: list[Part] = []
    files: dict[Path, bool] = {}
    for name, source in _flattened(sources):
        if isinstance(source, str | os.PathLike):
            for path, named in _files(os.fspath(source)):
                files[path] = named or files.get(path, False)
        else:
            parts.append(formats.frame(db, source, name or f"frame {len(parts) + 1}"))
    common = os.path.commonpath([path.parent for path in files]) if files else ""
    for path in files:
        label = path.relative_to(common).as_posix()
        try:
            parts += _READERS[suffix(path)](File(db, path, label, settings, known))
        except (OSError, EOFError, duckdb.Error) as error:
            raise formats.unreadable(label, error) from error
    return parts, {path for path, named in files.items() if named}


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _flattened(sources: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for source in sources:
        if isinstance(source, Mapping):
            yield from source.items()
        elif isinstance(source, list | tuple | Iterator):
            yield from _flattened(source)
        else:
            yield "", source


def _files(given: str) -> Iterator[tuple[Path, bool]]:
    path = Path(given).expanduser()
    if given and path.exists():
        matched = [path]
    else:
        matched = [Path(found) for found in glob.glob(str(path) * bool(given), recursive=True)]  # noqa: PTH207
    if not matched:
        raise InputError(f"There is no file or folder {given!r}.")
    for found in sorted(matched, key=_natural):
        if found.is_dir():
            yield from ((file.absolute(), False) for file in _folder(found))
        elif suffix(found) in _READERS:
            yield found.absolute(), found == path
        elif found == path:
            raise InputError(f"{given} is of no known format: {', '.join(_READERS)}, or .gz.")


def _folder(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=_natural):
        if path.name.startswith((".", "~$", "__MACOSX", "_temporary")):
            continue
        if path.is_dir():
            yield from _folder(path)
        elif suffix(path) in _READERS:
            yield path


def _natural(path: Path) -> str:
    """A sort key under which part-2 comes before part-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), str(path))
