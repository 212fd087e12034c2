"""Queries from `.sql` files, and the only way that values get into them."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from pathlib import Path

FEW = 50  # values that are quicker to list in a query than to join


class Raw(str):
    """SQL that we wrote, to be pasted into a query as it is. Plain strings are always quoted."""


def literal(value: object) -> str:
    """A Python value as a SQL literal. A collection becomes the inside of an `in (...)`."""
    match value:
        case Raw():
            return value
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int() | float():
            return f"({value})" if value < 0 else str(value)
        case Decimal():
            return f"({value:f})"
        case datetime():
            utc = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return f"cast('{utc}' as timestamp)"
        case list() | tuple() | set() | frozenset():
            return ", ".join(map(literal, value)) or "null"
    quoted = "'" + str(value).replace("'", "''") + "'"
    # A NUL character would end the statement.
    return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in quoted else quoted


def identifier(name: str) -> Raw:
    """A column or table name, quoted."""
    return Raw('"' + name.replace('"', '""') + '"')


def selected(columns: Mapping[str, str]) -> str:
    """A select list, from each column's name and the SQL for it."""
    return ", ".join(f"{value} as {identifier(name)}" for name, value in columns.items())


def matches(column: str, patterns: Iterable[str]) -> Raw:
    """A condition: the column fits one of the patterns, in which `*` stands for any text."""

    def test(pattern: str) -> str:
        like = re.sub(r"[%_!]", r"!\g<0>", pattern)
        escape = " escape '!'" if like != pattern else ""
        return f"{column} like {literal(like.replace('*', '%'))}{escape}"

    return Raw("(" + (" or ".join(map(test, patterns)) or "false") + ")")


def fill(query: str, **values: object) -> Raw:
    """Put each value in place of its `$name`."""
    return Raw(re.sub(r"\$([a-z_]+)", lambda found: literal(values[found[1]]), query))


class Queries:
    """The queries of one `.sql` file, each under a `-- name: ...` line."""

    def __init__(self, beside: str, name: str | None = None) -> None:
        self._path = Path(beside).with_name(name or Path(beside).stem).with_suffix(".sql")

    @cached_property
    def _by_name(self) -> dict[str, str]:
        pieces = re.split(r"^-- name: (\S+)\n", self._path.read_text("utf-8"), flags=re.MULTILINE)
        bodies = (re.sub(r"^\s*--.*\n", "", body, flags=re.MULTILINE) for body in pieces[2::2])
        return {name: body.strip() for name, body in zip(pieces[1::2], bodies, strict=True)}

    def __call__(self, name: str, /, **values: object) -> Raw:
        return fill(self._by_name[name], **values)
