"""Rows of a check's query to findings, with an id and a sentence."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, lru_cache
from hashlib import sha256
from string import Formatter
from sys import intern
from typing import Any, cast

from ledgerlib.checks.catalogue import Check
from ledgerlib.checks.findings import Facts, Finding
from ledgerlib.core.text import digits, duration, short_ref
from ledgerlib.sources.source import Source

_MOST_ROWS = 20

Record = dict[str, Any]


class LazyFinding(Finding):
    """Its words, rows and time are worked out when first read, as most of a flood's never are."""

    _template: str
    _origins: list[str | None] | None
    _names: Mapping[str, str]

    @cached_property
    def message(self) -> str:  # type: ignore[override]
        facts, message = cast(Record, self.facts), ""
        for words, name in _pieces(self._template):
            message += words + said(name, facts[name], self._names) if name else words
        return message

    @cached_property
    def rows(self) -> list[str]:  # type: ignore[override]
        rows = sorted(set(filter(None, self._origins or ())))
        return sorted(rows, key=len)[:_MOST_ROWS]  # so that row 9 comes before row 10

    @cached_property
    def time(self) -> datetime | None:  # type: ignore[override]
        time = cast(Record, self.facts).get("time")
        return time and datetime.combine(time, time.time(), UTC)


def findings(check: Check, records: Iterable[Record], source: Source) -> list[Finding]:
    """In order of `seq`."""
    made = [_finding(check, record, source.player_names) for record in records]
    made.sort(key=lambda finding: (finding.seq or 0, finding.id))
    seen: dict[str, int] = {}
    for finding in made:
        nth = seen[finding.id] = seen.get(finding.id, 0) + 1
        finding.id = sha256(f"{check.name}\0{finding.id}\0{nth}".encode()).hexdigest()[:12]
    return made


def _finding(check: Check, record: Record, names: Mapping[str, str]) -> Finding:
    """With its identity for an id."""
    new = object.__new__(LazyFinding)  # `__init__` would ask for every field
    new._template = intern(record.pop("message"))
    new._origins, new._names = record.pop("rows", None), names
    new.id, new.check, new.facts = _identity(record), check.name, cast(Facts, record)
    new.severity = record.get("severity") or check.severity
    new.next_step = record.get("next_step") or check.next_step
    new.ref, new.account, new.asset = record.get("ref"), record.get("account"), record.get("asset")
    new.expected, new.found = _exact(record.get("expected")), _exact(record.get("found"))
    new.seq = record.get("seq")
    new.cause = new.status = new.acknowledged = None
    return new


def _identity(record: Record) -> str:
    """What is wrong and where. An id never depends on amounts, files or the order of rows."""
    if "identity" in record:  # a rule's key
        return str(record["identity"])
    # `id_ref` stands in for a ref that late rows could change, such as an overdraft's first.
    ref = record.get("id_ref", record.get("ref"))
    return f"{ref}\0{record.get('account')}\0{record.get('asset')}\0{record.get('variant')}"


def _exact(amount: Any) -> Any:
    return int(amount) if type(amount) is Decimal and amount == int(amount) else amount


@lru_cache
def _pieces(template: str) -> list[tuple[str, str | None]]:
    return [(words, name) for words, name, _, _ in Formatter().parse(template)]


def said(name: str, value: Any, names: Mapping[str, str]) -> str:
    """A column's value as a message shows it."""
    if isinstance(value, str):
        if names and name.endswith("account"):
            return names.get(value, value)
        return short_ref(value, names) if names and name.endswith("ref") else value
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if type(value) in (int, float, Decimal) and name.endswith("_seconds"):
        return duration(float(value))
    if type(value) in (int, Decimal):
        return digits(value, ",")
    return "?" if value is None else str(value)
