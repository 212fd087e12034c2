"""The files of an archive: immutable parts, and a manifest that is replaced in one step."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from ledgerlib.core import stopping
from ledgerlib.core.errors import InputError
from ledgerlib.core.text import count
from ledgerlib.reading.archives import FORMAT, LOCK, MANIFEST
from ledgerlib.reading.files import sha256_of

VERSION = 2
PATIENCE_SECONDS = 120
SET_ASIDE = "set-aside"
_NUMBERED = "[0-9]" * 6 + "-*"
_PENDING = ".pending-"
_SHELVES = ("parts", "cache")
_RESTORE = "Copy it back from a backup, and leave the other files as they are."

Entry = dict[str, Any]  # a file in the manifest: path, sha256, stamp, and what else is known of it


class Folder:
    """`manifest` is read once and edited in memory; nothing shows until `commit`."""

    def __init__(self, path: str | os.PathLike[str], new: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        # Listed before the manifest is read, so that a commit in between adds no strangers.
        self._parts = set(self.path.glob(f"parts/{_NUMBERED}")) - set(self._uncommitted("*"))
        self.manifest = _empty_manifest() if new else self._read_manifest()
        self._inherited = _paths(self.manifest)
        self._id = os.urandom(6).hex()  # in the name of every file that this run writes
        self._pending = self.path / f"{_PENDING}{self._id}"

    @property
    def run(self) -> int:
        """Tonight's number."""
        return int(self.manifest["runs"]) + 1

    @property
    def committed(self) -> bool:
        """Asked of the disk, since a signal may come just after the manifest is replaced."""
        manifest = self.path / MANIFEST
        return manifest.exists() and self._id.encode() in manifest.read_bytes()

    def find(self, entry: Entry) -> Path:
        """Where a file is, or should be."""
        path = self.path / str(entry["path"])
        if path.parent.parent != self.path or path.parent.name not in _SHELVES:
            raise InputError(f"The archive's manifest names {entry['path']}, which is outside it.")
        places = path, self._pending / path.name, self.path / SET_ASIDE / path.name
        return next(filter(Path.is_file, places), path)

    def checked(self, entry: Entry, thoroughly: bool = False) -> Path:
        """The file's path, once it is known to be whole.

        A file that the system says is untouched since its checksum was taken is not read again.
        """
        path = self.find(entry)
        if not path.is_file():
            raise InputError(f"The archive has lost {entry['path']}. {_RESTORE}")
        if thoroughly or _stamp(path) != entry["stamp"]:
            if sha256_of(path) != entry["sha256"]:
                raise InputError(
                    f"The archive's {entry['path']} is damaged: its checksum is wrong. {_RESTORE}"
                )
            entry["stamp"] = _stamp(path)
        return path

    def add(self, name: str, write: Callable[[Path], object], shelf: str = "parts") -> Entry:
        """Write a new file, which stays off its shelf until the commit."""
        # The random piece means that no name is ever used for two contents, even after a crash.
        path = self._pending / f"{self.run:06}-{self._id}{os.urandom(4).hex()}-{name}"
        write(path)
        _sync(path)
        return _entry(path, shelf)

    def take_back(self, part: Path) -> Entry:
        entry = _entry(part, "parts")
        self._inherited.add(entry["path"])
        return entry

    def unnamed(self) -> list[Path]:
        """The parts that the manifest cannot account for, as when an older one was put back."""
        known = self._inherited | _paths(self.manifest) | set(self.manifest.get("superseded", ()))
        return sorted(part for part in self._parts if f"parts/{part.name}" not in known)

    def notes(self) -> list[str]:
        """What is set aside, or will be by the next commit."""
        named = _paths(self.manifest)
        files = [*self.path.glob(f"{SET_ASIDE}/{_NUMBERED}"), *self.unnamed()]
        names = sorted(path.name for path in files if f"parts/{path.name}" not in named)
        if not names:
            return []
        shown = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
        return [
            f"The archive does not use {count(len(names), 'file')}, which runs move to "
            f"{self.path.name}/{SET_ASIDE}: {shown}. Old findings and balances can be deleted. "
            "Before you delete journal rows, send their export again."
        ]

    def begin(self) -> None:
        self._pending.mkdir()

    def commit(self) -> None:
        """Shelve this run's files, replace the manifest, and clear up after earlier runs."""
        stopping.may_have_stored()
        self._discard("*", sparing=self._pending)
        if not (self.path / MANIFEST).exists():  # so that a kill leaves no parts without one
            self._replace_manifest(_empty_manifest())
        unnamed, expired = self.unnamed(), self.manifest.get("superseded", [])
        needed = self._inherited | _paths(self.manifest)
        # They stay until the next commit, for a reader that has just seen their manifest.
        self.manifest["superseded"] = sorted(needed - _paths(self.manifest))
        self._replace_manifest(self.manifest)
        with suppress(OSError):  # the run has counted, so this must not fail it
            for path in [*self.path.glob(f"cache/{_NUMBERED}"), *self._parts]:
                name = f"{path.parent.name}/{path.name}"
                if path in unnamed:
                    (self.path / SET_ASIDE).mkdir(exist_ok=True)
                    path.rename(self.path / SET_ASIDE / path.name)
                elif name not in needed and (name in expired or path.parent.name == "cache"):
                    path.unlink()

    def abandon(self) -> None:
        """Remove what this run wrote and did not commit."""
        self._discard(self._id)

    def _replace_manifest(self, body: dict[str, Any]) -> None:
        staged = self._pending / self._staged_name()
        staged.touch()
        _sync(self._pending)
        for entry in _entries(body):
            path = self.path / entry["path"]
            if (written := self._pending / path.name).exists():
                path.parent.mkdir(exist_ok=True)
                entry["stamp"] = _stamp(written.rename(path))
        for shelf in _SHELVES:
            _sync(self.path / shelf)
        stored = {"format": FORMAT, "version": VERSION, "sha256": _body_digest(body)}
        staged.write_text(json.dumps(stored | {"archive": body}, indent=1), "utf-8")
        _sync(staged)
        staged.replace(self.path / MANIFEST)
        _sync(self.path)

    def _staged_name(self) -> str:
        """Tied to the manifest's own dates, so that one which a backup brings proves nothing."""
        manifest = self.path / MANIFEST
        return f"after-{manifest.stat().st_ctime_ns if manifest.exists() else 0}"

    def _uncommitted(self, run_id: str) -> Iterator[Path]:
        """The shelved files of runs whose manifest is still staged, so never took effect."""
        for staged in self.path.glob(f"{_PENDING}{run_id}/{self._staged_name()}"):
            for shelf in _SHELVES:
                yield from self.path.glob(f"{shelf}/*-{staged.parent.name[len(_PENDING) :]}*")

    def _discard(self, run_id: str, sparing: Path | None = None) -> None:
        for path in list(self._uncommitted(run_id)):
            path.unlink()
        for pending in set(self.path.glob(f"{_PENDING}{run_id}")) - {sparing}:
            stopping.remove_folder(pending)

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
        raise InputError(f"{name} is damaged. {_RESTORE}")


