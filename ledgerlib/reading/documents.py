"""JSON Lines, arrays of objects, single objects, and wrangler's `[{"results": [...]}]`."""

import re
import shutil
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import duckdb

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, literal
from ledgerlib.reading.formats import File, ends, staging_name, unreadable
from ledgerlib.reading.parts import Part, fold, listed

sql = Queries(__file__)

_USUAL_OBJECT, _LARGEST_OBJECT = 1 << 24, 1_000_000_000
_MOST_KEYS = 64
_DOUBTFUL = r'"\s*:\s*-?([\d.]{16}|[\d.]+[eE])'
_LONG_FRACTION = r"-?(?:\d{8,}\.\d|\d+\.\d{8}|\d{16,}[eE]|[\d.]+[eE][-+]?0*[1-9]\d)[\d.eE+-]*"


def read_all(files: Sequence[File]) -> list[Part]:
    """A part for each file. They are read in one query, since a folder may hold thousands."""
    parts, whole = [], []
    for file in files:
        with file.reading():
            path = file.path if file.settings.is_utf8 else _as_utf8(file)
            head, tail, size = ends(path)
        head, tail = head.removeprefix(BOM_UTF8).lstrip(), tail.rstrip()
        if not head and not tail:
            parts.append(file.part("", [], problem=f"{file.label} is empty."))
        # DuckDB takes an array that stops after a comma for a whole one.
        elif head.startswith(b"[") and not tail.endswith(b"]") and b"\0" not in head:
            cut = f"{file.label} is cut short: its array is never closed."
            parts.append(_malformed(file, InputError(cut)))
        else:
            whole.append((file, path, size))
    for zipped in (False, True):
        if alike := [each for each in whole if (each[1].suffix.lower() == ".gz") == zipped]:
            parts += _read(alike, zipped)
    return parts


def _as_utf8(file: File) -> Path:
    path = file.db.folder / staging_name()
    with file.text() as source, path.open("w", encoding="utf-8", newline="") as target:
        shutil.copyfileobj(source, target)
    return path


def _read(files: Sequence[tuple[File, Path, int]], zipped: bool, largest: int = 0) -> list[Part]:
    first, _, size = files[0]
    db, name = first.db, Raw(staging_name())
    options = {"largest": largest or _USUAL_OBJECT, "compression": "gzip" if zipped else "none"}
    rows = sql("objects", files=Raw(listed([each[1] for each in files])), **options)
    try:
        if zipped:  # kept, since unpacking is too slow to do twice
            db.table(name, f"select * from {rows}")
            rows = name
        shapes = db.rows(sql("shapes", rows=rows, doubtful=_DOUBTFUL))
        if any(keys is None for _, keys, *_ in shapes):
            row = db.value(sql("first_bad_row", rows=rows))
            raise InputError(
                f"row {row} is not JSON. It may be cut short, or need [input] encoding."
            )
    except (duckdb.Error, InputError) as error:
        if half := len(files) // 2:
            return _read(files[:half], zipped) + _read(files[half:], zipped)
        if not largest and size > _USUAL_OBJECT:
            return _read(files, zipped, min(size + 1, _LARGEST_OBJECT))
        return [_malformed(first, unreadable(first.label, error))]
    exact = Raw("json")
    if any(doubtful for *_, doubtful in shapes):
        exact = sql("exact", doubtful=_DOUBTFUL, long=_LONG_FRACTION)
    if any(not keys or "results" in keys for _, keys, *_ in shapes):
        db.table(name, sql("unwrapped", rows=rows, exact=exact))
        shapes = db.rows(sql("shapes", rows=name, doubtful=_DOUBTFUL))
    by_member = defaultdict(list)
    for member, keys, count, _ in shapes:
        by_member[member].append((keys or [], count))
    rows = name if db.has(name) else sql("objects", files=Raw("$files"), **options)
    parts = [_part(each[0], rows, by_member[at], exact) for at, each in enumerate(files)]
    if db.has(name):
        return [replace(part, file=None, member=at) for at, part in enumerate(parts)]
    return [replace(part, file=each[1]) for part, each in zip(parts, files, strict=True)]


def _part(file: File, rows: Raw, shapes: Sequence[tuple[list[str], int]], exact: Raw) -> Part:
    keys: Counter[str] = Counter()  # above 1 where an object has a key twice
    uses: Counter[str] = Counter()
    for some, count in shapes:
        keys |= Counter(some)
        uses.update(dict.fromkeys(some, count))
    half = sum(count for _, count in shapes) / 2
    # Each row is parsed once, for all its keys, so those of a very wide file are cut down first.
    kept = sorted(k for k in keys.elements() if len(keys) <= _MOST_KEYS or fold(k) in file.known)
    pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in kept]
    reader = sql("cells", rows=rows, exact=exact, pointers=Raw(literal(pointers or ["/"])))
    columns = [(key, f"cells[{at}]", "varchar") for at, key in enumerate(kept, 1)]
    problem = f"{file.label} has no key that names a column." if shapes and not kept else None
    rare = {fold(key) for key in kept if uses[key] < half}
    return file.part(f"({reader})", columns, document="json", problem=problem, rare=rare)


def _malformed(file: File, error: InputError) -> Part:
    """What can be seen of a file that does not parse, to tell whether it was meant for us."""
    with file.reading():
        head = file.head()
    found = re.findall(r'"([^"\\]{1,80})"\s*:', head.replace("\0", ""))
    garbled = "\0" in head or "\ufffd" in head or "UTF-8" in str(error)
    problem = file.not_text if garbled else str(error)
    columns = [(key, "null", "varchar") for key in dict.fromkeys(found)]
    return file.part("", columns, document="null", problem=problem)
