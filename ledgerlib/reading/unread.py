"""Files of no format that we read. Enough of each is seen to tell if it may be the journal's."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path

from ledgerlib.reading.formats import File
from ledgerlib.reading.parts import Part

# Endings of a file that is packed in a way that we cannot open, or is still being written.
PACKED = (
    *(".zip", ".zst", ".bz2", ".xz", ".7z", ".lz4", ".tar", ".tgz", ".rar"),
    *(".tmp", ".part", ".partial"),
)
_BINARY_TABLES = ("PAR1", "SQLite format 3", "\x1f\ufffd")  # the last is gzip's
# How other formats begin, and what to give instead.
_OTHER_FORMATS = {
    r"\APGDMP": "is a pg_dump in the custom format. Make it plain: pg_restore -f dump.sql FILE.",
    r"^(-- (MySQL|MariaDB|phpMyAdmin).* [Dd]ump|/\*M?!\d{5}|\) ENGINE=)": (
        "is a MySQL or MariaDB dump, which is not read. Export each table with a header: "
        'mysql --batch -e "select * from TABLE" > TABLE.tsv.'
    ),
    r"\A(Obj\x01|ORC\W)": "is an Avro or ORC file, which is not read. Export it as Parquet.",
    r"(?s)\A.{1,8}DUCK": "is a DuckDB database. Export its tables: copy TABLE to 'TABLE.parquet'.",
}


def other_format(head: str) -> str | None:
    """What to say of a file that begins so, if it is of a format that we know and do not read."""
    return next(
        (said for sign, said in _OTHER_FORMATS.items() if re.search(sign, head, re.M)), None
    )


def part(file: File, formats: Collection[str]) -> Part:
    """A part with no rows, whose `problem` says why."""
    name = file.path.name.lower().removesuffix(".gz")
    if name.endswith(PACKED):
        problem = f"{file.label} is still packed, or not fully written. Unpack it, or move it."
        return file.part([], problem=problem, foreign=_holds_nothing_new(file.path, formats))
    head = file.head() if file.path.is_file() else ""
    unknown = (
        f"is of no known format: {', '.join(formats)}, or .gz. If it has no ending, or is given "
        'by name, a config can say what it is: [input] format = "csv", "json" or "parquet".'
    )
    problem = f"{file.label} {other_format(head) or unknown}"
    if head.startswith(_BINARY_TABLES):
        return file.part([], problem=problem)
    words = re.split(r'[,;\t|"]', head.partition("\n")[0])
    columns = [(word, "null", "varchar") for word in words if file.score([word])]
    return file.part(columns, problem=problem, foreign=True)


def _holds_nothing_new(path: Path, formats: Collection[str]) -> bool:
    """Whether it lies beside its unpacked self, or is a zip with no table that is not there."""
    if path.with_name(re.sub(r"(\.tar)?\.\w+$", "", path.name)).exists():
        return True
    try:
        with zipfile.ZipFile(path) as packed:
            members = packed.namelist()
    except zipfile.BadZipFile:
        return False
    tables = [m for m in members if m.lower().removesuffix(".gz").endswith(tuple(formats))]
    return all((path.parent / member).exists() for member in tables)
