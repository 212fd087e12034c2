"""The game's own rules: each `[[rules]]` of the config as a check."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from hashlib import sha256
from typing import Any

import duckdb

from ledgerlib.checks.catalogue import BY_NAME, Check
from ledgerlib.checks.scope import Scope
from ledgerlib.checks.wording import Record, said
from ledgerlib.core import config_sql
from ledgerlib.core.config import Config, Rule
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import identifier, selected
from ledgerlib.core.text import digits
from ledgerlib.sources.system import Probe

_RELATIONS = ("postings", "stated_balances", "names")
_IDENTIFYING = ("ref", "account", "asset", "variant")
_PLACES = ("rows", "origin")  # an archive renames these, which changes no finding
_NUMBER = (int, Decimal)
# The columns that have a meaning in any check, and the types that they must then have.
_MEANINGFUL: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(["ref", "account", "asset", "kind", "next_step", "severity"], (str,)),
    **dict.fromkeys(["expected", "found", "size", "excess"], _NUMBER),
    **{"seq": (int,), "time": (datetime,), "rows": (list,), "refs": (list,), "received": (bool,)},
}
_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


def checks(config: Config) -> Iterator[Check]:
    for rule in config.rules:
        if rule.name in BY_NAME:
            raise InputError(f"The rule {rule.name} has the name of a built-in check. Rename it.")
        yield Check(
            rule.name,
            rule.severity,
            "a breach of the game's own rule",
            "row",
            "this export lacks a table that it reads",
            "Find what in the game let the rule be broken.",
            partial(_probes, rule),
        )


def _probes(rule: Rule, scope: Scope) -> list[Probe]:
    source, label = scope.source, f"The rule {rule.name}"
    relations = [*_RELATIONS, *source.extras, *scope.config.tables]
    query = config_sql.query(rule.sql, relations, label, ["number"])
    read = config_sql.tables_read(rule.sql)
    absent = [*source.unsent, *(() if source.has_statements else ["stated_balances"])]
    if lacking := [name for name in absent if name.lower() in read]:
        return [Probe("", 0, [f"{label} was skipped, since this export lacks {lacking[0]}."])]
    for name, patterns in scope.config.tables.items():
        if name.lower() in read and name not in source.extras:
            raise InputError(f"{label} reads {name}, and no file fits [tables] {patterns!r}.")
    try:
        records = list(_records(rule, scope, query))
    except (duckdb.Error, InputError, ArithmeticError) as error:
        reason = " ".join(str(error).split("\n\nLINE")[0].split())
        for name in (name for name in scope.config.tables if name.lower() in read):
            columns = ", ".join(scope.db.columns(identifier(name)))
            reason += f" ({name} has {columns}. All are text, which number() makes a number.)"
        raise InputError(f"{label} cannot run. {reason}") from None
    return [Probe("", source.reading.used, records=records)]


def _records(rule: Rule, scope: Scope, query: str) -> Iterator[Record]:
    types = scope.db.columns(rows := f"({query}) as breaches")
    columns = {
        name.lower(): f"cast({identifier(name)} as timestamp)"
        if type_.startswith("timestamp")
        else identifier(name)
        for name, type_ in types.items()
    }
    key = [name.lower() for name in rule.key] or [c for c in _IDENTIFYING if c in columns]
    fields = [field[1] for field in _FIELD.finditer(rule.message or "") if field[1] is not None]
    for name in (name for name in (*key, *fields) if name.lower() not in columns):
        raise unknown("column", name, columns)
    names = scope.source.player_names
    # In order, since findings that share a key are told apart by their places.
    places = ", ".join(str(place) for place in range(1, len(columns) + 1))
    for given in scope.db.records(f"select {selected(columns)} from {rows} order by {places}"):
        yield _record(rule, {name: _plain(value) for name, value in given.items()}, key, names)


def _record(rule: Rule, row: Record, key: Sequence[str], names: Mapping[str, str]) -> Record:
    record = {name: _typed(name, row[name]) for name in _MEANINGFUL if row.get(name) is not None}
    if record.get("severity", "error") not in ("error", "warning"):
        raise unknown("severity", record["severity"], ["error", "warning"])
    shown = {name: value for name, value in row.items() if name not in (*_PLACES, "message")}
    content = {name: _text(value) for name, value in row.items() if name not in _PLACES}

    def say(field: re.Match[str]) -> str:
        if (name := (field[1] or "").lower()) not in row:  # `{{`, or braces in a player's text
            return field[0] if field[1] is not None else field[0][0]
        value = ", ".join(map(_text, row[name])) if isinstance(row[name], list) else row[name]
        return said(name, value, names)

    listed = ", ".join(f"{name} {{{name}}}" for name in shown)
    return record | {
        "message": "{said}",
        "said": _FIELD.sub(say, str(rule.message or row.get("message") or f"Broken by {listed}.")),
        "identity": repr([_text(row[name]) for name in key] or sorted(content.items())),
        # So that any change to the row makes it new, and ends its acknowledgement.
        "times": int(sha256(repr(sorted(content.items())).encode()).hexdigest()[:15], 16),
        "selected": shown,
    }


def _plain(value: Any) -> Any:
    """Less what differs from run to run: the order of a list, and a float's last digits."""
    if isinstance(value, list):
        return sorted((_plain(each) for each in value if each is not None), key=_text)
    return Decimal(f"{value:.12g}") if isinstance(value, float) else value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return repr([*map(_text, value)])
    return digits(value) if isinstance(value, Decimal) else str(value)


def _typed(name: str, value: Any) -> Any:
    types = _MEANINGFUL[name]
    if types == (str,):
        return _text(value)
    if types == (list,):
        return [*map(_text, value if isinstance(value, list) else [value])]
    if types == (datetime,) and type(value) is date:
        return datetime.combine(value, time())
    if type(value) not in types or (isinstance(value, Decimal) and not value.is_finite()):
        raise InputError(
            f"Its column `{name}` has a meaning in any check, which {value!r} does not fit. "
            "Cast it, or give it another name."
        )
    return value
