"""What a run of the checks found."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from ledgerlib.checks import evidence, markdown, plain
from ledgerlib.checks.commands import Invocation
from ledgerlib.checks.findings import FIELDS, Cause, CheckResult, Finding, Memory, tally
from ledgerlib.checks.summary import Summary
from ledgerlib.core.model import Amount
from ledgerlib.core.text import count

if TYPE_CHECKING:
    import pandas as pd

    from ledgerlib.journal import Journal

_AT_ONCE = 2000
_CHECK_FIELDS = ("check", "status", "examined", "findings", "reason")


@dataclass(repr=False)
class Report:
    checks: list[CheckResult]
    findings: list[Finding]
    notes: list[str]
    journal: Journal
    strict: bool = False
    memory: Memory | None = None
    invocation: Invocation = field(default_factory=Invocation)

    @property
    def verdict(self) -> Literal["pass", "warn", "fail"]:
        """Never "pass" where no check could examine anything."""
        if any(f.severity == "error" and not f.acknowledged for f in self.findings):
            return "fail"
        idle = all(check.status == "skipped" for check in self.checks)
        if self.strict and (idle or any(not f.acknowledged for f in self.findings)):
            return "fail"
        return "warn" if idle or self.findings else "pass"

    @property
    def ok(self) -> bool:
        return self.verdict != "fail"

    @property
    def exit_status(self) -> int:
        return 0 if self.ok else 1

    @property
    def counts(self) -> str:
        """How many errors and warnings there are, and how many checks ran."""
        errors, warnings, acknowledged = tally(self.findings)
        said = [count(errors, "error"), count(warnings, "warning")]
        causes: dict[str, set[str]] = {"error": set(), "warning": set()}
        for finding in self.findings:
            if not finding.acknowledged:
                causes[finding.severity].add(finding.cause or finding.id)
        if errors:
            said[0] += f" from {count(len(causes['error']), 'cause')}"
        if len(causes["warning"]) < warnings:
            said[1] += f" from {count(len(causes['warning']), 'cause')}"
        if acknowledged:
            said.append(f"{acknowledged:,} acknowledged")
        if self.memory:
            new = sum(finding.status == "new" for finding in self.findings)
            said.append(f"{new:,} new, {len(self.memory.resolved):,} resolved")
        ran = sum(check.status != "skipped" for check in self.checks)
        return f"{', '.join(said)}. {ran} of {len(self.checks)} checks ran."

    @property
    def headline(self) -> str:
        return f"{self.verdict.upper()}: {self.counts}"

    @property
    def has_news(self) -> bool:
        """Whether any finding is new. With no archive to remember them, all are.

        One that is excused is no news until the next export fails to bear it out.
        """
        return any(f.status != "standing" and not f.facts.get("excuse") for f in self.findings)

    def causes(self) -> list[Cause]:
        """The findings by cause, worst first: errors, then the new, then by share of supply."""
        ids = {finding.id for finding in self.findings}
        consequences = defaultdict(list)
        for finding in self.findings:
            consequences[finding.cause if finding.cause in ids else None].append(finding)
        causes = [Cause(root, consequences.get(root.id, [])) for root in consequences[None]]
        return sorted(causes, key=self._rank)

    def _rank(self, cause: Cause) -> tuple[bool, bool, bool, float, float]:
        root, lead = cause.finding, cause.lead
        stake = float(cause.stake)
        # Of an asset that nobody holds any more, any amount is all there is.
        share = stake / float(self._supplies.get(root.asset, stake)) if root.asset and stake else 0
        return bool(lead.acknowledged), lead.severity != "error", not cause.is_new, -share, -stake

    @cached_property
    def _supplies(self) -> dict[str, Amount]:
        assets = {finding.asset for finding in self.findings if finding.asset}
        return evidence.supplies(self.journal.source, assets)

    @cached_property
    def summary(self) -> Summary:
        source = self.journal.source
        # Net changes can rank findings, but are no supply to quote a share of.
        supplies = {} if source.opening == "unknown" else self._supplies
        names = source.player_names if self.findings else {}
        counted = tally(self.findings)
        return Summary(self.causes(), counted, supplies, names, self.invocation.commands)

    def to_json(self) -> str:
        return "".join(self.json_pieces())

    def json_pieces(self) -> Iterator[str]:
        """The JSON report a piece at a time, so that a flood of findings is never one string."""
        checks = [{name: getattr(each, name) for name in _CHECK_FIELDS} for each in self.checks]
        yield json.dumps({"verdict": self.verdict, "checks": checks})[:-1] + ', "findings": ['
        for at in range(0, len(self.findings), _AT_ONCE):
            some = [finding.to_dict() for finding in self.findings[at : at + _AT_ONCE]]
            separator = ", " if at else ""
            yield separator + json.dumps(some, check_circular=False)[1:-1]
        rest = {"resolved": [f.to_dict() for f in self.memory.resolved]} if self.memory else {}
        yield "], " + json.dumps(rest | {"notes": self.notes})[1:]

    def to_frame(self) -> pd.DataFrame:
        """The findings, a row each."""
        import pandas as pd

        names = [*FIELDS, "seq", "time", *(("status", "acknowledged") if self.memory else ())]
        rows = [[getattr(finding, name) for name in names] for finding in self.findings]
        return pd.DataFrame(rows, columns=names, dtype=object)

    def to_text(self) -> str:
        return plain.report(self.headline, self.summary, self.checks, self.notes)

    def to_markdown(self) -> str:
        """A summary for chat or a CI job's page, in which players' text is only text."""
        return markdown.report(self.headline, self.summary, self.notes)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        # These bring in pandas, which a command that prints text has no need of.
        from ledgerlib.checks import html
        from ledgerlib.core.markup import joined, note

        blocks = html.answer(self), html.checks(self.checks), *map(note, self.notes)
        return joined(*blocks)._repr_html_()
