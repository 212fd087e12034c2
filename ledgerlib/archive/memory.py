"""What the archive remembers of findings: new, standing, acknowledged or resolved."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, cast

from ledgerlib.archive.cut_entries import soften_cut_entries
from ledgerlib.archive.folder import Folder
from ledgerlib.checks.findings import FIELDS, CheckResult, Facts, Finding, Memory, Night, tally
from ledgerlib.checks.run import Outcome, concluded, status_of
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.model import Amount
from ledgerlib.core.text import digits
from ledgerlib.sources.source import Source

if TYPE_CHECKING:
    from ledgerlib.checks.run import Screening

# The facts that tell whether a finding has grown, and that let it be traced.
_AMOUNTS = ("size", "times", "gap", "held_gap", "excess")
_ON_STATE = ("balance-drift", "export-skew", "oversupply")  # they read the table of balances


@dataclass(frozen=True)
class Past:
    """What the archive knew before this journal's `verify`, however it was opened."""

    source: Source
    earlier: Mapping[str, Finding]
    nights: list[Night]
    lacks_state: bool  # a table of balances or holds that some night had is absent now
    moved_on: bool  # rows have come since those findings
    screen: Screening | None = None

    @staticmethod
    def of(archive: Folder, source: Source, moved_on: bool) -> Past:
        lacks_state = not set(archive.manifest["tables"]) <= set(source.extras)
        return Past(source, remembered(archive), _nights(archive), lacks_state, moved_on)

    def recall(self, outcome: Outcome) -> tuple[Outcome, Memory]:
        earlier = {id_: replace(finding) for id_, finding in self.earlier.items()}
        # A cut entry is excused until later rows come without its other legs.
        due = {id_ for id_, f in earlier.items() if self.moved_on or f.severity == "error"}
        soften_cut_entries(self.source.db, outcome.findings, due)
        ran = concluded(outcome.results, self.source.config, {f.check for f in earlier.values()})
        resolved = _compare(outcome.findings, outcome.results, ran, earlier, self.lacks_state)
        return outcome, Memory(self.nights, resolved, [])


def remembered(archive: Folder) -> dict[str, Finding]:
    """The findings that stood after the last run, by id."""
    entry = archive.manifest.get("findings")
    records = json.loads(archive.checked(entry).read_bytes()) if entry else []
    return {record["id"]: _finding(record) for record in records}


def _compare(
    findings: list[Finding],
    results: list[CheckResult],
    ran: Collection[str],
    earlier: dict[str, Finding],
    lacks_state: bool,
) -> list[Finding]:
    """Mark tonight's findings, and add those that tonight could not judge. Gives the resolved."""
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
    errors, warnings, _ = tally(findings)
    new = sum(finding.status == "new" for finding in findings)
    tonight = Night(datetime.now(UTC), rows, errors, warnings, new, resolved)
    stored = vars(tonight) | {"time": tonight.time.isoformat(timespec="seconds")}
    archive.manifest["nights"].append(stored)
    return _nights(archive)


def _nights(archive: Folder) -> list[Night]:
    nights = archive.manifest["nights"]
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
    facts: dict[str, Any] = {**finding.facts, "size": finding.size}
    shown = finding.to_dict()
    needs_state = facts.get("needs_state") or finding.check in _ON_STATE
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
    return Finding(**record, facts=cast(Facts, facts))
