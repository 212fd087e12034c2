"""Several exports of one table to one relation, in which each row counts once."""

from collections.abc import Sequence

from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.reading.typed import Numbered
from ledgerlib.sql import Queries, Raw, identifier

sql = Queries(__file__)

_FEW_ROWS = 100_000
_MOST_BITS = 2**31


def add_up(db: Database, table: Table, rows: str, several: bool) -> int:
    """Make the log `table` from the relation `rows`, keeping the first version of each row.

    Later versions that differ go to `<table>_rewritten`. Gives how many rows were compared.
    """
    if not table.key:
        db.view(table.name, f"select * from {rows}")
        if several:
            copies = Raw(f"{rows}_copies")
            db.table(copies, sql("copies", rows=Raw(rows), content=content(table)))
            if db.rows(f"select 1 from {copies} limit 1"):
                db.table(table.name, sql("first_occurrences", rows=Raw(rows), copies=copies))
        return 0
    if set(table.key) == set(table.columns) or _keys_differ(db, table, rows):
        db.view(table.name, f"select * from {rows}")
        return 0
    repeated, versions = Raw(f"{rows}_repeated"), Raw(f"{rows}_versions")
    values = {"rows": Raw(rows), "repeated": repeated, "versions": versions}
    values |= {"key": key(table), "content": content(table), "place": sql("place")}
    db.table(repeated, sql("repeated", **values))
    db.table(versions, sql("versions", **values))
    for file, first, second in db.rows(sql("clash_in_one_file", **values)):
        headers = ", ".join(map(table.header, table.key))
        raise InputError(
            f"{file}, rows {first} and {second}: these differ but have the same {headers}, "
            "which must identify a row."
        )
    db.view(table.name, sql("first_versions", **values))
    db.view(f"{table.name}_rewritten", sql("later_versions", **values))
    return int(db.value(f"select count(*) from {repeated}"))


def latest(db: Database, log: Table, parts: Sequence[Numbered]) -> list[Numbered]:
    """The parts of a state table that came with the export whose journal reaches furthest."""
    order = identifier(log.key[0]) if log.key else "export"
    reach = dict(db.rows(f"select export, max({order}) from {log.name}_read group by export"))
    dated = [part.export for part in parts if part.export in reach]
    if not dated:
        return list(parts)
    chosen = max(dated, key=lambda export: (reach[export], export))
    return [part for part in parts if part.export == chosen]


def refuse_two_states(db: Database, table: Table) -> None:
    query = sql("two_states", rows=Raw(table.name), key=key(table), content=content(table))
    for first, second in db.rows(query):
        raise InputError(
            f"{first} and {second} disagree, and nothing says which is the later. "
            "Give one of them, or put each in a folder with the journal of its own export."
        )


def key(table: Table) -> Raw:
    return Raw(", ".join(map(identifier, table.key)))


def content(table: Table) -> Raw:
    """The columns that two copies of a row must share."""

    def compared(column: str) -> str:
        if (
            column != "memo"
            and table.columns[column].blank
            and table.columns[column].type == "text"
        ):
            return f"nullif({identifier(column)}, '')"
        if column != "memo":
            return identifier(column)
        # D1's dump cannot tell a line break from a backslash and a letter.
        return r"replace(replace(nullif(memo, ''), '\n', chr(10)), '\r', chr(13))"

    return Raw(", ".join(compared(name) for name, spec in table.columns.items() if spec.compared))


def _keys_differ(db: Database, table: Table, rows: str) -> bool:
    total = db.value(f"select count(*) from {rows}")
    if total > _FEW_ROWS and db.local and db.columns(rows)[table.key[0]] == "bigint":
        # Numbers that are nearly dense all differ in their low bits, which a bitmap shows quickly.
        mask = (1 << (4 * total).bit_length()) - 1
        bitmap = f"bitstring_agg({identifier(table.key[0])} & {mask}, 0, {mask})"
        if mask < _MOST_BITS and db.value(f"select bit_count({bitmap}) from {rows}") == total:
            return True
    return bool(db.value(f"select count(distinct ({key(table)})) from {rows}") == total)
