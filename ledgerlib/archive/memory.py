"""Tonight's findings against last night's: new, standing, acknowledged or resolved."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ledgerlib.archive import excuses, records
from ledgerlib.archive.folder import Folder
from ledgerlib.archive.records import STATISTICAL, Findings
from ledgerlib.checks.findings import Finding, Memory, Night, tally
from ledgerlib.checks.run import Outcome, concluded, status_of
from ledgerlib.core.sql import Raw
from ledgerlib.sources.source import Source

if TYPE_CHECKING:
    from ledgerlib.checks.run import Screening


@dataclass(frozen=True)
class Past:
    """What the archive knew before this journal's `verify`, however it was opened."""

    source: Source
    earlier: Findings
    nights: list[Night]
    new_legs: Raw | None  # those that have come since
    moved_on: bool  # some of them go past the archive's end
    purged: Collection[str]  # the holders whom they show to be purged
    is_frozen: bool  # they came with the same table of balances as the last
    rejudges_state: bool  # the tables of balances and holds are all there, and can tell more
    settled: int | None  # the last `seq` that an earlier table of balances was allowed to lack
    judged: Mapping[str, int]  # the last `seq` that each statistical check has seen
    screen: Screening | None = None

    @property
    def unjudged(self) -> dict[str, int]:
        """The first `seq` that each of those checks has yet to see, which may be a late row's."""
        new = (
            self.source.db.value(f"select min(seq) from {self.new_legs}") if self.new_legs else None
        )
        return {
            check: last + 1 if new is None else min(new, last + 1)
            for check, last in self.judged.items()
        }

    def recall(self, outcome: Outcome) -> tuple[Outcome, Memory]:
        earlier = {id_: replace(f, status=None) for id_, f in self.earlier.items()}
        findings = [finding for finding in outcome.findings if not self._was_judged(finding)]
        if self.moved_on and self.new_legs:
            earlier, unexplained = excuses.call_in(self.source, earlier, self.new_legs, self.purged)
            current = {finding.id for finding in findings}
            findings += [replace(each) for each in unexplained if each.id not in current]
        excuses.lend(self.source, findings, earlier, self.is_frozen)
        for finding in findings:
            _compare(finding, earlier.get(finding.id))

        ran = concluded(outcome.results, self.source.config, {f.check for f in earlier.values()})
        current = {finding.id for finding in findings}
        for finding in (each for each in earlier.values() if each.id not in current):
            is_judged = finding.check in ran and finding.check not in self.judged
            if not is_judged or (finding.facts.get("needs_state") and not self.rejudges_state):
                findings.append(replace(finding, status=finding.status or "standing"))
                current.add(finding.id)
        # Statistics see only recent days, so the cause that they name may have an earlier one.
        roots = {f.id: f.cause for f in findings if f.check in self.judged and f.cause in current}
        for finding in findings if roots else ():
            finding.cause = finding.cause and roots.get(finding.cause, finding.cause)
        for result in outcome.results:
            own = [finding for finding in findings if finding.check == result.check]
            if result.status != "skipped":
                result.status, result.findings = status_of(own), len(own)
        gone = (finding for finding in self.earlier.values() if finding.id not in current)
        resolved = [replace(finding, status="resolved") for finding in gone]
        return outcome._replace(findings=findings), Memory(self.nights, resolved, [])

    def _was_judged(self, finding: Finding) -> bool:
        """Statistics judge a row once, on the night that it arrives, even if it comes late."""
        last = finding.facts.get("last_seq") or finding.seq or 0
        if finding.check not in self.judged or last > self.judged[finding.check]:
            return False
        if finding.id in self.earlier or not self.new_legs:
            return True
        return not self.source.db.rows(f"select 1 from {self.new_legs} where seq = {last} limit 1")


def _compare(finding: Finding, before: Finding | None) -> None:
    finding.status = "new"
    if not before:
        return
    is_covered = records.is_covered(finding, before)
    if is_covered or (before.acknowledged and finding.facts.get("excuse")):
        finding.acknowledged = before.acknowledged
        finding.facts["covers"] = before.facts["covers"]
    is_unchanged = finding.severity == before.severity and not before.status
    if is_covered or (is_unchanged and records.is_within(finding, records.extent(before))):
        finding.status = "standing"


def judged_after(past: Past, checks: list[str], last_seq: int) -> dict[str, int]:
    return {**past.judged, **dict.fromkeys(STATISTICAL.intersection(checks), last_seq)}


def add_night(archive: Folder, rows: int, findings: list[Finding], resolved: int) -> list[Night]:
    errors, warnings, _ = tally(findings)
    new = sum(finding.status == "new" for finding in findings)
    tonight = Night(datetime.now(UTC), rows, errors, warnings, new, resolved)
    stored = vars(tonight) | {"time": tonight.time.isoformat(timespec="seconds")}
    archive.manifest["nights"].append(stored)
    return nights(archive)


def nights(archive: Folder) -> list[Night]:
    stored = archive.manifest["nights"]
    return [Night(**night | {"time": datetime.fromisoformat(night["time"])}) for night in stored]
