"""What a run of the checks found."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from ledgerlib.checks import summary
from ledgerlib.checks.findings import FIELDS, Cause, CheckResult, Finding, Memory
from ledgerlib.core.text import count

if TYPE_CHECKING:
    import pandas as pd

    from ledgerlib.journal import Journal

_AT_ONCE = 2000


@dataclass(repr=False)
class Report:
    checks: list[CheckResult]
    findings: list[Finding]
    notes: list[str]
    journal: Journal
    strict: bool = False
    memory: Memory | None = None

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
        open_ = [finding for finding in self.findings if not finding.acknowledged]
        errors = [finding for finding in open_ if finding.severity == "error"]
        said = [count(len(errors), "error"), count(len(open_) - len(errors), "warning")]
        if causes := {finding.cause or finding.id for finding in errors}:
            said[0] += f" from {count(len(causes), 'cause')}"
        if acknowledged := len(self.findings) - len(open_):
            said.append(f"{acknowledged:,} acknowledged")
        if self.memory:
            new = sum(finding.status == "new" for finding in self.findings)
            said.append(f"{new:,} new, {len(self.memory.resolved):,} resolved")
        ran = sum(check.status != "skipped" for check in self.checks)
        return f"{', '.join(said)}. {ran} of {len(self.checks)} checks ran."

    @property
    def headline(self) -> str:
        return f"{self.verdict.upper()}: {self.counts}"

    def causes(self) -> list[Cause]:
        """The findings by cause, worst first: errors, then what is new, then the largest."""
        ids = {finding.id for finding in self.findings}
        consequences = defaultdict(list)
        for finding in self.findings:
            consequences[finding.cause if finding.cause in ids else None].append(finding)
        roots = sorted(
            consequences[None],
            key=lambda f: (bool(f.acknowledged), f.severity, f.status == "standing", -f.size),
        )
        return [Cause(root, consequences.get(root.id, [])) for root in roots]

    def to_json(self) -> str:
        return "".join(self.json_pieces())

    def json_pieces(self) -> Iterator[str]:
        """The JSON report a piece at a time, so that a flood of findings is never one string."""
        checks = [
            {name: value for name, value in vars(check).items() if name != "unit"}
            for check in self.checks
        ]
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
        return summary.to_text(self.headline, self.checks, self.causes(), self.notes)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        # These bring in pandas, which a command that prints text has no need of.
        from ledgerlib.checks import html
        from ledgerlib.core.markup import joined, note

        verdict = html.verdict(self.verdict, self.counts, self.checks)
        details = html.checks(self.checks), html.causes(self.causes())
        return joined(verdict, *map(note, self.notes), *details)._repr_html_()
