"""The one scan of a journal, which turns each leg into integers."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from ledgerlib.core.arrays import Columns, joined
from ledgerlib.core.database import Database
from ledgerlib.core.exact import decimal_places
from ledgerlib.core.model import CLASS
from ledgerlib.sources.source import Source

T = TypeVar("T")

# Stands for an amount that 64 bits cannot hold. Whatever has one is a suspect.
HUGE = 2**62

MEMORY_A_ROW = 300  # bytes. The blocks take up to a quarter of that, and DuckDB half

HOLDING = "hash(account, asset)"


def group_hashes(source: Source) -> dict[str, str]:
    """SQL for the hash of each group that a row is in."""
    ref, entry = f"hash({source.ref_key})", f"hash({source.entry_key})"
    rest = [column for column in source.entry_columns if column not in source.ref_columns]
    if rest and set(source.ref_columns) <= set(source.entry_columns):
        entry = f"hash({ref}, {', '.join(rest)})"  # which spares hashing the ref's text twice
    return {"entry": entry, "ref": ref, "holding": HOLDING}


def leg_columns(source: Source) -> dict[str, str]:
    columns = group_hashes(source) | {
        "seq": "seq",
        "asset": "hash(asset)",
        "delta": _whole("delta", source),
        "class": CLASS,
        "paired": "cast(paired as tinyint)",
    }
    if source.stated_assets:  # so that a holding can be left out of the comparison
        columns["of"] = columns["asset"]
    if "leg" in source.given:
        columns["leg"] = "cast(leg as integer)"
    if "held" in source.given:
        columns["held"] = _whole("held", source)
    if "balance" in source.given:
        columns["balance"] = _whole("coalesce(balance, 0)", source)
        columns["stated"] = "cast(balance is not null as tinyint)"
    return columns


def statement_columns(source: Source) -> dict[str, str]:
    return {"key": HOLDING, "class": CLASS} | {n: _whole(n, source) for n in ("balance", "held")}


def threads(db: Database, size: int) -> int:
    """As many as DuckDB has, if a quarter of the memory gives each a block to work on."""
    room = db.memory_bytes // 4 // (size * MEMORY_A_ROW)
    return max(2, min(int(db.value("select current_setting('threads')")), room))


def scan(
    db: Database, columns: dict[str, str], rows: str, size: int, work: Callable[[Columns], T]
) -> list[T]:
    """Work on each block of the columns, none of which is ever null, while DuckDB reads on."""
    select = ", ".join(f"{sql} as {name}_" for name, sql in columns.items())
    done: list[T] = []
    begun: deque[Future[T]] = deque()
    with ThreadPoolExecutor(workers := threads(db, size)) as pool:
        for pieces in _blocks(db, f"select {select} from {rows}", size):
            begun.append(pool.submit(lambda pieces: work(joined(pieces)), pieces))
            if len(begun) > workers:
                done.append(begun.popleft().result())
    return [*done, *(each.result() for each in begun)]


def _blocks(db: Database, query: str, size: int) -> Iterator[list[Columns]]:
    """At least one, though it be empty. DuckDB's own batches end with each file or row group."""
    pieces: list[Columns] = []
    rows = 0
    for batch in db.batches(query, size):
        if pieces and rows + len(batch) > size:
            yield pieces
            pieces, rows = [], 0
        rows += len(batch)
        # Straight from the buffers, since Arrow's own conversion imports pandas.
        pieces.append(
            {
                name[:-1]: np.frombuffer(column.buffers()[1], str(column.type), len(column))
                for name, column in zip(batch.schema.names, batch.columns, strict=True)
            }
        )
    if not pieces:
        types = db.arrow(f"{query} limit 0").schema
        pieces = [{field.name[:-1]: np.empty(0, str(field.type)) for field in types}]
    yield pieces


def _whole(amount: str, source: Source) -> str:
    """SQL for an amount as a count of its smallest unit."""
    if not (type_ := source.amount_type).startswith("decimal"):
        return f"cast({amount} as bigint)"
    unit = 10 ** decimal_places(type_)
    return f"coalesce(try(cast(cast({amount} as {type_}) * {unit} as bigint)), {HUGE})"
