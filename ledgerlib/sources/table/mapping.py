"""Which files hold a plain table, and which of its columns is which of ours."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ledgerlib.core.config import COLUMN_NAMES, Config, LogSettings, Sql, Value, as_tuple
from ledgerlib.core.errors import InputError
from ledgerlib.core.model import POSTING_COLUMNS
from ledgerlib.reading.expressions import Expression
from ledgerlib.reading.parts import Part, column_key
from ledgerlib.reading.schema import Column, Table, Type, optional

JOURNAL, BALANCES = "journal", "balances"
TYPES: dict[str, Type] = {"delta": "amount", "amount": "amount", "balance": "amount"}
TYPES |= {"seq": "order", "time": "time", "epoch": "integer"}
_JOINABLE = ("ref", "seq", "entry", "account", "asset", "from", "to", "kind", "against", "parcel")
# Columns that older files may lack without changing what their rows add up to.
_IN_SOME_PARTS = ("kind", "balance", "related_ref", "epoch", "actor", "memo", "label")
_ONLY_BY_CONFIG = ("against", "parcel")
TAKEN = (*POSTING_COLUMNS, "parcel_id", "instant", "nth_copy", "name", "owner", "age")
SHAPES = (("account", "delta"), ("from", "to", "amount"))

NAMES = Table(
    "players",
    {"account": Column(), "name": Column(blank=True), "owner": optional()},
    "lookup",
    ("account",),
)


def tables(config: Config, parts: Sequence[Part]) -> list[Table]:
    """The logs, their balances and the players. With no columns given, the headers are ours."""
    journals, stated = [], []
    for at, log in enumerate(config.all_logs):
        journals.append(journal := _journal(config, at, parts))
        if log.balances or not log.files:
            stated.append(_stated(config, at, journal, parts))
    if config.players:
        return [*journals, *stated, _players(config)]
    return (
        [*journals, *stated]
        if all(table.files for table in journals)
        else [*journals, *stated, NAMES]
    )


def of_log(name: str, at: int) -> str:
    """The name of one log's table: `journal`, `journal_2` and so on."""
    return f"{name}_{at + 1}" if at else name


def pieces(name: str, columns: Iterable[str]) -> tuple[str, ...]:
    """The columns that make up one of ours: `account`, `account_1` and so on."""
    return tuple(column for column in columns if re.fullmatch(rf"{name}(_\d+)?", column))


def kept_columns(table: Table) -> dict[str, str]:
    """Each kept column's name for users, and its name in the table."""
    return {table.header(column): column for column in pieces("kept", table.columns)}


def _journal(config: Config, at: int, parts: Sequence[Part]) -> Table:
    log = config.all_logs[at]
    table = Table(
        of_log(JOURNAL, at), {}, mapped=True, files=as_tuple(log.files), overlap=log.overlap
    )
    section, own = config.section(at, "columns"), table.among(parts) if log.files else parts
    mapping = log.columns or _own_names(own)
    shape = SHAPES["from" in mapping or "to" in mapping]
    if unnamed := [name for name in shape if name not in mapping]:
        raise InputError(
            f"{section} names no column for `{unnamed[0]}`. It needs account and delta, "
            "or from, to and amount."
        )
    if "against" in mapping and not log.one_sided:
        raise InputError(f"{section} against is for one-sided rows. Set one_sided = true.")
    needed = replace(table, columns=_columns({name: mapping[name] for name in shape}, section))
    files = [part.columns for part in own if not needed.missing(part.columns)]
    may_be_world = ("from", "to") if log.one_sided else ()
    columns = _columns(mapping, section) | _kept(log.keep, config.section(at))
    for column, spec in columns.items():
        name = re.sub(r"_\d+$", "", column)
        has_it = [column_key(spec.header) in file for file in files if spec.header]
        columns[column] = replace(
            spec,
            required=name not in (*_IN_SOME_PARTS, "kept") or not any(has_it),
            blank=name in may_be_world or name not in (*shape, "seq", "asset"),
            compared=spec.compared and all(has_it),
        )
    where = Expression.of(log.where, f"{config.section(at)} where") if log.where else None
    # Where no row is in two files, each file may have a numbering of its own.
    key = () if log.overlap is False else pieces("seq", columns)
    return replace(table, columns=columns, key=key, where=where)


