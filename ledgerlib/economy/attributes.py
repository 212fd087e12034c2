"""A table of players, joined to the journal's accounts."""

from typing import Any

from ledgerlib.core.config import as_tuple
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.economy.segments import Attributes
from ledgerlib.economy.tables import Tables
from ledgerlib.reading.files import find_parts
from ledgerlib.reading.parts import Part, column_key, scan

sql = Queries(__file__)

_PLAYER_COLUMNS = ("account", "owner", "name")


def read_attribute(db: Database, tables: Tables, attributes: Any, by: str) -> Attributes:
    """Each account's value in the column `by` of a file or frame."""
    keys = _named_keys(tables)
    known = [column_key(by), *(name for key in keys for name in key)]
    parts, _ = find_parts(tables.db, [attributes], tables.config.input, known)
    if len(parts) != 1:
        raise InputError(f"The attributes must be one table, and these are {len(parts)}.")
    [part] = parts
    columns = {name: Raw(column) for name, (column, _) in part.columns.items()}
    if column_key(by) not in columns:
        raise unknown(f"column in {part.label} named", by, columns)
    present = [key for key in keys if all(name in columns for name in key)]
    key = present[0] if present else [_proved_key(tables, part, column_key(by))]
    query = sql(
        "groups",
        accounts=tables.accounts,
        key=Raw(" || '/' || ".join(f"cast({columns[name]} as varchar)" for name in key)),
        column=columns[column_key(by)],
        rows=Raw(scan(parts)[0]),
    )
    labels = db.table("labels", query)
    if twice := tables.db.value(f"select min(id) from {labels} where label <> other_label"):
        raise InputError(f"{part.label} gives {twice} more than one {by}.")
    if not tables.db.value(f"select count(*) from {labels}"):
        raise InputError(
            f"No {'/'.join(key)} in {part.label} is an account, owner or name in the journal."
        )
    return labels, {by: "label"}


def _named_keys(tables: Tables) -> list[list[str]]:
    """The columns whose names say that they identify a player, in order of precedence."""
    keys = [[name] for name in _PLAYER_COLUMNS]
    mapped = as_tuple(tables.config.all_logs[0].columns.get("account", ()))
    if names := [name for name in mapped if isinstance(name, str)]:
        keys.insert(0, [column_key(name) for name in names])
    return keys


def _proved_key(tables: Tables, part: Part, by: str) -> str:
    """The one column that names players. Numbers prove nothing: a row number matches an id too."""
    others = [name for name in part.columns if name != by]
    if len(others) == 1:
        return others[0]
    rows, naming = Raw(scan([part])[0]), {}
    for name in others:
        column = Raw(part.columns[name][0])
        query = sql("matches", column=column, rows=rows, accounts=tables.accounts)
        [(matches, textual_matches)] = tables.db.rows(query)
        if matches:
            naming[name] = textual_matches
    if len(naming) == 1 and all(naming.values()):
        return next(iter(naming))
    raise InputError(
        f"Which column of {part.label} says who each row is about? Its columns are "
        f"{', '.join(part.columns)}. Rename that one to account, owner or name."
    )
