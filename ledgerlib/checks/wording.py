"""Rows of a check's query to findings, with an id and a sentence."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from ledgerlib.checks.catalogue import Check
from ledgerlib.checks.report import Finding
from ledgerlib.text import digits, duration

_MOST_ROWS = 20
_PLAYER_ID = 73  # Vixen's two uuids and their slash, which start each of its refs


def findings(
    check: Check, records: list[dict[str, Any]], names: Mapping[str, str]
) -> list[Finding]:
    """An id depends on what is wrong and where, never on amounts, files or the order of rows."""
    records.sort(key=lambda r: (r.get("seq") or 0, _identity(r)))
    seen: Counter[str] = Counter()
    made = []
    for record in records:
        identity = _identity(record)
        seen[identity] += 1
        digest = hashlib.sha256(f"{check.name}\0{identity}\0{seen[identity]}".encode())
        rows = sorted(set(record.get("rows") or ()) - {None}, key=lambda row: (len(row), row))
        time = record.get("time")
        made.append(
            Finding(
                id=digest.hexdigest()[:12],
                check=check.name,
                severity=record.get("severity") or check.severity,
                message=record["message"].format_map(_Worded(record, names)),
                ref=record.get("ref"),
                account=record.get("account"),
                asset=record.get("asset"),
                expected=_exact(record.get("expected")),
                found=_exact(record.get("found")),
                rows=rows[:_MOST_ROWS],
                seq=record.get("seq"),
                time=time and time.replace(tzinfo=UTC),
                next_step=record.get("next_step") or check.next_step,
                facts=record,
            )
        )
    return made


def short_ref(ref: str, names: Mapping[str, str]) -> str:
    """The ref with a player's name in place of the id that starts it."""
    name = names.get(ref[:_PLAYER_ID]) if len(ref) > _PLAYER_ID else None
    return name + ref[_PLAYER_ID:] if name else ref


def _identity(record: Mapping[str, Any]) -> str:
    # `id_ref` stands in for a ref that late rows could change, such as an overdraft's first.
    ref = record.get("id_ref", record.get("ref"))
    return f"{ref}\0{record.get('account')}\0{record.get('asset')}\0{record.get('variant')}"


def _exact(amount: Any) -> Any:
    return int(amount) if isinstance(amount, Decimal) and amount == int(amount) else amount


class _Worded:
    """A record's values as a sentence shows them, told by each one's name and type."""

    def __init__(self, record: Mapping[str, Any], names: Mapping[str, str]) -> None:
        self._record, self._names = record, names

    def __getitem__(self, name: str) -> str:
        value = self._record[name]
        if value is None:
            return "?"
        if isinstance(value, str):
            if name.endswith("account"):
                return self._names.get(value, value)
            return short_ref(value, self._names) if name.endswith("ref") else value
        if name.endswith("_seconds"):
            return duration(float(value))
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d %H:%M:%S}"
        return digits(value, ",") if isinstance(value, int | Decimal) else str(value)
