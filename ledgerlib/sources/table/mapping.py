"""Which of a plain table's columns is which of ours."""

import re
from collections.abc import Iterable, Sequence

from ledgerlib.core.config import COLUMN_NAMES, Config
from ledgerlib.core.errors import InputError
from ledgerlib.reading.parts import Part, column_key
from ledgerlib.reading.schema import Column, Table, Type, optional

JOURNAL, BALANCES = "journal", "balances"
TYPES: dict[str, Type] = {"delta": "amount", "amount": "amount", "balance": "amount"}
TYPES |= {"seq": "order", "time": "time", "epoch": "integer"}
_JOINABLE = ("ref", "seq", "entry", "account", "asset", "from", "to", "kind")
# Columns that older files may lack without changing what their rows add up to.
_IN_SOME_PARTS = ("kind", "balance", "related_ref", "epoch", "actor", "memo", "label")
SHAPES = (("account", "delta"), ("from", "to", "amount"))

NAMES = Table(
    "players",
    {"account": Column(), "name": Column(blank=True), "owner": optional()},
    "lookup",
    ("account",),
)


def tables(config: Config, parts: Sequence[Part]) -> list[Table]:
    """The journal, balances and names for this config or, with no `[columns]`, these headers."""
    mapping = config.columns or _own_names(parts)
    shape = SHAPES["from" in mapping or "to" in mapping]
    if unnamed := [name for name in shape if name not in mapping]:
        raise InputError(
            f"[columns] names no column for `{unnamed[0]}`. It needs account and delta, "
            "or from, to and amount."
        )
    own = [mapping[name] for name in shape]
    needed = {
        column_key(h) for theirs in own for h in ([theirs] if isinstance(theirs, str) else theirs)
    }
    files = [part.columns for part in parts if needed <= set(part.columns)]
    columns = {}
    for name, theirs in mapping.items():
        listed = [theirs] if isinstance(theirs, str) else theirs
        if len(listed) != 1 and not (listed and name in _JOINABLE):
            raise InputError(f"[columns] {name} takes one column, not a list of {len(listed)}.")
        may_be_world = name in ("from", "to") and config.journal.one_sided
        for at, header in enumerate(listed):
            has_it = [column_key(header) in file for file in files]
            columns[f"{name}_{at}" if at else name] = Column(
                TYPES.get(name, "text"),
                required=name not in _IN_SOME_PARTS or not any(has_it),
                blank=may_be_world or name not in (*shape, "seq", "asset"),
                header=header,
                compared=all(has_it),
                trimmed=name not in (*TYPES, "memo"),
            )
    # Where no row is in two files, each file may have a numbering of its own.
    key = () if config.journal.overlap is False else pieces("seq", columns)
    journal = Table(JOURNAL, columns, key=key, mapped=True)
    return [journal, _stated(config, journal, parts), NAMES]


def pieces(name: str, columns: Iterable[str]) -> tuple[str, ...]:
    """The columns that make up one of ours: `account`, `account_1` and so on."""
    return tuple(column for column in columns if re.fullmatch(rf"{name}(_\d+)?", column))


def _own_names(parts: Sequence[Part]) -> dict[str, str]:
    for shape, other in (SHAPES, SHAPES[::-1]):
        shaped = [part for part in parts if all(name in part.columns for name in shape)]
        if found := {name for part in shaped for name in part.columns}:
            return {name: name for name in COLUMN_NAMES if name in found and name not in other}
    return {name: name for name in SHAPES[0]}


def _stated(config: Config, journal: Table, parts: Sequence[Part]) -> Table:
    """A table of closing balances, under our names or those that the journal uses."""
    others = [p for p in parts if "balance" in p.columns and journal.missing(p.columns)]

    def header(name: str) -> str:
        theirs = config.columns.get(name, name)
        if not isinstance(theirs, str) or any(name in part.columns for part in others):
            return name
        return theirs

    columns = {
        "account": Column(header=header("account"), trimmed=True),
        "asset": Column(required=False, blank=True, header=header("asset"), trimmed=True),
        "balance": Column("amount"),
    }
    return Table(BALANCES, columns, "state", ("account", "asset"), clock=header("time"))
