"""Luau tables as JSON holds them: copying, filling from a Default, and what can be stored."""

import math
from collections.abc import Iterator
from copy import deepcopy
from decimal import Decimal
from typing import Any

from ledgerlib.core.errors import InputError
from ledgerlib.core.model import Amount

State = dict[str, Any]
Op = dict[str, Any]
Record = dict[str, Any]

RECEIVED, HELD, BOOKED, TALLY = BOOKKEEPING = "_Received", "_Held", "_Booked", "_Tally"
_SCALARS = frozenset({str, int, float, bool, bytes, type(None)})


def ops_of(record: Record) -> Iterator[Op]:
    """The ops that a fold looks at: those with a string `Id` and `Kind`."""
    for op in record.get("Ops") or ():
        if type(op) is dict and type(op.get("Id")) is str and type(op.get("Kind")) is str:
            yield op


def clone(value: Any) -> Any:
    """A deep copy. On plain JSON values it is many times faster than `copy.deepcopy`."""
    if type(value) is dict:
        copy = value.copy()
        for name, item in value.items():
            if type(item) not in _SCALARS:
                copy[name] = clone(item)
        return copy
    if type(value) is list:
        return [item if type(item) in _SCALARS else clone(item) for item in value]
    return deepcopy(value)


def as_dict(value: object) -> dict[str, Any]:
    """A table read as a dictionary. An empty one is stored as `[]`, and may be absent."""
    return value if isinstance(value, dict) else {}


def fill(state: State, default: State) -> State:
    """The state with its missing fields taken from the Default, recursing into dictionaries."""
    filled: State = clone(default) | state
    for name, value in default.items():
        if isinstance(value, dict) and (isinstance(filled[name], dict) or filled[name] == []):
            filled[name] = fill(as_dict(filled[name]), value)
    return filled


def as_stored(value: Any) -> Any:
    """The value as a datastore would give it back, where nil is absent and `{}` is `[]`."""
    if isinstance(value, dict):
        return {name: as_stored(item) for name, item in value.items() if item is not None} or []
    return [as_stored(item) for item in value] if isinstance(value, list | tuple) else value


def is_number(value: Any) -> bool:
    """Whether Luau would take this for a finite number. A Python bool is not one."""
    return type(value) is int or (type(value) is float and math.isfinite(value))


def as_amount(number: Any) -> Amount:
    """A Luau number as an exact amount: the shortest decimal that reads back as the same double."""
    if type(number) is int and abs(number) < 10**38:
        return number
    if not (is_number(number) or isinstance(number, Decimal)):
        return 0
    if abs(number) >= 1e38:
        raise InputError("An amount has more than 38 digits, the most that can be kept exactly.")
    return int(number) if number == int(number) else Decimal(str(number))


def unstorable(value: object, path: str = "State", depth: int = 0) -> str | None:
    """Where and why a datastore could not hold this value, or None if it could."""
    if isinstance(value, float) and not math.isfinite(value):
        return f"{path} is {value}"
    if type(value) in _SCALARS:
        return None
    if depth > 100:
        return f"{path.split('.')[0]} holds a table that contains itself"
    if isinstance(value, list | tuple):
        if None in value:
            return f"{path} is an array with gaps"
        value = dict(enumerate(value, 1))
    if not isinstance(value, dict):
        return f"{path} is a {type(value).__name__}, which JSON cannot hold"
    if numbered := {name for name in value if not isinstance(name, str)}:
        if len(numbered) < len(value):
            return f"{path} mixes number and string keys"
        if numbered != set(range(1, len(value) + 1)):
            return f"{path} has number keys, which make it an array with gaps"
    for name, item in value.items():
        if problem := unstorable(item, f"{path}.{name}", depth + 1):
            return problem
    return None
