"""The engine seam on Spark."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any
from uuid import uuid4

import pandas as pd
import pyarrow as pa
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as fn
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ledgerlib.core.database import Database
from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError
from ledgerlib.core.sql import Raw
from ledgerlib.reading.parts import column_key
from ledgerlib.spark.session import private_session
from ledgerlib.spark.translate import parse, shared_steps, to_spark, whole_numberings

# A table of no more rows than this is kept in one piece, which Spark can join without a shuffle.
SMALL_ROWS = 50_000

_ROWS_IN_A_PARTITION = 2**33  # how `monotonically_increasing_id` counts
_DUCKDB_TYPES = {"string": "varchar", "int": "integer", "timestamp_ntz": "timestamp"}
_OVERFLOW = re.compile("ARITHMETIC_OVERFLOW|CAST_OVERFLOW|NUMERIC_VALUE_OUT_OF_RANGE")


class SparkDatabase(Database):
    """Takes DuckDB's SQL and runs it beside the user's session, in one that nothing else uses."""

    local = False

    def __init__(self, session: SparkSession, staging: Database) -> None:
        self._theirs, self.session = session, private_session(session)
        self.staging = staging  # for what starts on this machine: small files and Python rows
        self.folder = staging.folder
        self._columns: dict[str, dict[str, str]] = {}
        self._kinds = {}
        self._steps = count()

    def run(self, statement: str) -> None:
        self.arrow(statement)

    def arrow(self, query: str) -> pa.Table:
        with self._planned(query) as frame:
            return frame.toArrow()

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return list(zip(*map(_values, self.arrow(query).columns), strict=True))

    def records(self, query: str) -> Iterator[dict[str, Any]]:
        table = self.arrow(query)
        rows = zip(*map(_values, table.columns), strict=True)
        yield from (dict(zip(table.column_names, row, strict=True)) for row in rows)

    def stream(self, query: str) -> Iterator[tuple[Any, ...]]:
        raise InputError(
            "This reads the postings one by one, so it needs one machine. "
            "Cut out a part first, with journal.slice(asset=..., start=..., end=...)."
        )

    def columns(self, relation: str) -> dict[str, str]:
        if relation in self._columns:
            return dict(self._columns[relation])
        with plain_errors():
            return _types(self.session.sql(self._text(f"select * from {relation}")))

    def _create(self, kind: str, name: str, query: str) -> None:
        if kind == "table":
            with self._planned(query) as frame:
                self.register(name, kept(frame))
            return
        # Made from text, a view follows the relations under it when they are replaced.
        with plain_errors():
            self.session.sql(f"create or replace temporary view `{name}` as {self._text(query)}")
            self._columns[name] = _types(self.session.table(f"`{name}`"))

    def users_frame(self, query: str, frames: Mapping[str, Any]) -> pd.DataFrame:
        if frames:
            raise InputError("Joining a frame needs one machine. Take a part with journal.slice().")
        return self.frame(query)

    def sibling(self) -> Database:
        return self

    def drop(self, handle: str) -> None:
        self._kinds.pop(handle, None)
        if self._columns.pop(handle, None):
            self.session.catalog.dropTempView(handle)

    def put(self, name: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> Raw:
        with self.staging.scratch() as work:
            handle = Raw(name + self._suffix)
            self.send(handle, f"select * from {work.put(name, columns, rows)}")
        return handle

    def send(self, name: str, query: str) -> None:
        """Make a table from a query on `staging`."""
        rows = self.staging.arrow(query)
        instant = pa.timestamp("us", "UTC")
        fields = [f.with_type(instant) if pa.types.is_timestamp(f.type) else f for f in rows.schema]
        with plain_errors():
            # Making a frame makes its session the active one, which ours must never be.
            frame = self._theirs.createDataFrame(rows.cast(pa.schema(fields)))
            self.register(name, kept(self.adopted(frame)))

    def adopted(self, frame: DataFrame) -> DataFrame:
        """A frame of the user's session as one of ours. A global view is the one way across."""
        name = f"ledgerlib_{uuid4().hex}"
        frame.createGlobalTempView(name)
        try:
            shared = self.session.conf.get("spark.sql.globalTempDatabase")
            return self.session.table(f"{shared}.{name}").select("*")
        finally:
            frame.sparkSession.catalog.dropGlobalTempView(name)

    def register(self, name: str, frame: DataFrame) -> None:
        frame.createOrReplaceTempView(f"`{name}`")
        self._columns[name], self._kinds[name] = _types(frame), "table"

    def _text(self, query: str) -> str:
        return to_spark(parse(query, self._columns))

    @contextmanager
    def _planned(self, query: str) -> Iterator[DataFrame]:
        """The query's frame, after any steps that Spark would do badly as part of it."""
        with plain_errors(), ExitStack() as steps:

            def step(frame: DataFrame) -> exp.Table:
                name = f"step_{next(self._steps)}"
                self.register(name, frame)
                steps.callback(self.drop, name)
                return exp.table_(name)

            tree = parse(query, self._columns)
            # A costly step that is read twice runs once, as it does in DuckDB.
            for cte, alone in shared_steps(tree):
                cte.set("this", exp.select("*").from_(step(kept(self.session.sql(alone)))))
            # Spark would number all the rows in one task, but it sorts them in many.
            for window, table, in_order in whole_numberings(tree):
                table.set("this", step(numbered(self.session.sql(in_order))).this)
                window.replace(exp.paren(exp.column("_index") + 1))
            yield self.session.sql(to_spark(tree))


