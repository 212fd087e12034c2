"""A finding, a check's result, and findings that share a cause."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypedDict

from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.model import Amount
from ledgerlib.core.text import digits

FIELDS = (
    *("id", "check", "severity", "ref", "account", "asset", "expected", "found"),
    *("message", "rows", "cause"),
)
_fields_of = attrgetter(*FIELDS)


class Facts(TypedDict, total=False):
    """The further columns of a check's query that code reads. Any others only fill its message."""

    size: Amount | None  # how much is at stake, if not the gap between found and expected
    times: int  # how often it happened
    legs: int  # how many legs are at fault
    covers: dict[str, str]  # with an archive: the amounts that were acknowledged
    gap: Amount  # how far a stated balance is above the replay
    held_gap: Amount
    excess: Amount  # the value that it created
    entry: str | None
    refs: list[str]
    accounts: list[str]
    needs_state: bool  # it cannot be judged without the tables of balances and holds
    excuse: str | None  # how a healthy export could look so. An archive holds it to that
    lagging: list[list[str]]  # export-skew: each account and asset, and its gap
    fault: str  # the message without that excuse
    log: str  # rewritten-history: the table, and in `variant` the row's key
    variant: str | None
    received: bool  # `excess` is what the account got too much at `seq`, whatever the check
    joined: bool  # it is more of its cause's exploit, and has an excess of its own
    last_seq: int  # unbalanced, and statistical checks: its last row
    previous_seq: int | None  # broken-chain: the row before the break
    first_seq: int  # repeated-ref: where it was first applied
    of_setup: bool  # it stands for many errors that a wrong setting would explain
    stated_too: bool  # overdraft: a row states a balance below zero
    parcel: str  # overdraft, stuck: the id under which it went into escrow
    kind: str | None  # what `[exempt]` goes by, if not the kinds of its refs
    paid_account: str | None  # overdraft: who got a parcel's second release
    selected: dict[str, Any]  # a rule: its row, to be shown
    chosen: bool  # retry-twin: the player paid, so chose the amount
    copies: int  # retry-twin: how many twins came in a row
    last_time: datetime | None  # outlier: of its last row
    level: str  # outlier: a large "entry", "player" or "total", a "new" kind, or a "sink" that paid
    seqs: list[int]  # outlier: its rows
    typical: Amount  # outlier: what such an entry usually pays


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
    facts: Facts = field(default_factory=Facts, repr=False)

    @property
    def size(self) -> Amount:
        """How much is at stake."""
        if (size := self.facts.get("size")) is not None:
            return size
        gap = (self.found or 0) - (self.expected or 0)
        return max(gap, -gap)

    @property
    def stake(self) -> Amount:
        """How much of its asset was created, lost or left in doubt."""
        excess = self.facts.get("excess")
        return self.size if excess is None else max(excess, -excess)

    @property
    def affected(self) -> str | None:
        return self.facts.get("paid_account") or self.account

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
    looks_for: str = ""


def tally(findings: Iterable[Finding]) -> tuple[int, int, int]:
    """The errors, the warnings and the acknowledged, as every banner, chart and alarm counts."""
    kinds = [None if finding.acknowledged else finding.severity for finding in findings]
    return kinds.count("error"), kinds.count("warning"), kinds.count(None)


class Cause(NamedTuple):
    """A finding that no other explains, and those that it explains."""

    finding: Finding
    consequences: list[Finding]

    @property
    def is_new(self) -> bool:
        """With an archive: whether any of it was not there last night."""
        return "new" in [each.status for each in (self.finding, *self.consequences)]

    @property
    def parts(self) -> list[Cause]:
        """It, and each further use of the same exploit as a cause of its own."""
        joined = [Cause(each, []) for each in self.consequences if each.facts.get("joined")]
        explained = [each for each in self.consequences if not each.facts.get("joined")]
        return [Cause(self.finding, explained), *joined]

    @property
    def uses(self) -> list[Finding]:
        """The root, and the joined findings of its check. Another check's may be the same rows."""
        root, others = self
        return [root] + [f for f in others if f.check == root.check and f.facts.get("joined")]

    @property
    def stake(self) -> Amount:
        if len(uses := self.uses) == 1:  # as most are, in a flood
            return self.finding.stake
        with exact_decimals():
            return sum(each.stake for each in uses if each.asset == self.finding.asset)

    @property
    def lead(self) -> Finding:
        """The gravest of them that still counts, and of equals the root."""
        if self.finding.severity == "error" and not self.finding.acknowledged:
            return self.finding
        every = (self.finding, *self.consequences)
        return min(every, key=lambda each: (bool(each.acknowledged), each.severity != "error"))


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
    """What an archive adds to a report."""

    nights: list[Night]
    resolved: list[Finding]
    restated: list[Restated]
