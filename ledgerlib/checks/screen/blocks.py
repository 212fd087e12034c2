"""A journal as blocks of fingerprints, in the order of `seq`."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ledgerlib import progress
from ledgerlib.checks.screen.fingerprints import CLASS, HUGE, Columns, fetch, grouped, whole
from ledgerlib.database import Database
from ledgerlib.sql import literal

if TYPE_CHECKING:
    from ledgerlib.checks.scope import Scope

BLOCK_ROWS = 1_500_000
_LARGEST_BLOCK = 6_000_000
_HOLDING = "hash(account, asset)"


def group_hashes(scope: Scope) -> dict[str, str]:
    """SQL for the hash of each group that a row is in."""
    ref, entry = scope.source.ref_key, scope.source.entry_key
    rest = entry.removeprefix(f"{ref}, ")
    return {
        # Sharing the ref's hash spares hashing its text twice.
        "entry": f"hash({entry})" if rest == entry else f"hash(hash({ref}), {rest})",
        "ref": f"hash({ref})",
        "holding": _HOLDING,
        "twin": f"({_HOLDING} & 4294967295::ubigint)",
    }


def statements(scope: Scope) -> Future[Columns]:
    """The stated balances in order of `holding`, read while other work goes on."""
    reader, type_ = scope.db.sibling(), scope.db.columns("movements")["delta"]
    amounts = {name: whole(name, type_) for name in ("balance", "held")}

    def read() -> Columns:
        stated = fetch(reader, amounts | {"holding": _HOLDING, "class": CLASS}, "statements")
        order, holdings = grouped(stated.pop("holding"))
        return {name: values.take(order) for name, values in stated.items()} | {"holding": holdings}

    pool = ThreadPoolExecutor(1)
    coming = pool.submit(read)
    pool.shutdown(wait=False)
    return coming


def blocks(scope: Scope, rows: str) -> Iterator[Columns]:
    columns, ranges = _columns(scope), list(pairwise(_bounds(scope.db, rows)))
    reader = scope.db.sibling()

    def read(low: int | None, high: int | None) -> Columns:
        inside = [f"seq >= {literal(low)}"] * (low is not None)
        inside += [f"seq < {literal(high)}"] * (high is not None)
        return fetch(reader, columns, f"{rows} where {' and '.join(inside) or 'true'}")

    # DuckDB reads the next block while NumPy works on this one.
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(read, *ranges[0])
        for number in range(1, len(ranges) + 1):
            progress.step(f"Screening block {number} of {len(ranges)}")
            block = coming.result()
            if number < len(ranges):
                coming = pool.submit(read, *ranges[number])
            if len(block["seq"]):
                yield from map(_marked, _in_order(block))


def _columns(scope: Scope) -> dict[str, str]:
    type_ = scope.db.columns("movements")["delta"]
    columns = group_hashes(scope) | {
        "twin": scope.twin_print,
        "seq": "seq",
        "asset": "hash(asset)",
        "delta": whole("delta", type_),
        "class": CLASS,
        "paired": "cast(paired as tinyint)",
    }
    if "leg" in scope.given:
        columns["leg"] = "cast(leg as integer)"
    if "held" in scope.given:
        columns["held"] = whole("held", type_)
    if "balance" in scope.given:
        columns["balance"] = whole("coalesce(balance, 0)", type_)
        columns["stated"] = "cast(balance is not null as tinyint)"
    return {name: sql for name, sql in columns.items() if sql}


def _marked(block: Columns) -> Columns:
    """With `huge` set for each row whose amount could make a sum overflow."""
    limit = HUGE // 2 // len(block["seq"])
    block["huge"] = np.zeros(len(block["seq"]), bool)
    for amounts in (block[name] for name in ("delta", "held") if name in block):
        if amounts.max() >= limit or amounts.min() <= -limit:
            block["huge"] |= (amounts >= limit) | (amounts <= -limit)
    return block


def _bounds(db: Database, rows: str) -> list[int | None]:
    """Values of `seq` that cut the rows into blocks of about one size, open at both ends."""
    total = db.value(f"select count(*) from {rows}")
    size = min(max(BLOCK_ROWS, total // 16), _LARGEST_BLOCK)
    if total <= size:
        return [None, None]
    # DuckDB samples whole vectors of 2,048 rows, so there must be many to choose from.
    sampled = " using sample 3 percent (system, 1)" * (total > 1_000_000)
    sample = fetch(db, {"seq": "seq"}, f"(select seq from {rows}){sampled}")["seq"]
    if sampled and np.count_nonzero(sample[1:] < sample[:-1]) * 4 > len(sample):
        size = 2 * _LARGEST_BLOCK  # shuffled rows are all read for each block
    sample.sort()
    # Nothing is left to read beside NumPy's work on the last block, so that one is half the size.
    count = -(-total // size)
    ends = [at / (count - 0.5 * (size <= _LARGEST_BLOCK)) for at in range(1, count)]
    cuts = {int(sample[int(len(sample) * end)]) for end in ends if len(sample)}
    return [None, *sorted(cuts), None]


def _in_order(block: Columns) -> Iterator[Columns]:
    """The block by `seq` and `leg`, in pieces if that takes a copy."""
    seq, leg = block["seq"], block.pop("leg", None)
    if (seq[1:] > seq[:-1]).all():
        yield block
        return
    span = int(seq.max()) - int(seq.min())
    if leg is not None and leg.any():
        order = np.lexsort((leg, seq))
    else:  # in the high bits, where `grouped` sorts quickest
        order = grouped(
            (seq - seq.min()).view(np.uint64) << np.uint64(64 - (span | 1).bit_length())
        )[0]
    for piece in np.array_split(order, max(1, round(len(order) / BLOCK_ROWS))):
        yield {name: values.take(piece) for name, values in block.items()}
    block.clear()
