"""What a run of the checks found."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ledgerlib.model import Amount
from ledgerlib.text import digits

if TYPE_CHECKING:
    import pandas as pd

    from ledgerlib.archive.memory import Memory
    from ledgerlib.journal import Journal

FIELDS = (
    *("id", "check", "severity", "ref", "account", "asset", "expected", "found"),
    *("message", "rows", "cause"),
)
_fields_of = attrgetter(*FIELDS)
_AT_ONCE = 2000


@dataclass(slots=True)
class Finding:
    id: str
    check: str
    severity: Literal["error", "warning"]
    message: str
    ref: str | None = None
    account: str | None = None
    asset: str | None = None
    expected: Amount | None = None
    found: Amount | None = None
    rows: list[str] = field(default_factory=list)
    cause: str | None = None
    seq: int | None = None
    time: datetime | None = None
    next_step: str = field(default="", repr=False)
    # With an archive: whether it was there last night, and the reason it was acknowledged with.
    status: Literal["new", "standing", "resolved"] | None = None
    acknowledged: str | None = None
    # Every column that the check's query gave.
    facts: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> Amount:
        """How much is at stake."""
        size: Amount | None = self.facts.get("size")
        gap = (self.found or 0) - (self.expected or 0)
        return max(gap, -gap) if size is None else size

    @property
    def refs(self) -> list[str]:
        """Its own ref and any others that it is about, sorted."""
        if others := self.facts.get("refs"):
            return sorted(filter(None, {self.ref, *others}))
        return [self.ref] if self.ref else []

    def to_dict(self) -> dict[str, Any]:
        """The fields of the JSON report, with amounts as text."""
        fields = dict(zip(FIELDS, _fields_of(self), strict=True))
        for name in ("expected", "found"):
            if fields[name] is not None:
                fields[name] = digits(fields[name])
        if self.status:
            fields |= {"status": self.status, "acknowledged": self.acknowledged}
        return fields


@dataclass
class CheckResult:
    check: str
    status: Literal["passed", "warned", "failed", "skipped"]
    examined: int
    findings: int
    reason: str | None
    unit: str


class Cause(NamedTuple):
    """A finding that no other explains, and those that it explains."""

    finding: Finding
    consequences: list[Finding]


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
            yield ", " * bool(at) + json.dumps(some, check_circular=False)[1:-1]
        rest = {"resolved": [f.to_dict() for f in self.memory.resolved]} if self.memory else {}
        yield "], " + json.dumps(rest | {"notes": self.notes})[1:]

    def to_frame(self) -> pd.DataFrame:
        """The findings, a row each."""
        import pandas as pd

        names = [*FIELDS, "seq", "time", *(("status", "acknowledged") if self.memory else ())]
        rows = [[getattr(finding, name) for name in names] for finding in self.findings]
        return pd.DataFrame(rows, columns=names, dtype=object)

    def to_text(self) -> str:
        from ledgerlib.checks.summary import to_text

        return to_text(self)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from ledgerlib.checks.html import to_html

        return to_html(self)
