"""Amounts, times and users' text, written for people."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Integral
from typing import TYPE_CHECKING, Any

from ledgerlib.core.errors import InputError
from ledgerlib.core.model import Amount

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def digits(amount: Amount, separator: str = "") -> str:
    """An amount to its last digit, with no exponent and no trailing zeros."""
    if type(amount) is int:
        return format(amount, separator)
    text = format(Decimal(amount), f"{separator}f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def cell(value: object) -> str:
    """Any value as a table or a tooltip shows it. Amounts are exact, and a float is a ratio."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral | Decimal):
        return digits(value if isinstance(value, Decimal) else int(value), ",")
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 0.1 or not value else f"{value:.2g}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return str(value)


def plain_values(column: pd.Series) -> list[Any]:
    """A frame's column as Python's own values, with None for each of pandas's missing ones."""
    if column.hasnans:
        column = column.astype(object).where(column.notna(), None)
    return column.tolist()


def short(amount: Amount | float, sign: str = "") -> str:
    """An amount to three digits, as a chart's axes write it: 1.23M."""
    value = float(f"{float(amount):.3g}")
    for size, suffix in (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"):
        if size <= abs(value) < 1e15:
            return f"{value / size:{sign}.3g}{suffix}"
    return f"{value:{sign}.3g}" if value else "0"


def count(number: int, noun: str) -> str:
    """`1 entry`, `2,500 entries`."""
    plural = re.sub(r"(?<![aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def duration(seconds: float) -> str:
    """A span in its largest unit that reads well: `90 seconds`, `4 minutes`."""
    for unit, length in _SPANS:
        if abs(seconds) >= (2 * length if length > 1 else 1):
            return count(round(abs(seconds) / length), unit)
    return "under a second"


def day_name(day: date) -> str:
    """`25 July`."""
    return f"{day.day} {day:%B}"


def moment(when: str | date) -> datetime:
    """A time that a user gave, in UTC. A bare date is the midnight that starts it."""
    try:
        parsed = datetime.fromisoformat(str(when).strip())
    except ValueError:
        raise InputError(
            f"{when!r} is not a time. Write it as 2026-09-10 or 2026-09-10T18:30:00Z."
        ) from None
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def short_ref(ref: str, names: Mapping[str, str]) -> str:
    """The ref with a player's name in place of an `account/character` that starts it."""
    *player, rest = ref.split("/", 2)
    name = names.get("/".join(player)) if len(player) == 2 else None
    return f"{name}/{rest}" if name else ref


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or start a line of its own."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def redact(text: str) -> str:
    """Text with the password of any PostgreSQL address in it hidden."""
    text = re.sub(r"(postgres(?:ql)?://[^:/\s]*:)\S*@", r"\1***@", text)
    return re.sub(r"(password=)[^&\s]+", r"\1***", text, flags=re.IGNORECASE)
