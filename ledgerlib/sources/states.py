"""Of several tables of balances, holds or names, the one that is proved to be the latest."""

from collections.abc import Sequence
from typing import Any

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Raw, identifier
from ledgerlib.reading.parts import column_key
from ledgerlib.reading.schema import Column, Table
from ledgerlib.reading.typed import Numbered
from ledgerlib.sources.delivery import Delivery
from ledgerlib.sources.overlap import content, key, sql

_NO_ORDER = (None, "varchar")


def latest(db: Database, delivery: Delivery) -> tuple[dict[str, str], dict[str, str]]:
    """A query for each table that is no log, and the files that later ones supersede."""
    queries: dict[str, str] = {}
    superseded: dict[str, str] = {}
    for name, sent in delivery.parts.items():
        if (table := delivery.tables[name]).role == "log":
            continue
        parts = _by_journal(db, delivery, sent)
        query = delivery.read(table, parts).query
        if _disagreeing(db, table, parts, query):
            parts = _by_own_times(db, delivery, table, parts)
            query = delivery.read(table, parts).query
            if files := _disagreeing(db, table, parts, query):
                raise InputError(
                    f"{' and '.join(files)} disagree, and nothing says which is the later. "
                    "Give one of them, or put each in a folder with the journal of its own export."
                )
        queries[name] = query
        used = {each.number for each in parts}
        older = [each.part.label for each in sent if each.number not in used]
        superseded |= dict.fromkeys(older, "A later export has this table.")
    return queries, superseded


def _by_journal(db: Database, delivery: Delivery, parts: Sequence[Numbered]) -> list[Numbered]:
    """Less those that came with a journal that ends before that of another."""
    if len({part.export for part in parts}) == 1 or not delivery.logs:
        return list(parts)
    name, rows = next(iter(delivery.logs.items()))
    log, types = delivery.tables[name], db.columns(rows)
    # Text, such as a uuid, gives no order.
    clocks = [column for column in (*log.key[:1], "time") if types.get(column) not in _NO_ORDER]
    if not clocks:
        return list(parts)
    ends = db.rows(f"select export, max({identifier(clocks[0])}) from {rows} group by export")
    return _not_before_another(parts, [dict(ends).get(part.export) for part in parts])


def _by_own_times(
    db: Database, delivery: Delivery, table: Table, parts: Sequence[Numbered]
) -> list[Numbered]:
    if not table.clock or not all(column_key(table.clock) in each.part.columns for each in parts):
        return list(parts)
    times = Table("clock", {"time": Column("time", blank=True, header=table.clock)})
    query = delivery.read(times, parts).query
    ends = dict(db.rows(f"select part, max(time) from ({query}) group by 1"))
    # Tables in one folder may be shards of one moment, but then they would not disagree.
    return _not_before_another(parts, [ends.get(part.number) for part in parts])


def _not_before_another(parts: Sequence[Numbered], ends: Sequence[Any]) -> list[Numbered]:
    last = max((end for end in ends if end is not None), default=None)
    return [part for part, end in zip(parts, ends, strict=True) if end in (None, last)]


def _disagreeing(db: Database, table: Table, parts: Sequence[Numbered], query: str) -> list[str]:
    if len(parts) == 1 or table.role != "state":
        return []
    rows = db.rows(sql("two_states", rows=Raw(query), key=key(table), content=content(table)))
    return list(rows[0]) if rows else []
