"""A journal as blocks of fingerprints, in the order of `seq`."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ledgerlib import progress
from ledgerlib.checks.screen.fingerprints import CLASS, HUGE, Columns, fetch, whole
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


def statements(scope: Scope) -> Columns:
    type_ = scope.db.columns("statements")["balance"]
    amounts = {name: whole(name, type_) for name in ("balance", "held")}
    return fetch(scope.db, amounts | {"holding": _HOLDING, "class": CLASS}, "statements")


def blocks(scope: Scope, rows: str) -> Iterator[Columns]:
    columns, ranges = _columns(scope), list(pairwise(_bounds(scope.db, rows)))
    reader = scope.db.sibling()

    def read(low: int | None, high: int | None) -> Columns:
        inside = [f"seq >= {literal(low)}"] * (low is not None)
        inside += [f"seq < {literal(high)}"] * (high is not None)
        return _in_order(fetch(reader, columns, f"{rows} where {' and '.join(inside) or 'true'}"))

    # DuckDB reads the next block while NumPy works on this one.
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(read, *ranges[0])
        for number in range(1, len(ranges) + 1):
            progress.step(f"Screening block {number} of {len(ranges)}")
            block = coming.result()
            if number < len(ranges):
                coming = pool.submit(read, *ranges[number])
            if len(block["seq"]):
                yield _marked(block)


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
    size = min(max(BLOCK_ROWS, total // 12), _LARGEST_BLOCK)
    if total <= size:
        return [None, None]
    step = (1 << (size // 2000).bit_length()) - 1
    sample = fetch(db, {"seq": "seq"}, f"{rows} where hash(seq) & {step}::ubigint = 0")["seq"]
    if step and np.count_nonzero(sample[1:] < sample[:-1]) * 4 > len(sample):
        size = 2 * _LARGEST_BLOCK  # shuffled rows are all read for each block
    sample.sort()
    count = -(-total // size)
    cuts = {int(sample[len(sample) * at // count]) for at in range(1, count) if len(sample)}
    return [None, *sorted(cuts), None]


def _in_order(block: Columns) -> Columns:
    seq, leg = block["seq"], block.pop("leg", None)
    if (seq[1:] > seq[:-1]).all():
        return block
    order = np.argsort(seq) if leg is None or not leg.any() else np.lexsort((leg, seq))
    return {name: block.pop(name).take(order) for name in list(block)}
