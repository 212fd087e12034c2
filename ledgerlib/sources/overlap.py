"""Several exports of one log to one relation, in which each row counts once."""

from dataclasses import dataclass

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier
from ledgerlib.reading.schema import Table
from ledgerlib.sources import copies
from ledgerlib.sources.delivery import Delivery

sql = Queries(__file__)


@dataclass(frozen=True)
class Log:
    rows: Raw  # the first version of each
    sent: Raw  # with the copies
    later: Raw | None = None  # later versions that differ
    compared: int = 0  # rows that came more than once under one key
    copies: int = 0
    changed: int = 0
    used: int | None = None  # how many `rows` there are, if that is known


def merge(db: Database, delivery: Delivery, name: str, rows: Raw, overlap: bool | None) -> Log:
    """`rows` has the delivery's rows of the log, after any that an archive has."""
    table, parts = delivery.tables[name], delivery.parts[name]
    if not table.key:
        overlap = overlap if table.overlap is None else table.overlap
        found = copies.find(db, table, content(table), rows, parts, delivery.read, overlap)
        if not found:
            return Log(rows, rows)
        firsts = db.table(f"{name}_firsts", sql("without_copies", rows=rows, copies=found))
        return Log(firsts, rows, copies=db.value(f"select count(*) from {found}"))
    if set(table.key) == set(table.columns) or db.is_unique(rows, table.key):
        return Log(rows, rows)
    values = {"rows": rows, "key": key(table), "content": content(table), "place": sql("place")}
    values["repeated"] = db.table(f"{name}_repeated", sql("repeated", **values))
    values["versions"] = db.table(f"{name}_versions", sql("versions", **values))
    headers = ", ".join(map(table.header, table.key))
    for file, first, second in db.rows(sql("clash_in_one_file", **values)):
        raise InputError(
            f"{file}, rows {first} and {second}: these differ but have the same {headers}, "
            "which must identify a row."
        )
    compared, extra, changed = db.rows(sql("counts", **values))[0]
    if changed and table.mapped:
        for file, shared, differing in db.rows(sql("renumbered", first=parts[0].number, **values)):
            raise InputError(
                f"{file} shares {shared:,} values of {headers} with earlier rows, and "
                f"{differing:,} of those rows differ, so it seems to have a numbering of its own. "
                "If no row is in two files, set [journal] overlap = false. Otherwise add the "
                'column that tells them apart: [columns] seq = ["id", "server"].'
            )
    firsts = db.view(f"{name}_firsts", sql("first_versions", **values))
    later = db.view(f"{name}_later", sql("later_versions", **values))
    return Log(firsts, rows, later, int(compared), int(extra), int(changed))


def key(table: Table) -> Raw:
    return Raw(", ".join(map(identifier, table.key)))


def content(table: Table) -> Raw:
    """The columns that two copies of a row must share."""

    def compared(name: str) -> str:
        column, spec = identifier(name), table.columns[name]
        if name == "memo":  # D1's dump cannot tell a line break from a backslash and a letter
            return r"replace(replace(nullif(memo, ''), '\n', chr(10)), '\r', chr(13))"
        return f"nullif({column}, '')" if spec.blank and spec.type == "text" else column

    return Raw(", ".join(compared(name) for name, spec in table.columns.items() if spec.compared))