def kept(frame: DataFrame) -> DataFrame:
    """The frame's rows, worked out now and left on the cluster until nothing refers to them."""
    context = getattr(frame.sparkSession, "sparkContext", None)
    reliable = context is not None and context.getCheckpointDir()
    frame = frame.checkpoint() if reliable else frame.localCheckpoint(eager=False)
    rows = frame.count()
    # The limit drops nothing. It tells the planner the size, which a checkpoint forgets.
    return frame.coalesce(1).limit(rows) if rows <= SMALL_ROWS else frame


def numbered(frame: DataFrame) -> DataFrame:
    """The frame, kept, with each row's `_index` in its present order."""
    frame = kept(frame.withColumn("_index", fn.monotonically_increasing_id()))
    partition = fn.expr(f"_index div {_ROWS_IN_A_PARTITION}")
    shifts, rows = [], 0
    for number, size in sorted(frame.groupBy(partition).count().collect()):
        shifts += [fn.lit(number), fn.lit(number * _ROWS_IN_A_PARTITION - rows)]
        rows += size
    shift = fn.create_map(*shifts)[partition] if rows else fn.lit(0)
    return frame.withColumn("_index", frame["_index"] - shift)


@contextmanager
def plain_errors(what: str = "Spark could not run this") -> Iterator[None]:
    """Spark's failures without their Java stack."""
    try:
        yield
    except (PySparkException, Py4JJavaError, SqlglotError) as error:
        said = str(error)
        if _OVERFLOW.search(said):
            raise InputError(TOO_MANY_DIGITS) from error
        named = re.search(r"\[[A-Z_.]{6,}\] .*", said)
        cause = named[0] if named else " ".join(said.splitlines()[:2])
        raise InputError(f"{what}: {cause.split(' SQLSTATE')[0][:400]}") from error


def described(frame: DataFrame) -> dict[str, tuple[str, str]]:
    """The frame's columns as a `Part` lists them, each known by its position."""
    types = _DUCKDB_TYPES | {"timestamp": "timestamp with time zone"}
    return {
        column_key(name): (f"c{at}", types.get(type_, type_))
        for at, (name, type_) in enumerate(frame.dtypes)
    }


def _types(frame: DataFrame) -> dict[str, str]:
    return {name: _DUCKDB_TYPES.get(type_, type_) for name, type_ in frame.dtypes}


def _values(column: pa.ChunkedArray) -> list[Any]:
    """Python values of the types that DuckDB gives."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us"))
    values: list[Any] = column.to_pylist()
    if pa.types.is_decimal(column.type) and column.type.scale == 0:
        return [None if value is None else int(value) for value in values]
    return values
