"""A plain journal under our own column names, and the slips that would read as good rows."""

from collections.abc import Collection

from ledgerlib.core.config import COLUMN_NAMES, Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier, literal
from ledgerlib.reading.schema import Table
from ledgerlib.sources.table.mapping import JOURNAL, TYPES, pieces

sql = Queries(__file__)

_ABSENT = {"time": "timestamp", "balance": "integer", "epoch": "bigint"}
_NULL = "\\N"  # as MySQL, PostgreSQL and Snowflake write it
_MAY_BE_NULL = ("NULL", "null")


def named(config: Config, columns: Collection[str]) -> str:
    """The query for the journal with every column of ours. `seq` is in `row_name`, as text."""
    nulls = literal(["", _NULL, *(config.input.nulls or ())])

    def column(name: str) -> str:
        own = [identifier(piece) for piece in pieces(name, columns)]
        if not own:
            return f"cast(null as {_ABSENT.get(name, 'varchar')})"
        if len(own) == 1 and name in TYPES:
            return own[0]
        texts = [f"cast({piece} as varchar)" for piece in own]
        texts = [f"case when {text} not in ({nulls}) then {text} end" for text in texts]
        if len(own) == 1:
            return texts[0]
        # Escaping keeps ("a/b", "c") apart from ("a", "b/c").
        *firsts, last = (f"coalesce({text}, '')" for text in texts)
        joined = " || '/' || ".join([*(f"replace({text}, '/', '%2F')" for text in firsts), last])
        return f"nullif({joined}, '{'/' * len(firsts)}')"

    values = {name: column(name) for name in COLUMN_NAMES if name != "seq"}
    values["row_name"] = f"cast({column('seq')} as varchar)"
    if "asset" not in columns:
        values["asset"] = literal(config.journal.asset)
    values |= {f"key_{at}": key for at, key in enumerate(pieces("seq", columns))}
    listed = ", ".join(f"{value} as {identifier(name)}" for name, value in values.items())
    return f'select {listed}, part, file, "row" from {JOURNAL}'


def look_for_slips(db: Database, config: Config, table: Table, rows: Raw) -> list[str]:
    """Refuse what a person or a program leaves in a text file for no value, or for a total."""
    texts = {c: spec for c, spec in table.columns.items() if spec.type == "text" and c != "memo"}
    nulls = [_NULL, *(config.input.nulls or ())]
    doubtful = _MAY_BE_NULL if config.input.nulls is None else ()
    odd = {c: [*doubtful, *(() if spec.blank else nulls)] for c, spec in texts.items()}
    tests = [
        f"when {identifier(c)} in ({literal(values)}) then [{literal(c)}, {identifier(c)}]"
        for c, values in odd.items()
        if values
    ]
    for file, row, (column, text) in db.rows(sql("nulls", rows=rows, tests=Raw(" ".join(tests)))):
        cause = "stands for no value, and this column needs one"
        if text in doubtful:
            cause = (
                f'may stand for no value. If it does, set [input] nulls = ["{text}"]; if it is '
                "text like any other, set nulls = []"
            )
        raise InputError(f"{file}, row {row}, column {table.header(column)}: {text} {cause}.")
    ids = Raw(", ".join(identifier(n) for n in ("account", "from", "to", "asset") if n in texts))
    amount = Raw("amount" if "from" in texts else "delta")
    for file, row in db.rows(sql("total_row", rows=rows, ids=ids, amount=amount)):
        raise InputError(f"{file}, row {row}: this is a total, and would count twice. Delete it.")
    return [
        f"{one!r} and {other!r} are spelt almost alike, and are kept apart."
        for one, other in db.rows(sql("near_twins", rows=rows, ids=ids))
    ]
