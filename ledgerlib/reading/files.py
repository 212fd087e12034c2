"""Paths, folders, globs and frames to parts."""

import glob
import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.reading import documents, dumps, formats, sheets, unread
from ledgerlib.reading.archives import is_archive
from ledgerlib.reading.formats import File
from ledgerlib.reading.parts import Part

_BY_ENDING: dict[str, Callable[[File], list[Part]]] = {
    **dict.fromkeys([".csv", ".tsv"], sheets.delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], sheets.workbook),
    **dict.fromkeys([".parquet", ".pq"], formats.parquet),
    **dict.fromkeys([".sqlite", ".sqlite3", ".db"], dumps.sqlite_file),
    ".sql": dumps.sql_dump,
}
JSON = (".json", ".jsonl", ".ndjson")
_FORMATS = (*_BY_ENDING, *JSON)
_HIDDEN = (".", "~$", "__MACOSX", "_temporary", "_SUCCESS")
# Lakehouse tables keep deleted rows in their files. Each is known by what lies beside those.
_LAKEHOUSES = {
    "_delta_log": "a Delta",
    ".hoodie": "a Hudi",
    "metadata/*.metadata.json": "an Iceberg",
}


def find_parts(
    db: Database,
    sources: Iterable[Any],
    settings: InputSettings,
    known: Collection[str],
    by_name: bool = False,
) -> tuple[list[Part], set[Path]]:
    """Every part in the sources, in order, and the files that were asked for by name.

    `known` holds the column names that some system looks for, which tell a header from a title.
    If the caller goes `by_name`, it can tell whether a file that cannot be opened was wanted.
    """
    parts: list[Part] = []
    paths: dict[Path, bool] = {}
    depths: dict[Path, int] = {}
    for name, source in flattened(sources):
        if isinstance(source, str | os.PathLike):
            given = Path(source).absolute()
            for path, named in _files(os.fspath(source)):
                if given in path.parents:
                    depths[path] = len(path.parts) - len(given.parts)
                paths[path] = named or paths.get(path, False)
        else:
            parts.append(formats.frame(db, source, str(name) or f"frame {len(parts) + 1}"))
    files = [
        File(db, path, label, settings, known) for path, label in short_names(paths, depths).items()
    ]
    endings = {file.path: _ending(file, paths[file.path]) for file in files}
    files = [file for file in files if not _is_placeholder(file)]
    in_json = documents.read_all([file for file in files if endings[file.path] in JSON])
    for file in files:
        try:
            with file.reading():
                parts += in_json.get(file.path) or _read(file, endings[file.path])
        except InputError as error:
            if not by_name:
                raise
            parts.append(file.part([], problem=str(error)))
    return parts, {path for path, named in paths.items() if named}


def short_names(
    paths: Collection[Path], depths: Mapping[Path, int] | None = None
) -> dict[Path, str]:
    """Each file with no more of its folders than tells it from the others, as pages get shared.

    `depths` says how many pieces of a path to keep in any case.
    """
    names: dict[Path, str] = {}
    for extra in range(max((len(path.parts) for path in paths), default=0)):
        endings = {
            path: "/".join(path.parts[-(depths or {}).get(path, 1) - extra :])
            for path in paths
            if path not in names
        }
        uses = Counter(endings.values())
        names |= {path: ending for path, ending in endings.items() if uses[ending] == 1}
    return {path: names[path] for path in paths}


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def suffix(path: Path) -> str:
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122


def _ending(file: File, named: bool) -> str:
    """The ending that the file's format usually has."""
    own, given = suffix(file.path), file.settings.format
    if own in (*_FORMATS, *unread.PACKED):
        return own
    if given and (named or not own):
        return f".{given}"
    return ".csv" if named and own == ".txt" else own


def _is_placeholder(file: File) -> bool:
    """Spark writes its first part even if that has no rows, and marks a finished write."""
    if not file.path.name.startswith("part-00000") or not file.path.with_name("_SUCCESS").exists():
        return False
    with file.reading():
        return not file.head()


def _read(file: File, ending: str) -> list[Part]:
    return _BY_ENDING[ending](file) if ending in _BY_ENDING else [unread.part(file, _FORMATS)]


def flattened(sources: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for source in sources:
        if isinstance(source, Mapping):
            yield from source.items()
        elif isinstance(source, list | tuple | Iterator):
            yield from flattened(source)
        else:
            yield "", source


def _files(given: str) -> Iterator[tuple[Path, bool]]:
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111
    matched = [path]
    if not os.path.exists(path):  # noqa: PTH110
        pattern = os.path.expanduser(given)  # noqa: PTH111
        matched = [Path(found).absolute() for found in glob.glob(pattern, recursive=True)]  # noqa: PTH207
    if not given or not matched:
        raise InputError(f"There is no file or folder {given!r}.")
    for found in sorted(matched, key=natural):
        if found.is_dir():
            yield from ((file, False) for file in _folder(found, ()))
        elif found == path or suffix(found) == suffix(path) not in (*_FORMATS, ""):
            yield found, True
        elif _is_listed(found):
            yield found, False


def _folder(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return
    try:
        paths = sorted(folder.iterdir(), key=natural)
    except OSError as error:
        raise formats.unreadable(str(folder), error) from error
    table = folder.parent if folder.name == "data" else folder
    for sign, kind in _LAKEHOUSES.items():
        if any(table.glob(sign)):
            raise InputError(
                f"{table.name} is {kind} table, whose files may hold deleted rows. "
                f"Read it with {kind} reader, and give the frame."
            )
    for path in filter(_is_listed, paths):
        if not path.is_dir():
            yield path
        elif not is_archive(path):
            yield from _folder(path, (*above, real))


def _is_listed(path: Path) -> bool:
    """False for what programs leave beside an export, which is no part of it."""
    if path.name.startswith(_HIDDEN) or path.name.endswith(("-wal", "-shm")):
        return False
    # The shell makes the file for `> findings.csv` before we start.
    with suppress(OSError):
        return not os.path.samestat(path.stat(), os.fstat(1))
    return True


def natural(path: Path | str) -> str:
    """A sort key under which part-2 comes before part-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), str(path))