@contextmanager
def writing(path: str | os.PathLike[str], create: bool = True) -> Iterator[Folder]:
    """The archive, for one writer at a time. Without a commit, it is left as it was found."""
    folder = Path(path).expanduser()
    if not (folder / MANIFEST).exists():
        if not create:
            raise InputError(f"There is no archive in {path}.")
        others = {file.name for file in folder.glob("[!.]*")}
        if others - {LOCK, f"{MANIFEST}.new", "lost+found"} and MANIFEST not in others:
            raise InputError(
                f"{path} holds files but no {MANIFEST}. Name an empty folder, or if this is an "
                "archive, copy that one file back from a backup."
            )
    absent = [*(folder / name for name in (*_SHELVES, MANIFEST, LOCK)), folder, *folder.parents]
    absent = [each for each in absent if not each.exists()]
    with closing(_lock(folder)):
        new = not (folder / MANIFEST).exists()
        if not new and folder / MANIFEST in absent:  # another writer has made it meanwhile
            absent = []
        archive = None

        def clear_up() -> None:
            if archive:
                archive.abandon()
            if not (archive and archive.committed):
                for each in absent:
                    with suppress(OSError):
                        (each.rmdir if each.is_dir() else each.unlink)()

        with stopping.finally_run(clear_up):
            archive = Folder(folder, new)
            archive.begin()
            yield archive


def _lock(folder: Path) -> sqlite3.Connection:
    """SQLite's lock works on every system, and goes with the process however that ends."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        # Opened afresh each time, since a refused first night takes its folder away with it.
        folder.mkdir(parents=True, exist_ok=True)
        lock = None
        try:
            lock = sqlite3.connect(folder / LOCK, timeout=0, isolation_level=None)
            opened = (folder / LOCK).stat()
            lock.executescript("pragma journal_mode = off; begin exclusive")
            if os.path.samestat(opened, (folder / LOCK).stat()):
                return lock
        except FileNotFoundError:
            pass
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise InputError(
                    f"Cannot lock {folder}; is another run at work? ({error})"
                ) from None
        if lock:
            lock.close()
        time.sleep(0.05)


def _entry(path: Path, shelf: str) -> Entry:
    return {"path": f"{shelf}/{path.name}", "sha256": sha256_of(path), "stamp": _stamp(path)}


def _empty_manifest() -> dict[str, Any]:
    return {"runs": 0, "next_part": 0, "tables": {}, "nights": []}


def _paths(manifest: dict[str, Any]) -> set[str]:
    return {entry["path"] for entry in _entries(manifest)}


def _entries(value: Any) -> Iterator[Entry]:
    if isinstance(value, dict) and {"path", "sha256"} <= value.keys():
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _entries(inner)


def _body_digest(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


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
