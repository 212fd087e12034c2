"""The files of an archive: immutable parts, and a manifest that is replaced in one step."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ledgerlib.errors import InputError
from ledgerlib.sources.reading.archives import FORMAT, LOCK, MANIFEST

VERSION = 1
PATIENCE_SECONDS = 120
_STAGED = f"{MANIFEST}.new"
_SHELVES = ("parts", "cache")

Entry = dict[str, Any]  # a file in the manifest: path, sha256, stamp, and what else is known of it


class Folder:
    """`manifest` is read once and edited in memory; nothing shows until `commit`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self.manifest = self._read_manifest()
        self._inherited = {entry["path"] for entry in _entries(self.manifest)}

    @property
    def run(self) -> int:
        """Tonight's number."""
        return int(self.manifest["runs"]) + 1

    def checked(self, entry: Entry, thoroughly: bool = False) -> Path:
        """The file's path, once it is known to be whole.

        A file that the system says is untouched since its checksum was taken is not read again.
        """
        path = self.path / str(entry["path"])
        if path.parent.parent != self.path or path.parent.name not in _SHELVES:
            raise InputError(f"The archive's manifest names {entry['path']}, which is outside it.")
        if not path.is_file():
            raise InputError(f"The archive has lost {entry['path']}. Restore it from a backup.")
        if thoroughly or _stamp(path) != entry["stamp"]:
            if _digest(path) != entry["sha256"]:
                raise InputError(
                    f"The archive's {entry['path']} is damaged: its checksum is wrong. "
                    "Restore it from a backup."
                )
            entry["stamp"] = _stamp(path)
        return path

    def add(self, name: str, write: Callable[[Path], object], shelf: str = "parts") -> Entry:
        """Write a new file and wait until it is on the disk."""
        # The random piece means that no name is ever used for two contents, even after a crash.
        path = self.path / shelf / f"{self.run:06}-{os.urandom(8).hex()}-{name}"
        path.parent.mkdir(exist_ok=True)
        write(path)
        digest = _digest(path)
        _sync(path)
        return {"path": f"{shelf}/{path.name}", "sha256": digest, "stamp": _stamp(path)}

    def commit(self) -> None:
        for shelf in _SHELVES:
            _sync(self.path / shelf)
        _write_manifest(self.path, self.manifest)

    def sweep(self) -> None:
        """Remove the files that no manifest names, whether or not this run committed.

        Last night's stay one more night, for a reader that has just seen their manifest.
        """
        named = self._inherited | {entry["path"] for entry in _entries(self._read_manifest())}
        for path in [path for shelf in _SHELVES for path in (self.path / shelf).glob("[0-9]*-*")]:
            if f"{path.parent.name}/{path.name}" not in named:
                path.unlink(missing_ok=True)

    def _read_manifest(self) -> dict[str, Any]:
        name = f"{self.path.name}/{MANIFEST}"
        try:
            stored = json.loads((self.path / MANIFEST).read_bytes())
            if stored["format"] == FORMAT and stored["version"] > VERSION:
                raise InputError(
                    f"{name} is in format version {stored['version']}, and this ledgerlib reads "
                    f"up to version {VERSION}. Upgrade ledgerlib."
                )
            if stored["format"] == FORMAT and stored["sha256"] == _body_digest(stored["archive"]):
                return dict(stored["archive"])
        except FileNotFoundError:
            raise InputError(f"There is no {name}, so there is no archive to read.") from None
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError(f"{name} is damaged. Restore it from a backup.")


@contextmanager
def writing(path: str | os.PathLike[str], create: bool = True) -> Iterator[Folder]:
    """The archive, for one writer at a time. Readers take no lock."""
    folder = Path(path).expanduser()
    if not (folder / MANIFEST).exists():
        if not create:
            raise InputError(f"There is no archive in {path}.")
        folder.mkdir(parents=True, exist_ok=True)
        others = {file.name for file in folder.iterdir()} - {LOCK, _STAGED, "lost+found"}
        if MANIFEST not in others and any(not name.startswith(".") for name in others):
            raise InputError(
                f"{path} holds files but no {MANIFEST}. Restore that, or name an empty folder."
            )
    # SQLite's lock works on every system, and goes with the process however that ends.
    with closing(sqlite3.connect(folder / LOCK, PATIENCE_SECONDS, isolation_level=None)) as lock:
        try:
            lock.executescript("pragma journal_mode = off; begin exclusive")
        except sqlite3.Error as error:
            raise InputError(f"Cannot lock {path}; is another run at work? ({error})") from None
        if not (folder / MANIFEST).exists():
            _write_manifest(folder, {"runs": 0, "next_part": 0, "tables": {}, "nights": []})
        archive = Folder(folder)
        try:
            yield archive
        finally:
            archive.sweep()


def _entries(value: Any) -> Iterator[Entry]:
    if isinstance(value, dict) and {"path", "sha256"} <= value.keys():
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _entries(inner)


def _write_manifest(folder: Path, body: dict[str, Any]) -> None:
    stored = {"format": FORMAT, "version": VERSION, "sha256": _body_digest(body), "archive": body}
    (folder / _STAGED).write_text(json.dumps(stored, indent=1), "utf-8")
    _sync(folder / _STAGED)
    (folder / _STAGED).replace(folder / MANIFEST)
    _sync(folder)


def _body_digest(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _sync(path: Path) -> None:
    if path.is_file() or (path.is_dir() and os.name == "posix"):
        descriptor = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
