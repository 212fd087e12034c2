"""What the archive remembers of findings: new, standing, acknowledged or resolved."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from ledgerlib.archive.folder import Folder
from ledgerlib.checks.catalogue import CHECKS
from ledgerlib.checks.findings import FIELDS, CheckResult, Finding
from ledgerlib.checks.run import status_of
from ledgerlib.errors import InputError, unknown
from ledgerlib.model import Amount
from ledgerlib.text import digits

# The facts that tell whether a finding has grown, and that let it be traced.
_AMOUNTS = ("size", "times", "gap", "held_gap", "excess")


@dataclass(frozen=True)
class Night:
    time: datetime
    postings: int  # rows that the run added
    errors: int
    warnings: int
    new: int
    resolved: int


@dataclass(frozen=True)
class Restated:
    """What late rows did to a day that had closed."""

    day: date
    asset: str
    late_postings: int
    supply_change: Amount


@dataclass(frozen=True)
class Memory:
    nights: list[Night]
    resolved: list[Finding]
    restated: list[Restated]


def remembered(archive: Folder) -> dict[str, Finding]:
    """The findings that stood after the last run, by id."""
    entry = archive.manifest.get("findings")
    records = json.loads(archive.checked(entry).read_bytes()) if entry else []
    return {record["id"]: _finding(record) for record in records}


def compare(
    findings: list[Finding],
    results: list[CheckResult],
    earlier: dict[str, Finding],
    lacks_state: bool,
) -> list[Finding]:
    """Mark tonight's findings, and add those that tonight could not judge. Gives the resolved."""
    ran = {result.check for result in results}
    ran |= {check.name for check in CHECKS if check.turned_on or check.stands_in_for in ran}
    for finding in findings:
        before = earlier.get(finding.id)
        unchanged = before and _extent(before) == _extent(finding)
        finding.status = "standing" if unchanged else "new"
        # What was acknowledged is a problem of that size. One that has grown needs a new look.
        finding.acknowledged = before.acknowledged if before and unchanged else None
    resolved: list[Finding] = []
    current = {finding.id for finding in findings}
    for finding in (each for each in earlier.values() if each.id not in current):
        judged = finding.check in ran and not (lacks_state and finding.facts["needs_state"])
        finding.status = "resolved" if judged else "standing"
        (resolved if judged else findings).append(finding)
    for result in results:
        own = [finding for finding in findings if finding.check == result.check]
        if result.status != "skipped":
            result.status, result.findings = status_of(own), len(own)
    return resolved


def keep(archive: Folder, findings: Collection[Finding]) -> None:
    text = json.dumps([*map(_record, findings)])
    archive.manifest["findings"] = archive.add("findings.json", lambda p: p.write_text(text))


def add_night(archive: Folder, rows: int, findings: list[Finding], resolved: int) -> list[Night]:
    errors = sum(finding.severity == "error" for finding in findings)
    new = sum(finding.status == "new" for finding in findings)
    tonight = Night(datetime.now(UTC), rows, errors, len(findings) - errors, new, resolved)
    nights = archive.manifest["nights"]
    nights.append(vars(tonight) | {"time": tonight.time.isoformat(timespec="seconds")})
    return [Night(**night | {"time": datetime.fromisoformat(night["time"])}) for night in nights]


def acknowledge(archive: Folder, id_: str, reason: str) -> list[Finding]:
    if not reason.strip():
        raise InputError("Give a reason, for whoever reads the report next.")
    findings = remembered(archive)
    if id_ not in findings:
        raise unknown("standing finding with the id", id_, findings)
    covered = [finding for finding in findings.values() if id_ in (finding.id, finding.cause)]
    for finding in covered:
        finding.acknowledged = reason
    keep(archive, findings.values())
    return covered


def _extent(finding: Finding) -> tuple[Any, ...]:
    return finding.severity, finding.size, finding.facts.get("times")


def _record(finding: Finding) -> dict[str, Any]:
    facts, shown = {**finding.facts, "size": finding.size}, finding.to_dict()
    needs_state = facts.get("needs_state") or (
        finding.check in ("balance-drift", "export-skew", "oversupply")
        or "short_account" in facts
        or "stated_status" in facts
    )
    return {name: shown[name] for name in FIELDS} | {
        "next_step": finding.next_step,
        "seq": finding.seq,
        "time": finding.time and finding.time.isoformat(),
        "amounts": {name: digits(facts[name]) for name in _AMOUNTS if facts.get(name) is not None},
        "needs_state": needs_state,
        "acknowledged": finding.acknowledged,
    }


def _finding(record: dict[str, Any]) -> Finding:
    def amount(text: str | None) -> Amount | None:
        return None if text is None else Decimal(text) if "." in text else int(text)

    facts: dict[str, Any] = {name: amount(text) for name, text in record.pop("amounts").items()}
    facts["needs_state"] = record.pop("needs_state")
    record |= {name: amount(record[name]) for name in ("expected", "found")}
    record["time"] = record["time"] and datetime.fromisoformat(record["time"])
    return Finding(**record, facts=facts)
