"""A plain journal under our own column names, and the slips that would read as good rows."""

from collections.abc import Collection, Sequence

from ledgerlib.core.config import COLUMN_NAMES, Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier, literal, selected
from ledgerlib.reading.parts import column_key
from ledgerlib.reading.schema import Table
from ledgerlib.reading.spellings import exact_type
from ledgerlib.sources.table.mapping import TYPES, kept_columns, pieces

sql = Queries(__file__)

_ABSENT = {"time": "timestamp", "balance": "integer", "epoch": "bigint"}
_NULL = "\\N"  # as MySQL, PostgreSQL and Snowflake write it
_MAY_BE_NULL = ("NULL", "null")


def named(config: Config, table: Table, asset: str, kept: Sequence[str]) -> str:
    """The query for a log with every column of ours. `seq` is in `row_name`, as text.

    `kept` has the kept columns of all the logs, which become `kept_0`, `kept_1` and so on.
    """
    columns = table.columns
    values = {name: value(config, name, columns) for name in COLUMN_NAMES if name != "seq"}
    values["row_name"] = f"cast({value(config, 'seq', columns)} as varchar)"
    values["parcel_id"] = values.pop("parcel")
    if "asset" not in columns:
        values["asset"] = literal(asset)
    values |= {f"key_{at}": key for at, key in enumerate(pieces("seq", columns))}
    own = {column_key(name): column for name, column in kept_columns(table).items()}
    for at, name in enumerate(kept):
        values[f"kept_{at}"] = value(config, own.get(column_key(name), "absent"), columns)
    return f'select {selected(values)}, part, file, "row" from {table.name}'


def value(config: Config, name: str, columns: Collection[str]) -> str:
    """SQL for one of our columns, from its pieces among these."""
    nulls = literal(["", _NULL, *(config.input.nulls or ())])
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


def numeric_if_all_are(db: Database, rows: Raw, column: str) -> str:
    """SQL for a kept column. A code such as 007 is no number."""
    name = identifier(column)
    with db.scratch() as work:
        values = work.table("kept_values", f"select distinct {name} from {rows} as logs")
        if not db.value(sql("all_numbers", rows=values, text=name)):
            return name
        return f"cast({name} as {exact_type(db, values, [name])})"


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
