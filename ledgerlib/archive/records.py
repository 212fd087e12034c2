"""Findings as an archive stores them, and how far each one went."""

import json
from collections.abc import Collection, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, cast

from ledgerlib.archive.folder import Folder
from ledgerlib.checks.catalogue import CHECKS
from ledgerlib.checks.findings import FIELDS, Facts, Finding
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.model import Amount
from ledgerlib.core.text import digits

Findings = dict[str, Finding]  # by id

STATISTICAL = {check.name for check in CHECKS if check.statistical}
# The facts that tell whether a finding has changed, and that let it be traced.
_AMOUNTS = ("size", "times", "legs", "gap", "held_gap", "excess")
_WORDS = ("excuse", "fault", "covers", "lagging")
_ON_STATE = ("balance-drift", "export-skew", "oversupply")  # they read the table of balances


def remembered(archive: Folder) -> Findings:
    """The findings that stood after the last run."""
    entry = archive.manifest.get("findings")
    records = json.loads(archive.checked(entry).read_bytes()) if entry else []
    return {record["id"]: _finding(record) for record in records}


def keep(archive: Folder, findings: Collection[Finding]) -> None:
    text = json.dumps([*map(_record, findings)])
    archive.manifest["findings"] = archive.add("findings.json", lambda p: p.write_text(text))


def acknowledge(archive: Folder, id_: str, reason: str) -> list[Finding]:
    if not reason.strip():
        raise InputError("Give a reason, for whoever reads the report next.")
    findings = remembered(archive)
    if id_ not in findings:
        raise unknown("standing finding with the id", id_, findings)
    covered = [finding for finding in findings.values() if id_ in (finding.id, finding.cause)]
    for finding in covered:
        finding.acknowledged, finding.facts["covers"] = reason, extent(finding)
    keep(archive, findings.values())
    return covered


def extent(finding: Finding) -> dict[str, str]:
    """The rows and signed amounts that a finding has."""
    amounts = _amounts(finding)
    if finding.size:
        amounts["off_by"] = digits((finding.found or 0) - (finding.expected or 0))
    # Which rows show a table's gap changes from night to night, though the gap does not.
    if not finding.facts.get("needs_state") and finding.check not in _ON_STATE:
        amounts["rows"] = str(len(finding.rows))
    return amounts


def is_within(finding: Finding, bounds: Mapping[str, str]) -> bool:
    """Version 1 stored fewer amounts, so only those in the bounds count."""
    own = extent(finding)
    return all(amount(own.get(name, "0")) == amount(text) for name, text in bounds.items())


def is_covered(finding: Finding, before: Finding) -> bool:
    return bool(before.acknowledged) and is_within(finding, before.facts["covers"])


def amount(text: str) -> Amount:
    return Decimal(text) if "." in text else int(text)


def _amounts(finding: Finding, names: Collection[str] = _AMOUNTS) -> dict[str, str]:
    facts: dict[str, Any] = {**finding.facts, "size": finding.size}
    return {name: digits(facts[name]) for name in names if facts.get(name) is not None}


def _record(finding: Finding) -> dict[str, Any]:
    facts: dict[str, Any] = dict(finding.facts)
    # No later run makes a statistical finding again, so it keeps all that a case reads of it.
    kept = facts if finding.check in STATISTICAL else _WORDS
    decimals = [name for name in kept if isinstance(facts.get(name), Decimal)]
    shown = finding.to_dict()
    return {name: shown[name] for name in FIELDS} | {
        "next_step": finding.next_step,
        "seq": finding.seq,
        "time": finding.time and finding.time.isoformat(),
        "amounts": _amounts(finding, [*_AMOUNTS, *decimals]),
        "facts": {name: facts[name] for name in kept if _is_plain(facts.get(name))},
        "needs_state": facts.get("needs_state") or finding.check in _ON_STATE,
        "acknowledged": finding.acknowledged,
    }


def _is_plain(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | dict)


def _finding(record: dict[str, Any]) -> Finding:
    is_version_1 = "facts" not in record
    facts = record.pop("facts", {}) | {"needs_state": record.pop("needs_state")}
    facts |= {name: amount(text) for name, text in record.pop("amounts").items()}
    record |= {name: record[name] and amount(record[name]) for name in ("expected", "found")}
    record["time"] = record["time"] and datetime.fromisoformat(record["time"])
    finding = Finding(**record, facts=cast(Facts, facts))
    if is_version_1 and finding.acknowledged:
        facts["covers"] = extent(finding)
    if is_version_1 and finding.check == "unbalanced" and finding.severity == "warning":
        facts["excuse"] = "The export may have cut it off."
    return finding
