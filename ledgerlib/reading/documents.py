"""JSON Lines, arrays of objects, single objects, and wrangler's `[{"results": [...]}]`."""

import re
import shutil
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.reading.formats import File, ends, staging_name, unreadable
from ledgerlib.reading.parts import Part, Rows, Scan, column_key, listed, pick

sql = Queries(__file__)

Shape = tuple[list[str], int]  # some keys, and how many objects have just those

_USUAL_OBJECT, _LARGEST_OBJECT = 1 << 24, 1_000_000_000
_MOST_KEYS = 64
_DOUBTFUL = r'"\s*:\s*-?([\d.]{16}|[\d.]+[eE])'
_LONG_FRACTION = r"-?(?:\d{8,}\.\d|\d+\.\d{8}|\d{16,}[eE]|[\d.]+[eE][-+]?0*[1-9]\d)[\d.eE+-]*"


@dataclass(frozen=True, kw_only=True)
class JsonScan(Scan):
    largest: int  # bytes in an object
    zipped: bool
    kept: Raw | None = None  # a table that has the objects of many files already
    exact: str = "json"  # SQL for an object whose numbers will keep their digits
    keys: tuple[str, ...] = ()

    def objects(self, paths: Sequence[Path | None]) -> Raw:
        options = {"largest": self.largest, "compression": "gzip" if self.zipped else "none"}
        return sql("objects", files=Raw(listed(paths)), **options)

    def over(self, parts: Sequence[Part]) -> Rows:
        which = "member"
        if self.kept:
            places = {part.member: at for at, part in enumerate(parts)}
            which = pick([places.get(each) for each in range(max(places) + 2)], which, "bigint")
        rows = self.kept or self.objects([part.file for part in parts])
        pointers = list(map(pointer, self.keys)) or ["/"]
        cells = sql("cells", rows=rows, place=Raw(which), exact=Raw(self.exact), pointers=pointers)
        return Rows(cells, "place")


def read_all(files: Sequence[File]) -> dict[Path | None, list[Part]]:
    """The parts of each file. They are read in one query, since a folder may hold thousands."""
    parts, whole = [], []
    for file in files:
        with file.reading():
            path = file.path if file.settings.is_utf8 else _as_utf8(file)
            head, tail, size = ends(path)
        head, tail = head.removeprefix(BOM_UTF8).lstrip(), tail.rstrip()
        if not head and not tail:
            parts.append(file.unusable("is empty."))
        # DuckDB takes an array that stops after a comma for a whole one.
        elif head.startswith(b"[") and not tail.endswith(b"]") and b"\0" not in head:
            cut = f"{file.label} is cut short: its array is never closed."
            parts.append(_malformed(file, InputError(cut)))
        else:
            whole.append((file, path, size))
    for zipped in (False, True):
        if alike := [each for each in whole if (each[1].suffix.lower() == ".gz") == zipped]:
            parts += _read(alike, zipped)
    by_file = defaultdict(list)
    for part in parts:
        by_file[part.origin].append(part)
    return by_file


def pointer(key: str) -> str:
    """The JSON Pointer to one key of an object."""
    return "/" + key.replace("~", "~0").replace("/", "~1")


def with_exact_numbers(json: Raw) -> Raw:
    """SQL for JSON text whose numbers will keep their digits when they are taken out."""
    return sql("exact", json=json, doubtful=_DOUBTFUL, long=_LONG_FRACTION)


def _as_utf8(file: File) -> Path:
    path = file.db.folder / staging_name()
    with file.text() as source, path.open("w", encoding="utf-8", newline="") as target:
        shutil.copyfileobj(source, target)
    return path


def _read(files: Sequence[tuple[File, Path, int]], zipped: bool, largest: int = 0) -> list[Part]:
    first, _, size = files[0]
    db, kept = first.db, None
    scan = JsonScan(largest=largest or _USUAL_OBJECT, zipped=zipped)
    rows = scan.objects([path for _, path, _ in files])
    try:
        if zipped:  # kept, since unpacking is too slow to do twice
            rows = kept = db.table(staging_name(), f"select * from {rows}")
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
        exact = with_exact_numbers(exact)
    scans = {"": replace(scan, kept=kept, exact=exact)}
    found = {"": shapes}
    if any(not keys or "results" in keys for _, keys, *_ in shapes):
        kept = db.table(staging_name(), sql("unwrapped", rows=rows, exact=exact))
        db.drop(rows)
        for header in ["", *db.value(sql("headers", rows=kept))]:
            some = sql("under_header", rows=kept, header=header)
            scans[header] = replace(scan, kept=some, exact=exact)
            found[header] = db.rows(sql("shapes", rows=some, doubtful=_DOUBTFUL))
    tables: dict[int, dict[JsonScan, list[Shape]]] = defaultdict(lambda: defaultdict(list))
    for header, shapes in found.items():
        for member, keys, count, _ in shapes:
            tables[member][scans[header]].append((keys or [], count))
    return [
        replace(part, file=path, member=at)
        for at, (file, path, _) in enumerate(files)
        for part in _parts(file, tables[at] or {scans[""]: []})
    ]


def _parts(file: File, tables: Mapping[JsonScan, Sequence[Shape]]) -> list[Part]:
    """Wrangler's answer to several selects is several tables, as a dump is."""
    parts = [_part(file, scan, shapes) for scan, shapes in tables.items()]
    if len(parts) == 1:
        return parts
    return [
        replace(part, label=f"{file.label} (table {number})", table="", holds_export=True)
        for number, part in enumerate(parts, 1)
    ]


def _part(file: File, scan: JsonScan, shapes: Sequence[Shape]) -> Part:
    keys: Counter[str] = Counter()  # above 1 where an object has a key twice
    uses: Counter[str] = Counter()
    for some, count in shapes:
        keys |= Counter(some)
        uses.update(dict.fromkeys(some, count))
    half = sum(count for _, count in shapes) / 2
    # Each row is parsed once, for all its keys, so those of a very wide file are cut down first.
    kept = sorted(
        k for k in keys.elements() if len(keys) <= _MOST_KEYS or column_key(k) in file.known
    )
    scan = replace(scan, keys=tuple(kept))
    columns = [(key, f"cells[{at}]", "varchar") for at, key in enumerate(kept, 1)]
    problem = f"{file.label} has no key that names a column." if shapes and not kept else None
    rare = {column_key(key) for key in kept if uses[key] < half}
    return file.part(columns, scan=scan, document="json", problem=problem, rare=rare)


def _malformed(file: File, error: InputError) -> Part:
    """What can be seen of a file that does not parse, to tell whether it was meant for us."""
    with file.reading():
        head = file.head()
    found = re.findall(r'"([^"\\]{1,80})"\s*:', head.replace("\0", ""))
    garbled = "\0" in head or "\ufffd" in head or "UTF-8" in str(error)
    problem = file.not_text if garbled else str(error)
    columns = [(key, "null", "varchar") for key in dict.fromkeys(found)]
    return file.part(columns, document="null", problem=problem)
