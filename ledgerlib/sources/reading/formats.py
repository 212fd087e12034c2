"""CSV, Parquet, JSON and data frames. Text stays text here: `typed` gives it a type."""

import csv
import gzip
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from io import StringIO
from itertools import count, islice
from pathlib import Path
from typing import IO, Any

from ledgerlib.config import InputSettings
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.parts import Part, fold, scan
from ledgerlib.sql import identifier, literal

_numbers = count()


@dataclass(frozen=True)
class File:
    db: Database
    path: Path
    label: str
    settings: InputSettings
    known: Collection[str]

    def open(self) -> IO[bytes] | gzip.GzipFile:
        return gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb")

    def part(self, reader: str, columns: Sequence[tuple[str, str, str]], **more: Any) -> Part:
        """A part of this file. Each column is its header, the SQL that gives it, and its type."""
        part = Part(self.label, self.path.name.split(".")[0], {}, reader, self.path, self.path)
        return with_columns(replace(part, **more), columns)


def with_columns(part: Part, columns: Sequence[tuple[str, str, str]]) -> Part:
    folded = {fold(header): (sql, type_) for header, sql, type_ in columns}
    return replace(part, columns=folded, headers=[header for header, _, _ in columns])


def staging_name() -> str:
    return f"staged_{next(_numbers)}"


def unreadable(label: str, error: Exception) -> InputError:
    said = str(error).split("Possible fixes")[0].split("\nLINE ")[0].split()
    return InputError(f"{label} cannot be read: {' '.join(said)[:400]}")


def delimited(file: File) -> list[Part]:
    with file.open() as stream:
        head = stream.read(1 << 16).decode("utf-8-sig", errors="replace")
    candidates = [
        (sum(fold(cell) in file.known for cell in cells), len(cells), -at, separator, cells)
        for separator in file.settings.separator or ",;\t|"
        for at, cells in enumerate(
            islice(csv.reader(StringIO(head, newline=""), delimiter=separator), 10)
        )
    ]
    if not candidates:
        return [file.part("", [])]
    _, _, above, separator, header = max(candidates)
    types = ", ".join(f"'c{at}': 'varchar'" for at in range(len(header)))
    reader = f"""read_csv($files, auto_detect = false, header = true, skip = {-above},
        delim = {literal(separator)}, quote = '"', escape = '"', columns = {{{types}}},
        hive_partitioning = false)"""
    columns = [(name, f"c{at}", "varchar") for at, name in enumerate(header)]
    return [file.part(reader, columns, first_row=2 - above)]


def parquet(file: File) -> list[Part]:
    part = file.part("read_parquet($files, hive_partitioning = false)", [])
    return [with_columns(part, _described(file.db, scan([part])[0]))]


def json_objects(file: File) -> list[Part]:
    """JSON Lines, an array of objects, one object, or wrangler's `[{"results": [...]}]`."""
    whole = file.part("read_json_objects($files, maximum_object_size = 500000000)", [])
    name = staging_name()
    file.db.table(name, f"select json from {scan([whole])[0]}")
    if file.db.value(f"select json_type(json, '$.results') = 'ARRAY' from {name} limit 1"):
        file.db.table(name, f"select unnest(json -> '$.results[*]') as json from {name}")
    keys = file.db.rows(f"select distinct unnest(json_keys(json)) from {name} order by 1")
    columns = [
        (key, f"(json ->> {literal('/' + key.replace('~', '~0').replace('/', '~1'))})", "varchar")
        for (key,) in keys
    ]
    return [file.part(name, columns, file=None, document="cast(json as varchar)")]


def frame(db: Database, data: Any, label: str) -> Part:
    """A pandas, Polars or Arrow table, copied so that later edits do not reach the journal."""
    import pandas as pd
    import pyarrow as pa

    if isinstance(data, pd.DataFrame):
        data = data.reset_index(drop=not any(data.index.names))
        # Object columns hold big integers and Decimals, which only text carries whole.
        objects = [column for column in data if data[column].dtype == object]
        data = data.astype(dict.fromkeys(objects, "string")).rename(columns=str)
    elif not hasattr(data, "__arrow_c_stream__"):
        raise InputError(f"A source is a path, a glob or a data frame, not {type(data).__name__}.")
    name = staging_name()
    db.connection.register("frame", pa.table(data))
    db.table(name, "select * from frame")
    db.connection.unregister("frame")
    return with_columns(Part(label, label, {}, name), _described(db, name))


def _described(db: Database, relation: str) -> list[tuple[str, str, str]]:
    return [(name, identifier(name), type_) for name, type_ in db.columns(relation).items()]
