"""Exports to tables on Spark. Recognition, overlap and the systems are the usual ones."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as fn

from ledgerlib.core.config import Config, InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Raw, identifier, selected
from ledgerlib.reading import computed, typed
from ledgerlib.reading.fields import fields_of
from ledgerlib.reading.files import flattened
from ledgerlib.reading.formats import staging_name
from ledgerlib.reading.parts import Part, Scan
from ledgerlib.reading.schema import Table
from ledgerlib.reading.spellings import Given, Typed
from ledgerlib.reading.typed import Numbered
from ledgerlib.sources import delivery, loading, outside
from ledgerlib.sources.source import Source
from ledgerlib.spark.engine import SparkDatabase, described, numbered, plain_errors
from ledgerlib.spark.parquet import ParquetFiles

_ADDRESS = re.compile(r"(?!postgres)[a-z][a-z0-9+.-]+:/")


def read_source(session: SparkSession, exports: Sequence[Any], config: Config) -> Source:
    """Spark reads Parquet and its own frames. Anything else is read here and sent to it."""
    db = SparkDatabase(session, Database(config.engine.memory))
    files, frames = ParquetFiles(db.session), {}
    here: list[Any] = []
    addresses: list[str] = []
    parts: list[Part] = []
    for name, export in flattened(exports):
        if isinstance(export, DataFrame):
            label, scan = name or f"frame {len(parts) + 1}", Scan(staging_name())
            with plain_errors(f"{label} cannot be read"):
                frames[scan] = db.adopted(export)
            parts.append(Part(label, label, described(export), scan, headers=export.columns))
        elif isinstance(export, str) and _ADDRESS.match(export):
            addresses.append(export)
        else:
            here.append({name: export})
    local, named = delivery.find(db.staging, here, config)
    records, local = outside.claim(db.staging, config, local)
    sent = {name: Raw(staging_name()) for name in records.rows}
    for name, rows in records.rows.items():
        db.send(sent[name], f"select * from {rows}")
    parts += [*files.parts(addresses), *local]

    @cache
    def snapshot(scan: Scan) -> DataFrame:
        """A copy, so that every check sees the same rows of a table that is still growing."""
        return numbered(frames[scan]).withColumn("_which", fn.lit(0))

    def manner(each: Numbered) -> object:
        """Equal for parts that Spark can read as one, and None for those that it cannot read."""
        return each.part.scan if each.part.scan in frames else files.manner(each.part)

    def read_alike(table: Table, alike: Sequence[Numbered]) -> str:
        first = alike[0].part
        if not manner(alike[0]):
            db.send(
                name := staging_name(), typed.read(db.staging, table, alike, config.input).query
            )
            return name
        with plain_errors(f"{first.label} cannot be read"):
            is_frame = first.scan in frames
            rows = snapshot(first.scan) if is_frame else files.rows([each.part for each in alike])
            return _parsed(db, rows, table, alike, config.input)

    def read(table: Table, parts: Sequence[Numbered]) -> Typed:
        relations = [read_alike(table, list(alike)) for _, alike in groupby(parts, manner)]
        return Typed(_widened(db, table, typed.union(db, relations)))

    systems = delivery.systems(config, parts)
    delivered = delivery.recognised(db, systems, parts, named, read)
    delivered = replace(delivered, outside=replace(records, rows=sent))
    for system in systems:
        if system.folds and any(table.name in delivered.parts for table in system.tables):
            raise InputError(
                "Request logs and Roblox records are folded in Python, which needs one machine. "
                "Leave out the engine."
            )
    return loading.load(db, config, delivered)


def _parsed(
    db: SparkDatabase,
    rows: DataFrame,
    table: Table,
    alike: Sequence[Numbered],
    settings: InputSettings,
) -> str:
    """A view of a frame's values, parsed by the same SQL as on one machine."""
    names = [
        name if name in ("_which", "_index") else f"c{at}" for at, name in enumerate(rows.columns)
    ]
    own = rows.toDF(*names)
    local = [name for name, type_ in own.dtypes if type_ == "timestamp_ntz"]
    zoned = {
        name: fn.to_utc_timestamp(own[name].cast("timestamp"), settings.timezone) for name in local
    }
    own = own.withColumns(zoned)
    db.register(relation := staging_name(), own)
    columns = described(own.toDF(*rows.columns))
    parts = [replace(each.part, columns=columns, partition={}) for each in alike]
    fields = fields_of(table, parts, "_which", settings)
    given = {field.column: field.given for field in fields} | {"which": "_which", "nth": "_index"}
    texts = db.view(staging_name(), f"select {selected(given)} from {relation}")
    values = computed.parse(table, Given(db, texts, parts, settings), fields).query
    return db.view(staging_name(), f"select * from {typed.placed(f'({values})', alike)}")


def _widened(db: Database, table: Table, query: str) -> str:
    """Spark sums integers in 64 bits, so amounts that could need more become decimals."""
    types = db.columns(f"({query})")
    whole = [
        c for c, spec in table.columns.items() if (spec.type, types[c]) == ("amount", "bigint")
    ]
    if not whole:
        return query
    ends = ", ".join(f"min({identifier(c)}), max({identifier(c)})" for c in whole)
    rows, *amounts = db.rows(f"select count(*), {ends} from ({query})")[0]
    if rows * max(abs(amount or 0) for amount in amounts) < 2**60:
        return query
    casts = [f"cast({identifier(c)} as decimal(38,0)) as {identifier(c)}" for c in whole]
    return f"select * replace ({', '.join(casts)}) from ({query})"
