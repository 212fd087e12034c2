"""Exports to tables on Spark. Recognition, overlap and the systems are the usual ones."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as fn

from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import identifier
from ledgerlib.reading import typed
from ledgerlib.reading.files import flattened
from ledgerlib.reading.formats import staging_name
from ledgerlib.reading.parts import Part
from ledgerlib.reading.schema import Table
from ledgerlib.reading.typed import Numbered
from ledgerlib.sources import delivery, loading
from ledgerlib.sources.source import Source
from ledgerlib.spark.columns import described, typed_frame
from ledgerlib.spark.engine import SparkDatabase, numbered, plain_errors
from ledgerlib.spark.parquet import ParquetFiles

_ADDRESS = re.compile(r"(?!postgres)[a-z][a-z0-9+.-]+:/")


def read_source(session: SparkSession, exports: Sequence[Any], config: Config) -> Source:
    """Spark reads Parquet and its own frames. Anything else is read here and sent to it."""
    db = SparkDatabase(session, Database(config.engine.memory))
    reader = _Reader(db, config)
    here: list[Any] = []
    addresses: list[str] = []
    parts: list[Part] = []
    for name, export in flattened(exports):
        if isinstance(export, DataFrame):
            parts.append(reader.frame_part(export, name or f"frame {len(parts) + 1}"))
        elif isinstance(export, str) and _ADDRESS.match(export):
            addresses.append(export)
        else:
            here.append({name: export})
    local, named = delivery.find(db.staging, here, config)
    parts += [*reader.files.parts(addresses), *local]
    systems = delivery.systems(config, parts)
    delivered = delivery.recognised(db, systems, parts, named, reader.read)
    for system in systems:
        if system.folds and any(table.name in delivered.parts for table in system.tables):
            raise InputError(
                "Request logs and Roblox records are folded in Python, which needs one machine. "
                "Leave out the engine."
            )
    return loading.load(db, config, delivered)


class _Reader:
    def __init__(self, db: SparkDatabase, config: Config) -> None:
        self._db, self._settings = db, config.input
        self._frames: dict[str, DataFrame] = {}
        self.files = ParquetFiles(db.session)

    def frame_part(self, frame: DataFrame, label: str) -> Part:
        name = staging_name()
        with plain_errors(f"{label} cannot be read"):
            self._frames[name] = self._db.adopted(frame)
        return Part(label, label, described(frame), name, headers=frame.columns)

    def read(self, table: Table, parts: Sequence[Numbered]) -> str:
        """A query for all the rows of the parts, like `typed.read`."""
        names = []
        for _, alike in groupby(parts, lambda each: self._manner(each.part)):
            group, name = list(alike), staging_name()
            first = group[0].part
            with plain_errors(f"{first.label} cannot be read"):
                if self._manner(first):
                    rows = self._rows([each.part for each in group])
                    self._db.register(name, typed_frame(rows, table, group, self._settings))
                else:
                    self._db.send(name, typed.read(self._db.staging, table, group, self._settings))
            names.append(name)
        return self._widened(table, typed.union(self._db, names))

    def _manner(self, part: Part) -> object:
        """Equal for parts that Spark can read as one, and None for those that it cannot read."""
        if part.reader in self._frames:
            return part.reader
        return self.files.manner(part)

    def _rows(self, parts: Sequence[Part]) -> DataFrame:
        if (name := parts[0].reader) not in self._frames:
            return self.files.rows(parts)
        if "_index" not in self._frames[name].columns:
            # A copy, so that every check sees the same rows of a table that is still growing.
            self._frames[name] = numbered(self._frames[name])
        return self._frames[name].withColumn("_which", fn.lit(0))

    def _widened(self, table: Table, query: str) -> str:
        """Spark sums integers in 64 bits, so amounts that could need more become decimals."""
        types = self._db.columns(f"({query})")
        whole = [
            c for c, spec in table.columns.items() if (spec.type, types[c]) == ("amount", "bigint")
        ]
        if not whole:
            return query
        ends = ", ".join(f"min({identifier(c)}), max({identifier(c)})" for c in whole)
        rows, *amounts = self._db.rows(f"select count(*), {ends} from ({query})")[0]
        if rows * max(abs(amount or 0) for amount in amounts) < 2**60:
            return query
        casts = [f"cast({identifier(c)} as decimal(38,0)) as {identifier(c)}" for c in whole]
        return f"select * replace ({', '.join(casts)}) from ({query})"
