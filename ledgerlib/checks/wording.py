"""Rows of a check's query to findings, with an id and a sentence."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha256
from itertools import repeat
from string import Formatter
from typing import Any, cast

from ledgerlib.checks.catalogue import Check
from ledgerlib.checks.findings import Facts, Finding
from ledgerlib.core.text import digits, duration, short_ref

_MOST_ROWS = 20


Record = dict[str, Any]


def findings(
    check: Check, batches: Iterable[list[Record]], names: Callable[[], Mapping[str, str]]
) -> list[Finding]:
    """In order of `seq`."""
    made = [finding for records in batches for finding in _worded(check, records, names())]
    made.sort(key=lambda finding: (finding.seq or 0, finding.id))
    seen: dict[str, int] = {}
    for finding in made:
        nth = seen[finding.id] = seen.get(finding.id, 0) + 1
        finding.id = sha256(f"{check.name}\0{finding.id}\0{nth}".encode()).hexdigest()[:12]
    return made


def _worded(check: Check, records: list[Record], names: Mapping[str, str]) -> Iterator[Finding]:
    """Each with its identity for an id. Those of one sentence are worded together, for speed."""
    by_template = defaultdict(list)
    for record in records:
        by_template[record.pop("message")].append(record)
    for template, alike in by_template.items():
        for record, message in zip(alike, _messages(template, alike, names), strict=True):
            time = record.pop("time", None)
            yield Finding(
                id=_identity(record),
                check=check.name,
                severity=record.get("severity") or check.severity,
                message=message,
                ref=record.get("ref"),
                account=record.get("account"),
                asset=record.get("asset"),
                expected=_exact(record.get("expected")),
                found=_exact(record.get("found")),
                rows=_rows(record.pop("rows", None)),
                seq=record.get("seq"),
                time=time and datetime.combine(time, time.time(), UTC),
                next_step=record.get("next_step") or check.next_step,
                facts=cast(Facts, record),
            )


def _identity(record: Record) -> str:
    """What is wrong and where. An id never depends on amounts, files or the order of rows."""
    if "identity" in record:  # a rule's key
        return str(record["identity"])
    # `id_ref` stands in for a ref that late rows could change, such as an overdraft's first.
    ref = record.get("id_ref", record.get("ref"))
    return f"{ref}\0{record.get('account')}\0{record.get('asset')}\0{record.get('variant')}"


def _exact(amount: Any) -> Any:
    return int(amount) if type(amount) is Decimal and amount == int(amount) else amount


def _rows(origins: Iterable[str | None] | None) -> list[str]:
    rows = sorted(set(filter(None, origins or ())))
    rows.sort(key=len)  # so that row 9 comes before row 10
    del rows[_MOST_ROWS:]
    return rows


def _messages(template: str, records: list[Record], names: Mapping[str, str]) -> Iterator[str]:
    pieces: list[Iterable[str]] = []
    for words, name, _, _ in Formatter().parse(template):
        pieces.append(repeat(words, len(records)))
        if name:
            values = [record[name] for record in records]
            say = way_to_say(name, set(map(type, values)), names)
            pieces.append(["?" if value is None else say(value) for value in values])
    return map("".join, zip(*pieces, strict=True))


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
