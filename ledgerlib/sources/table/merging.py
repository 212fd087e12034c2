"""Several logs as one."""

from collections.abc import Collection, Sequence

from ledgerlib.core.config import COLUMN_NAMES
from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, identifier
from ledgerlib.reading.typed import union
from ledgerlib.sources.table.log import Log

sql = Queries(__file__)

_NEAR_ROWS = 10  # so many in a row may have a wrong clock's stamp
_DAY = 86_400_000_000  # microseconds
_ALWAYS = ("seq", "ref", "asset", "kind")  # a log that lacks one is given it


def merged(db: Database, logs: Sequence[Log], carried: Raw, given: Collection[str]) -> Raw:
    """The rows of all the logs under one `seq`. A column that none has takes no memory."""
    relations = [
        db.workspace().view(
            "table_log", sql("log", carried=carried, rows=log.rows, log=at, shape=log.shape)
        )
        for at, log in enumerate(logs)
    ]
    rows = Raw(union(db, relations))
    types = db.columns(f"({rows})")
    absent = [name for name in types if name in COLUMN_NAMES and name not in {*given, *_ALWAYS}]
    stored = Raw(", ".join(identifier(name) for name in types if name not in {*absent, "seq"}))
    nulls = Raw("".join(f"cast(null as {types[name]}) as {identifier(name)}, " for name in absent))
    dated = [at for at, log in enumerate(logs) if "time" in log.given]
    last = [at for at in range(min(dated, default=0), len(logs)) if at not in dated]
    with db.scratch() as work:
        timed = work.table("timed", sql("timed", rows=rows, near=_NEAR_ROWS, day=_DAY, last=last))
        places = work.table("places", sql("placed", rows=timed))
        placed = db.table("table_placed", sql("in_place", rows=rows, places=places, stored=stored))
    return db.view("table_merged", sql("merged", rows=placed, nulls=nulls))


def first_number(db: Database, logs: Sequence[Log]) -> int | None:
    stating = [log for log in logs if log.order.numbered and "balance" in log.given]
    firsts = [db.value(f"select min(seq) from {log.rows}") or 0 for log in stating]
    return max(firsts, default=None)
