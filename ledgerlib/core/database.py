"""The engine seam: everything that the library asks of DuckDB."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import count, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import duckdb

from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError
from ledgerlib.core.spool import Spool
from ledgerlib.core.sql import Raw, identifier, literal, selected

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

TOO_MANY_BETWEEN_THEM = "The amounts need more than 38 digits between them."

_FEW_ROWS = 100_000
_MOST_BITS = 2**31
_workspaces = count()


class Database:
    """A private in-memory DuckDB, with a temporary folder that goes when it does."""

    local = True  # False for an engine whose rows do not fit this machine
    _suffix = ""

    def __init__(self, memory: str | None = None) -> None:
        self._temporary = TemporaryDirectory(prefix="ledgerlib-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        self._kinds: dict[str, str] = {}
        self._described: dict[str, dict[str, str]] = {}  # good until some relation is replaced
        self.connection = duckdb.connect(
            config={
                "temp_directory": str(self.folder / "spill"),
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
                # In DuckDB 2.0.1 this pass loses rows where a subplan that occurs twice joins an
                # empty table.
                "disabled_optimizers": "common_subplan",
            }
        )
        self.run("set global TimeZone = 'UTC'; set enable_progress_bar = false")
        self.run("set parquet_metadata_cache = true; set read_ahead_depth = 2")
        # DuckDB's default follows the machine or the container. It counts only its own buffers,
        # so it gets half, which leaves room for arrays and findings.
        limit = literal(memory) if memory else "current_setting('memory_limit')"
        self.memory_bytes: int = self.value(f"select parse_formatted_bytes({limit})")
        self.run(f"set memory_limit = '{self.memory_bytes // 2} bytes'")

    def run(self, statement: str) -> None:
        with _plain_errors():
            self.connection.execute(statement)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with _plain_errors():
            return self.connection.execute(query).fetchall()

    def records(self, query: str) -> Iterator[dict[str, Any]]:
        """The rows by column name. No other query may run until all are read."""
        with _plain_errors():
            result = self.connection.execute(query)
            names = [column[0] for column in result.description]
            while rows := result.fetchmany(1024):
                yield from map(dict, map(zip, repeat(names), rows))

    def value(self, query: str) -> Any:
        """The first column of the first row, or None if there is no row."""
        rows = self.rows(query)
        return rows[0][0] if rows else None

    def values(self, query: str) -> list[Any]:
        """The first column."""
        return [row[0] for row in self.rows(query)]

    def stream(self, query: str) -> Iterator[tuple[Any, ...]]:
        """The rows a few at a time. Other queries may run in between."""
        with _plain_errors(), self.connection.cursor() as cursor:
            cursor.execute(query)
            while batch := cursor.fetchmany(10_000):
                yield from batch

    def arrow(self, query: str) -> pa.Table:
        with _plain_errors():
            return self.connection.sql(query).to_arrow_table()

    def batches(self, query: str, size: int) -> Iterator[pa.RecordBatch]:
        """The result in its order, `size` rows at a time. No other query may run in between."""
        with _plain_errors():
            yield from self.connection.sql(query).to_arrow_reader(size)

    def frame(self, query: str) -> pd.DataFrame:
        """The result with exact amounts and UTC times."""
        from ledgerlib.core.frames import exact_frame

        return exact_frame(self.arrow(query))

    def columns(self, relation: str) -> dict[str, str]:
        """Each column's type, in lower case."""
        if relation not in self._described:
            rows = self.rows(f"describe select * from {relation}")
            self._described[relation] = {row[0]: row[1].lower() for row in rows}
        return dict(self._described[relation])

    def has(self, name: str) -> bool:
        return name in self._kinds

    def is_unique(self, rows: str, columns: Sequence[str]) -> bool:
        """Whether no two rows agree in these columns."""
        total, first = self.value(f"select count(*) from {rows}"), identifier(columns[0])
        if self.local and total > _FEW_ROWS and self.columns(rows)[columns[0]] == "bigint":
            # Numbers that are nearly dense all differ in their low bits, which a bitmap shows fast.
            mask = (1 << (4 * total).bit_length()) - 1
            bitmap = f"bitstring_agg({first} & {mask}, 0, {mask})"
            if mask < _MOST_BITS and self.value(f"select bit_count({bitmap}) from {rows}") == total:
                return True
        listed = ", ".join(map(identifier, columns))
        return bool(self.value(f"select count(distinct ({listed})) from {rows}") == total)

    def view(self, name: str, query: str) -> Raw:
        """Gives the handle to put in other queries."""
        return self._make("view", name, query)

    def table(self, name: str, query: str) -> Raw:
        """Run the query now and keep its rows. Gives the handle to put in other queries."""
        return self._make("table", name, query)

    def table_unless_empty(self, name: str, query: str) -> Raw | None:
        table = self.table(name, query)
        return table if self.rows(f"select 1 from {table} limit 1") else None

    def drop(self, handle: str) -> None:
        if kind := self._kinds.pop(handle, None):
            self._described.clear()
            self.run(f"drop {kind} {handle}")

    def workspace(self) -> Self:
        """The same database, but what is made through it has a name that nothing else has."""
        other = copy(self)
        other._suffix = f"__{next(_workspaces)}"
        return other

    @contextmanager
    def scratch(self) -> Iterator[Self]:
        """A workspace whose relations go at the end."""
        work = self.workspace()
        try:
            yield work
        finally:
            for handle in [name for name in self._kinds if name.endswith(work._suffix)]:
                self.drop(handle)

    def users_frame(self, query: str, frames: Mapping[str, Any]) -> pd.DataFrame:
        """A user's own SQL. It reads our relations, but what it makes is in a schema of its own."""
        from ledgerlib.core.frames import exact_frame

        self.run("create schema if not exists own")
        with _plain_errors(), self.connection.cursor() as cursor:
            cursor.execute("set search_path = 'own,main'")
            for name, frame in frames.items():
                cursor.register(name, frame)
            # A statement that is no query gives nothing.
            result = cursor.sql(query)
            result = cursor.sql("select 1 as done") if result is None else result
            return exact_frame(result.to_arrow_table())

    def use_one_thread(self) -> None:
        """For a small journal, where handing tasks out takes longer than doing them."""
        self.run("set threads = 1")

    @contextmanager
    def in_any_order(self) -> Iterator[None]:
        """Inside this, a new table need not keep the order of its query's rows."""
        self.run("set preserve_insertion_order = false")
        try:
            yield
        finally:
            self.run("reset preserve_insertion_order")

    def sibling(self) -> Database:
        """The same database, for use from another thread."""
        other = copy(self)
        other._described = {}
        other.connection = self.connection.cursor()
        other.run("set enable_progress_bar = false")
        return other

    def put(self, name: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> Raw:
        """Make a table of Python rows, without holding them all. Empty text becomes null."""
        path = self.folder / f"{name}.tsv"
        spool = Spool(path, dict.fromkeys(columns, "varchar"))
        spool.extend(rows)
        casts = selected({name: _cast(identifier(name), type_) for name, type_ in columns.items()})
        table = self.table(name, f"select {casts} from {spool.reader()}")
        path.unlink()
        return table

    def put_arrow(self, name: str, rows: pa.Table) -> Raw:
        """Make a table of Arrow's rows. Times with a zone, as Spark gives them, become UTC."""
        columns = [
            f"cast({identifier(field.name)} as timestamp) as {identifier(field.name)}"
            if str(field.type).startswith("timestamp")
            else identifier(field.name)
            for field in rows.schema
        ]
        self.connection.register("arrow_rows", rows)
        try:
            return self.table(name, f"select {', '.join(columns)} from arrow_rows")
        finally:
            self.connection.unregister("arrow_rows")

    def _make(self, kind: str, name: str, query: str) -> Raw:
        self._create(kind, handle := Raw(name + self._suffix), query)
        self._kinds[handle] = kind
        return handle

    def _create(self, kind: str, name: str, query: str) -> None:
        if self._kinds.get(name, kind) != kind:
            self.drop(name)
        self.run(f"create or replace {kind} {name} as {query}")
        if name in self._kinds:
            self._described.clear()


def _cast(text: str, type_: str) -> str:
    """A cast of text in which a time keeps its offset; a plain cast to timestamp drops it."""
    if type_ == "timestamp":
        return f"make_timestamp(epoch_us(cast({text} as timestamptz)))"
    return f"cast({text} as {type_})"


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Reword the failures that come from the data or the machine rather than from a query."""
    try:
        yield
    except duckdb.OutOfRangeException as error:
        raise InputError(TOO_MANY_DIGITS) from error
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise InputError(str(error).splitlines()[0]) from error
