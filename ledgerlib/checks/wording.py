"""Rows of a check's query to findings, with an id and a sentence."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property
from hashlib import sha256
from itertools import repeat
from string import Formatter
from typing import Any, cast

from ledgerlib.checks.catalogue import Check
from ledgerlib.checks.findings import Facts, Finding
from ledgerlib.core.text import digits, duration, short_ref

_MOST_ROWS = 20


Record = dict[str, Any]


@dataclass
class _Sentence:
    """The records of one template. They are worded together, for speed, once any is read."""

    template: str
    records: list[Record]
    names: Mapping[str, str]

    @cached_property
    def messages(self) -> list[str]:
        pieces: list[Iterable[str]] = []
        for words, name, _, _ in Formatter().parse(self.template):
            pieces.append(repeat(words, len(self.records)))
            if name:
                values = [record[name] for record in self.records]
                say = way_to_say(name, set(map(type, values)), self.names)
                pieces.append(["?" if value is None else say(value) for value in values])
        return list(map("".join, zip(*pieces, strict=True)))


class LazyFinding(Finding):
    """Its words, rows and time are worked out when first read, as most of a flood's never are."""

    __slots__ = ("__dict__", "_origins", "_place", "_sentence")
    _origins: list[str | None] | None
    _place: int
    _sentence: _Sentence

    @cached_property
    def message(self) -> str:  # type: ignore[override]
        return self._sentence.messages[self._place]

    @cached_property
    def rows(self) -> list[str]:  # type: ignore[override]
        rows = sorted(set(filter(None, self._origins or ())))
        return sorted(rows, key=len)[:_MOST_ROWS]  # so that row 9 comes before row 10

    @cached_property
    def time(self) -> datetime | None:  # type: ignore[override]
        time = self._sentence.records[self._place].get("time")
        return time and datetime.combine(time, time.time(), UTC)


def findings(
    check: Check, batches: Iterable[list[Record]], names: Callable[[], Mapping[str, str]]
) -> list[Finding]:
    """In order of `seq`."""
    made = [finding for records in batches for finding in _unworded(check, records, names())]
    made.sort(key=lambda finding: (finding.seq or 0, finding.id))
    seen: dict[str, int] = {}
    for finding in made:
        nth = seen[finding.id] = seen.get(finding.id, 0) + 1
        finding.id = sha256(f"{check.name}\0{finding.id}\0{nth}".encode()).hexdigest()[:12]
    return made


def _unworded(check: Check, records: list[Record], names: Mapping[str, str]) -> Iterator[Finding]:
    """Each with its identity for an id."""
    by_template = defaultdict(list)
    for record in records:
        by_template[record.pop("message")].append(record)
    for template, alike in by_template.items():
        sentence = _Sentence(template, alike, names)
        for place, record in enumerate(alike):
            new = object.__new__(LazyFinding)  # `__init__` would ask for every field
            new._sentence, new._place, new._origins = sentence, place, record.pop("rows", None)
            new.id, new.check, new.facts = _identity(record), check.name, cast(Facts, record)
            new.severity = record.get("severity") or check.severity
            new.next_step = record.get("next_step") or check.next_step
            new.ref, new.seq = record.get("ref"), record.get("seq")
            new.account, new.asset = record.get("account"), record.get("asset")
            new.expected, new.found = _exact(record.get("expected")), _exact(record.get("found"))
            new.cause = new.status = new.acknowledged = None
            yield new


def _identity(record: Record) -> str:
    """What is wrong and where. An id never depends on amounts, files or the order of rows."""
    if "identity" in record:  # a rule's key
        return str(record["identity"])
    # `id_ref` stands in for a ref that late rows could change, such as an overdraft's first.
    ref = record.get("id_ref", record.get("ref"))
    return f"{ref}\0{record.get('account')}\0{record.get('asset')}\0{record.get('variant')}"


def _exact(amount: Any) -> Any:
    return int(amount) if type(amount) is Decimal and amount == int(amount) else amount


def way_to_say(name: str, types: set[type], names: Mapping[str, str]) -> Callable[[Any], str]:
    if str in types and names and name.endswith("account"):
        return lambda account: names.get(account, account)
    if str in types and names and name.endswith("ref"):
        return lambda ref: short_ref(ref, names)
    if name.endswith("_seconds") and types & {int, float, Decimal}:
        return lambda seconds: duration(float(seconds))
    if datetime in types:
        return lambda time: time.isoformat(" ", "seconds")
    if Decimal in types:
        return lambda amount: digits(amount, ",")
    return "{:,}".format if int in types else str
