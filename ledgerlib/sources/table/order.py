"""The order of a plain journal's rows: its `seq`, or else what its times and balances prove."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.reading.schema import Table
from ledgerlib.sources.table.mapping import pieces

sql = Queries(__file__)

_SAMPLED_ACCOUNTS = 200
_ARRIVAL = 'part, "row"'
# `step` counts a file's rows from its oldest, and `rank` the files. The first order is the one
# taken with no proof.
_ORDERS = {
    "time": "moment, rank, step",
    "time, with rows of one time reversed": "moment, -rank, -step",
    "the files' rows": "rank, step",
    "the files' rows, reversed": "rank, -step",
}
_UNDATED_WORDS = {
    "time": "the files' rows",
    "time, with rows of one time reversed": "the files and their rows, reversed",
}


@dataclass(frozen=True)
class Order:
    rows: str  # a query, which adds `seq` and a `name` for rows that have no ref
    words: str
    numbered: bool = False  # `seq` is the export's own
    note: str | None = None


class _File(NamedTuple):
    ended: int
    began: int
    part: int
    rises: int  # rows that are later than the row above
    falls: int
    first_row: int
    gaps: int  # rows that are not there, such as empty ones and copies
    undated: int


def decide(db: Database, table: Table, rows: Raw) -> Order:
    types = db.columns(rows)
    keys = [f"key_{at}" for at, _ in enumerate(pieces("seq", table.columns))]
    if keys and not table.key and not db.is_unique(table.name, pieces("seq", table.columns)):
        keys = []
    # Text, such as a uuid, identifies a row but does not order it.
    ordering = [key for key in keys if types[key] != "varchar"]
    if not ordering:
        return _by_evidence(db, table, rows, has_names=bool(keys))
    words = ", ".join(map(table.header, pieces("seq", table.columns)))
    if [types[key] for key in keys] == ["bigint"]:
        return Order(f"select *, key_0 as seq, key_0 as name from {rows}", words, numbered=True)
    placed = _numbered(db, rows, rows, {"seq": ", ".join([*ordering, "time", _ARRIVAL])})
    return Order(f"select *, row_name as name from {placed}", words)


def _by_evidence(db: Database, table: Table, rows: Raw, has_names: bool) -> Order:
    files = sorted(map(_File._make, db.rows(sql("files", rows=rows))))
    ranks = [
        (f.part, rank, -1 if f.falls > f.rises else 1, f.began) for rank, f in enumerate(files)
    ]
    columns = {"part": "integer", "rank": "integer", "direction": "integer", "began": "bigint"}
    moment = sql("carried_time" if any(f.undated and f.ended for f in files) else "own_time")
    ranked = db.put("table_files", columns, ranks)
    keyed = db.view("table_keyed", sql("keyed", rows=rows, files=ranked, moment=moment))
    each_in_turn = all(one.ended <= other.began for one, other in pairwise(files))
    by_time = each_in_turn and not any(file.rises and file.falls for file in files)
    chosen = "time"
    if "balance" in table.columns:
        chosen = _chaining(db, keyed, "from" in table.columns, exhaustive=not by_time)
    words = chosen if any(file.ended for file in files) else _UNDATED_WORDS.get(chosen, chosen)
    as_sent = chosen == "time" and by_time and not any(file.falls for file in files)
    as_sent &= files == sorted(files, key=lambda file: file.part)
    note = None
    if chosen != "time":
        note = f"Rows are replayed by {words}, since the stated balances chain best that way."
    elif not as_sent:
        note = "Rows are replayed by time, which is not the order that they came in."

    name, orders = "row_name" if has_names else "seq", {"seq": _ORDERS[chosen]}
    if not as_sent and not has_names:
        # A row is named by its arrival, which a late row cannot change, so findings keep their ids.
        name, orders["arrival"] = "arrival", _ARRIVAL
    if as_sent and len(files) == 1 and not files[0].gaps:
        placed = f'(select *, "row" - {files[0].first_row - 1} as seq from {rows})'
    else:
        placed = _numbered(db, rows, keyed, orders)
    return Order(f"select *, {name} as name from {placed}", words, note=note)


def _numbered(db: Database, rows: Raw, keyed: Raw, orders: Mapping[str, str]) -> Raw:
    """The rows with their number in each order. Sorting only their keys is far quicker."""
    with db.scratch() as work:
        joins = ""
        for name, order in orders.items():
            query = sql("numbered", rows=keyed, order=Raw(order), name=Raw(name))
            joins += f' join {work.table(f"numbered_{name}", query)} using (part, "row")'
        return db.table("table_in_order", f"select * from {rows}{joins}")


def _chaining(db: Database, keyed: Raw, is_transfers: bool, exhaustive: bool) -> str:
    """The order in which the stated balances break least. A few accounts usually settle it."""
    moves = sql("transfer_moves" if is_transfers else "moves", rows=keyed)

    def least_broken(orders: Mapping[str, str], moves: Raw) -> dict[str, str]:
        breaks = {o: db.value(sql("breaks", moves=moves, order=Raw(o))) for o in orders.values()}
        return {words: o for words, o in orders.items() if breaks[o] == min(breaks.values())}

    sample = db.table("table_sample", sql("sample", moves=moves, most=_SAMPLED_ACCOUNTS))
    best = least_broken(_ORDERS, sample)
    if len(best) > 1 and exhaustive:
        best = least_broken(best, Raw(f"({moves})"))
    return next(iter(best))
