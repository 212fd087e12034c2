"""What every reader shares, and the formats that bring their own types: Parquet and frames."""

import gzip
import io
import re
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast
from urllib.parse import unquote

import duckdb

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import identifier, literal
from ledgerlib.reading.parts import Part, Rows, Scan, column_key, listed

if TYPE_CHECKING:
    import pyarrow as pa

LONGEST_LINE = 16_000_000
HEAD = 1 << 16
_numbers = count()


@dataclass(frozen=True)
class File:
    db: Database
    path: Path
    label: str
    settings: InputSettings
    known: Collection[str]  # the keys of the columns that the caller looks for

    @property
    def zipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def not_text(self) -> str:
        return (
            f"{self.label} is not {self.settings.encoding.upper()} text. Save it as UTF-8, or name "
            'its encoding in a config, such as [input] encoding = "cp1252" or "utf-16".'
        )

    def open(self) -> BinaryIO:
        return cast(BinaryIO, gzip.open(self.path)) if self.zipped else self.path.open("rb")

    def text(self, newline: str = "", errors: str = "strict") -> io.TextIOWrapper:
        encoding = "utf-8-sig" if self.settings.is_utf8 else self.settings.encoding
        return io.TextIOWrapper(self.open(), encoding, errors, newline)

    def head(self) -> str:
        """The start of the text, good enough to tell what the file is."""
        with self.text(errors="replace") as text:
            return text.read(HEAD)

    def lines(self, newline: str = "") -> Iterator[str]:
        with self.text(newline) as text:
            while line := text.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(
                        f"{self.label} has a line of over {LONGEST_LINE:,} characters."
                    )
                yield line

    def copy(self) -> Path:
        """The file, unzipped, in the temporary folder."""
        path = self.db.folder / staging_name()
        with self.open() as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        return path

    def score(self, header: Iterable[str]) -> int:
        return len({name for name in map(column_key, header) if name in self.known})

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError as error:
            raise InputError(self.not_text) from error
        except (OSError, EOFError, zlib.error, duckdb.Error) as error:
            raise unreadable(self.label, error) from error

    def part(self, columns: Sequence[tuple[str, str, str]], **more: Any) -> Part:
        """A part of this file. Each column is its header, the SQL that gives it, and its type."""
        part = Part(self.label, self.path.name.split(".")[0], {}, file=self.path, origin=self.path)
        part = with_columns(replace(part, **more), columns)
        folders = takewhile(lambda name: "=" in name, reversed(self.path.parts[:-1]))
        partition = {
            column_key(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for name, _, value in (folder.partition("=") for folder in folders)
            if columns and column_key(name) not in part.columns
        }
        added = {name: (literal(value), "varchar") for name, value in partition.items()}
        return replace(part, columns={**part.columns, **added}, partition=partition)

    def unusable(self, problem: str, **more: Any) -> Part:
        """A part with no columns, which stops the run only if the file turns out to be wanted."""
        return self.part([], problem=f"{self.label} {problem}", **more)

    def staged(self, header: Sequence[str], rows: Iterable[Sequence[Any]], **more: Any) -> Part:
        """A part of rows that Python has read. They go to the database as text."""
        columns = {f"c{at}": "varchar" for at in range(len(header))}
        scan = Scan(self.db.put(staging_name(), columns, rows)) if header else Scan()
        return self.part(numbered(header), scan=scan, **more)


def ends(path: Path) -> tuple[bytes, bytes, int]:
    """The first and last bytes, and the size. This tests a gzip's checksum, as DuckDB does not."""
    zipped = path.suffix.lower() == ".gz"
    with gzip.open(path) if zipped else path.open("rb") as stream:
        head = tail = stream.read(HEAD)
        if not zipped:
            stream.seek(max(stream.tell(), path.stat().st_size - HEAD))
        while block := stream.read(1 << 20):
            tail = (tail + block)[-HEAD:]
        return head, tail, stream.tell()


def numbered(header: Sequence[str]) -> list[tuple[str, str, str]]:
    return [(name, f"c{at}", "varchar") for at, name in enumerate(header)]


def with_columns(part: Part, columns: Sequence[tuple[str, str, str]]) -> Part:
    by_key = {column_key(header): (sql, type_) for header, sql, type_ in columns}
    return replace(part, columns=by_key, headers=[header for header, _, _ in columns])


def staging_name() -> str:
    return f"staged_{next(_numbers)}"


def unreadable(label: str, error: BaseException) -> InputError:
    """A library's complaint, less its advice about options that users cannot reach."""
    said = re.split(
        r"Possible (?:fixes|Solution)|\nLINE |Try auto-|Parse errors cannot", str(error)
    )[0]
    said = re.sub(r"^[A-Za-z ]+ Error: ", "", " ".join(said.split()))
    return InputError(f"{label} cannot be read: {said[:400]}")


class ParquetScan(Scan):
    def over(self, parts: Sequence[Part]) -> Rows:
        return Rows(_read_parquet([part.file for part in parts]), "file_index")


def parquet(file: File) -> list[Part]:
    path = file.copy() if file.zipped else file.path
    columns = _described(file.db, _read_parquet([path]))
    widest = f"select max(precision) from parquet_schema({listed([path])})"
    # DuckDB reads a decimal of over 38 digits as a double.
    if any(type_ == "double" for *_, type_ in columns) and (file.db.value(widest) or 0) > 38:
        path = _with_narrow_decimals(path, file.db.folder / staging_name())
        columns = _described(file.db, _read_parquet([path]))
    return [file.part(columns, scan=ParquetScan(), file=path)]


def _read_parquet(paths: Sequence[Path | None]) -> str:
    return f"read_parquet({listed(paths)}, hive_partitioning = false)"


def _with_narrow_decimals(source: Path, copy: Path) -> Path:
    import pyarrow.parquet as pq

    with pq.ParquetFile(source) as file:
        schema = _wide_decimals_as_text(file.schema_arrow)
        with pq.ParquetWriter(copy, schema) as writer:
            for batch in file.iter_batches():
                writer.write_batch(batch.cast(schema))
    return copy


def _wide_decimals_as_text(schema: "pa.Schema") -> "pa.Schema":
    import pyarrow as pa

    return pa.schema(
        field.with_type(pa.string()) if pa.types.is_decimal256(field.type) else field
        for field in schema
    )


def frame(db: Database, data: Any, label: str) -> Part:
    """A pandas, Polars or Arrow table, copied so that later edits do not reach the journal."""
    import pandas as pd
    import pyarrow as pa

    if not hasattr(data, "__arrow_c_stream__"):
        raise InputError(f"A source is a path, a glob or a data frame, not {type(data).__name__}.")
    try:
        if isinstance(data, pd.DataFrame):
            data = data.reset_index(drop=not any(data.index.names), allow_duplicates=True)
            # Object columns hold big integers and Decimals, which only text carries whole.
            arrays = [
                pa.array(c.astype("string") if c.dtype == object else c) for _, c in data.items()
            ]
            data = pa.table(arrays, names=list(map(str, data.columns)))
        table = pa.table(data)
        table = table.cast(_wide_decimals_as_text(table.schema))
        names = [name for _, name, _ in numbered(table.column_names)]
        db.connection.register("frame", table.rename_columns(names))
        rows = db.table(staging_name(), "select * from frame")
        db.connection.unregister("frame")
    except (pa.ArrowException, duckdb.Error, TypeError, ValueError) as error:
        raise unreadable(label, error) from error
    columns = zip(table.column_names, _described(db, rows), strict=True)
    return with_columns(
        Part(label, label, {}, Scan(rows)), [(h, *column[1:]) for h, column in columns]
    )


def _described(db: Database, relation: str) -> list[tuple[str, str, str]]:
    return [(name, identifier(name), type_) for name, type_ in db.columns(relation).items()]