def _columns(mapping: Mapping[str, Value], section: str) -> dict[str, Column]:
    columns = {}
    for name, value in mapping.items():
        listed: tuple[str | Sql, ...] = as_tuple(value)
        if len(listed) != 1 and not (listed and name in _JOINABLE):
            raise InputError(f"{section} {name} takes one column, not a list of {len(listed)}.")
        for at, theirs in enumerate(listed):
            spec = Column(TYPES.get(name, "text"), trimmed=name not in (*TYPES, "memo"))
            if isinstance(theirs, Sql):
                spec = replace(spec, expression=Expression.of(theirs.sql, f"{section} {name}"))
            else:
                spec = replace(spec, header=theirs)
            columns[f"{name}_{at}" if at else name] = spec
    return columns


def _kept(headers: Sequence[str], section: str) -> dict[str, Column]:
    """A warehouse may refresh a country or a level in old rows, so copies need not agree in it."""
    for header in headers:
        if header.lower() in TAKEN:
            raise InputError(
                f"{section} keep has {header!r}, which postings have a column of their own for. "
                "Rename it in the export, or map it to `label` or `memo`."
            )
    kept = Column(blank=True, compared=False, trimmed=True, may_be_number=False)
    distinct = {column_key(header): header for header in headers}.values()
    return {f"kept_{at}": replace(kept, header=header) for at, header in enumerate(distinct)}


def _own_names(parts: Sequence[Part]) -> dict[str, str]:
    for shape, other in (SHAPES, SHAPES[::-1]):
        shaped = [part for part in parts if all(name in part.columns for name in shape)]
        if found := {name for part in shaped for name in part.columns} - {*_ONLY_BY_CONFIG}:
            return {name: name for name in COLUMN_NAMES if name in found and name not in other}
    return {name: name for name in SHAPES[0]}


def _stated(config: Config, at: int, journal: Table, parts: Sequence[Part]) -> Table:
    """A table of closing balances. A column not given has our name, or the log's."""
    log: LogSettings = config.all_logs[at]
    table = Table(of_log(BALANCES, at), {}, "state")
    given: Mapping[str, Value] = {}
    own = [p for p in parts if "balance" in p.columns and journal.missing(p.columns)]
    if log.balances:
        table, given = replace(table, files=as_tuple(log.balances.files)), log.balances.columns
        own = table.among(parts)

    def header(name: str, *others: str) -> str | None:
        choices = (name, log.columns.get(name), *others)
        headers = [choice for choice in choices if isinstance(choice, str)]
        return next((h for h in headers if any(column_key(h) in p.columns for p in own)), None)

    theirs = log.columns.get("account")
    found = {
        "account": header("account") or (theirs if isinstance(theirs, str) else "account"),
        "asset": header("asset") or "asset",
        "balance": header("balance") or "balance",
        "time": header("time", "updated_at"),
    }
    mapping = {name: value for name, value in {**found, **given}.items() if value}
    columns = _columns(mapping, config.section(at, "balances"))
    if "asset" not in given:
        columns["asset"] = replace(columns["asset"], required=False, blank=True)
    if time := columns.get("time"):
        columns["time"] = replace(time, required="time" in given, blank=True, compared=False)
    key = (*pieces("account", columns), *pieces("asset", columns))
    return replace(table, columns=columns, key=key, clock=time.header if time else None)


def _players(config: Config) -> Table:
    players = config.players
    assert players
    given = {"account": players.account, "name": players.name, "owner": players.owner}
    columns = _columns({name: value for name, value in given.items() if value}, "[players]")
    columns |= {c: replace(columns[c], blank=True) for c in ("name", "owner") if c in columns}
    used = {column_key(spec.header) for spec in columns.values() if spec.header}
    for name in ("name", "owner"):
        if given[name] is None and name not in used:  # as in a table that needs no config
            columns[name] = replace(optional(), trimmed=True)
    columns |= _kept(players.keep, "[players]")
    return replace(
        NAMES, columns=columns, key=pieces("account", columns), files=as_tuple(players.files)
    )
