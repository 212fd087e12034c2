"""Parquet files as Spark frames, on this machine or at an address such as `s3a://...`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as fn
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from ledgerlib.core.errors import InputError
from ledgerlib.reading.files import natural, short_names
from ledgerlib.reading.parts import Part
from ledgerlib.spark.engine import described, plain_errors

_LONGEST_FOOTER = 2**24
_UUID_PIECES = ((1, 8), (9, 4), (13, 4), (17, 4), (21, 12))


class ParquetFiles:
    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._addresses: dict[Path, str] = {}

    def parts(self, addresses: Sequence[str]) -> list[Part]:
        """A part for each file under the addresses. Its `origin` only says where it lies."""
        for address in addresses:
            with plain_errors(f"{address} cannot be read"):
                files = self._session.read.load(
                    address, "binaryFile", recursiveFileLookup=True, pathGlobFilter="*.{parquet,pq}"
                ).inputFiles()
            if not files:
                raise InputError(f"There is no Parquet file at {address}.")
            self._addresses |= {_path(file): unquote(file) for file in sorted(files, key=natural)}
        # Files whose names differ only from their first digit on are one table, described once.
        tables = defaultdict(list)
        for path in self._addresses:
            tables[_base(path), re.sub(r"\d.*", "", path.name)].append(path)
        depths = {path: len(path.relative_to(_base(path)).parts) for path in self._addresses}
        labels = short_names(self._addresses, depths)
        parts = {}
        for paths in tables.values():
            with plain_errors(f"{self._addresses[paths[0]]} cannot be read"):
                frame = self._frame(paths, has_uuids=False)
            columns, headers = described(frame), frame.columns
            for path in paths:
                label, name = labels[path], path.name.split(".")[0]
                parts[path] = Part(label, name, columns, file=path, origin=path, headers=headers)
        return [parts[path] for path in self._addresses]

    @staticmethod
    def manner(part: Part) -> object:
        """Equal for Parquet parts that can be read as one, and None for any other part."""
        if part.origin and part.origin.suffix.lower() in (".parquet", ".pq"):
            return _base(part.origin), [(name, type_) for name, (_, type_) in part.columns.items()]
        return None

    def rows(self, parts: Sequence[Part]) -> DataFrame:
        """The rows as given, with `_which` of the parts each is in and its `_index` there."""
        paths = [part.origin for part in parts if part.origin]
        frame = self._frame(paths, any(type_ == "uuid" for _, type_ in parts[0].columns.values()))
        file, which = fn.col("_metadata.file_path"), fn.lit(0)
        if len(paths) > 1 and (spelt := frame.select(file).distinct().collect()):
            at = {path: number for number, path in enumerate(paths)}
            pairs = [fn.lit(each) for (name,) in spelt for each in (name, at[_path(name)])]
            which = fn.create_map(*pairs)[file]
        return frame.withColumns({"_which": which, "_index": fn.col("_metadata.row_index")})

    def _frame(self, paths: Sequence[Path], has_uuids: bool) -> DataFrame:
        addresses = [self._addresses.get(path, f"file:{path.as_posix()}") for path in paths]
        base = addresses[0].removesuffix(paths[0].relative_to(_base(paths[0])).as_posix())
        if self._is_delta(paths[0], base):
            raise InputError(
                f"{base} is a Delta table, whose files may hold deleted rows. "
                'Give it as a frame: spark.read.format("delta").load(...)'
            )
        exact = [re.sub(r"[\\{}\[\]*?]", r"\\\g<0>", address) for address in addresses]
        reader = self._session.read.options(basePath=base, mergeSchema=paths[0] in self._addresses)
        uuids: list[str] = []
        if has_uuids:
            schema, uuids = self._with_uuids(exact[0])
            reader = reader.schema(schema)
        try:
            frame = reader.parquet(*exact)
        except Exception as error:
            if has_uuids or "(UUID)" not in str(error):
                raise
            return self._frame(paths, has_uuids=True)
        for missed in sorted(set(paths) - set(map(_path, frame.inputFiles()))):
            raise InputError(f"Spark passes over {missed.name}, because of its name. Rename it.")
        for name in uuids:
            digits = fn.lower(fn.hex("`" + name.replace("`", "``") + "`"))
            pieces = (fn.substring(digits, *piece) for piece in _UUID_PIECES)
            frame = frame.withColumn(name, fn.when(digits.isNotNull(), fn.concat_ws("-", *pieces)))
        return frame

    def _is_delta(self, file: Path, base: str) -> bool:
        if file not in self._addresses:
            return (_base(file) / "_delta_log").is_dir()
        try:
            self._session.read.load(f"{base}_delta_log", "binaryFile").inputFiles()
        except AnalysisException:
            return False
        return True

    def _with_uuids(self, address: str) -> tuple[StructType, list[str]]:
        """Spark cannot describe a file with UUID columns, but reads them if told they are bytes."""
        end = f"substring(content, -least(length(content), {_LONGEST_FOOTER}))"
        (footer,) = self._session.read.load(address, "binaryFile").selectExpr(end).collect()[0]
        schema = pq.read_metadata(pa.BufferReader(footer)).schema
        uuids = [column.name for column in schema if column.logical_type.type == "UUID"]

        def readable(field: pa.Field) -> pa.Field:
            if field.name in uuids:
                return field.with_type(pa.binary())
            return field.with_type(pa.int64()) if getattr(field.type, "unit", "") == "ns" else field

        fields = pa.schema(map(readable, schema.to_arrow_schema())).remove_metadata()
        return from_arrow_schema(fields, prefer_timestamp_ntz=True), uuids


def _path(address: str) -> Path:
    pieces = urlsplit(address)
    return Path("/", pieces.netloc, unquote(pieces.path).lstrip("/"))


def _base(file: Path) -> Path:
    """The folder above any `column=value` ones."""
    return next(folder for folder in file.parents if "=" not in folder.name)
