"""Group findings by cause, so that one edited row reads as one problem with its consequences."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ledgerlib.checks import exploits
from ledgerlib.checks.findings import Finding

# How far an entry's legs may lie from each other among other entries' rows.
_INTERLEAVING = 200


def link(findings: Sequence[Finding]) -> None:
    """Set each `cause` to the first finding in the line that explains it.

    Each check's findings must be in order of `seq`.
    """
    index = _Index(findings)
    explainers: dict[str, Callable[[Finding], Iterable[Finding]]] = {
        "unbalanced": index.same_row,
        "bad-hold": index.same_row,
        "missing-partner": index.same_row,
        "broken-chain": index.behind_break,
        "balance-drift": index.behind_drift,
        "overdraft": index.behind_overdraft,
        "oversupply": index.behind_oversupply,
        "negative-amount": index.same_row,
        "over-refund": index.same_row,
        "missing-link": index.behind_link,
        "retry-twin": index.same_row,
        "outlier": index.behind_outlier,
    }
    for check, explain in explainers.items():
        for finding in index.by_check[check]:
            for cause in explain(finding):
                if cause is not finding:
                    root = cause.cause or cause.id
                    finding.cause = None if root == finding.id else root
                    break
    exploits.join(findings)


class _Index:
    def __init__(self, findings: Sequence[Finding]) -> None:
        self.by_check: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            self.by_check[finding.check].append(finding)
        self._errors: dict[tuple[str, str], dict[Any, list[Finding]]] = {}

    def _get(self, check: str, by: str, *key: Any) -> Sequence[Finding]:
        """The check's errors with this key. Sifting them further would make a flood quadratic."""
        if (index := self._errors.get((check, by))) is None:
            index = self._errors[check, by] = defaultdict(list)
            for finding in self.by_check[check]:
                for each in _KEYS[by](finding) if finding.severity == "error" else ():
                    index[each].append(finding)
        return index.get(key, ())

    def same_row(self, finding: Finding) -> Iterator[Finding]:
        for ref in finding.refs:
            yield from self._get("rewritten-history", "ref", ref)
            yield from self._get("repeated-ref", "ref", ref)
            if finding.severity == "warning":
                for check in ("unbalanced", "negative-amount", "over-refund"):
                    yield from self._get(check, "ref", ref)
                yield from self._get("overdraft", "parcel's ref", ref)

    def behind_link(self, finding: Finding) -> Sequence[Finding]:
        """A second reversal is one fault, and `over-refund` says what it cost."""
        return self._get("over-refund", "ref", finding.ref)

    def behind_outlier(self, finding: Finding) -> Iterator[Finding]:
        """One entry can explain an outlier of one entry, but not a runaway that includes it."""
        if len(finding.facts["refs"]) == 1:
            yield from self.same_row(finding)

    def behind_break(self, finding: Finding) -> Iterator[Finding]:
        holding, gap = (finding.account, finding.asset), _gap(finding)
        previous = finding.facts.get("previous_seq")
        yield from self._get("unbalanced", "ref's gap", finding.ref, gap)
        yield from self.same_row(finding)
        # An edited balance breaks the chain going in, and again coming out.
        undone = self._get("broken-chain", "holding's gap", *holding, -gap)
        yield from _between(undone, previous, previous or 0)
        # A lost leg shows at the holding's next row, and a lost entry at each of its holdings'.
        since = None if previous is None else previous - _INTERLEAVING
        unbalanced = self._get("unbalanced", "gap", finding.asset, gap)
        yield from _between(unbalanced, since, _seq(finding) + _INTERLEAVING)
        keys = self._get("missing-link", "holding", finding.account, None)
        yield from _between(keys, previous, _seq(finding))
        partners = self._get("broken-chain", "gap", finding.asset, -gap)
        yield from (
            other
            for other in _between(partners, previous, _seq(finding) - 1)
            if other.account != finding.account
        )

    def behind_drift(self, finding: Finding) -> Iterator[Finding]:
        holding, gap = (finding.account, finding.asset), _gap(finding)
        breaks = self._get("broken-chain", "holding", *holding)
        if breaks and sum(map(_gap, breaks)) == gap:
            yield from chain((f for f in breaks if _gap(f) == gap), breaks)
        if gap:
            yield from self._get("unbalanced", "holding's gap", *holding, gap)
            yield from self._get("repeated-ref", "holding's gap", *holding, gap)
            yield from self._get("repeated-ref", "holding's gap", *holding, -gap)
            # A holding's last leg, once lost, breaks no chain.
            lost = self._get("unbalanced", "gap", finding.asset, gap)
            yield from _between(lost, finding.seq, None)
        yield from self._get("rewritten-history", "holding", *holding)
        yield from self._get("bad-hold", "holding", *holding)

    def behind_overdraft(self, finding: Finding) -> Iterator[Finding]:
        holding = (finding.account, finding.asset)
        yield from self.same_row(finding)
        if _is_parcel(finding):
            return
        # An escrow's pool is overdrawn by its parcels, if they are over by enough to explain it.
        parcels = list(filter(_is_parcel, self._get("overdraft", "holding", *holding)))
        if sum(parcel.size for parcel in parcels) >= finding.size:
            yield from parcels
        if finding.facts.get("stated_too"):
            return
        for check in ("broken-chain", "repeated-ref", "bad-hold", "unbalanced"):
            earlier = _between(self._get(check, "holding", *holding), None, _seq(finding))
            yield from (f for f in earlier if check == "bad-hold" or _gap(f) > 0)
        yield from (f for f in self._get("balance-drift", "holding", *holding) if _gap(f) > 0)

    def behind_oversupply(self, finding: Finding) -> Iterator[Finding]:
        for check in ("repeated-ref", "unbalanced", "broken-chain", "balance-drift", "overdraft"):
            yield from self._get(check, "asset", finding.asset)


def _accounts(finding: Finding) -> set[str | None]:
    return {finding.account, *finding.facts.get("accounts", ())}


_KEYS: dict[str, Callable[[Finding], list[tuple[Any, ...]]]] = {
    "ref": lambda f: [(ref,) for ref in f.refs],
    "ref's gap": lambda f: [(ref, _gap(f)) for ref in f.refs],
    "parcel's ref": lambda f: [(ref,) for ref in f.refs if _is_parcel(f)],
    "asset": lambda f: [(f.asset,)],
    "gap": lambda f: [(f.asset, _gap(f))],
    "holding": lambda f: [(account, f.asset) for account in _accounts(f)],
    "holding's gap": lambda f: [(account, f.asset, _gap(f)) for account in _accounts(f)],
}


def _is_parcel(finding: Finding) -> bool:
    return "parcel" in finding.facts


def _seq(finding: Finding) -> int:
    return finding.seq or 0


def _gap(finding: Finding) -> Any:
    """How far above the replay this finding would leave a stated balance."""
    if finding.check == "unbalanced":
        return -(finding.found or 0)
    return finding.facts.get("gap") or -(finding.facts.get("excess") or 0)


def _between(findings: Sequence[Finding], low: int | None, high: int | None) -> Iterator[Finding]:
    first = 0 if low is None else bisect_left(findings, low, key=_seq)
    end = len(findings) if high is None else bisect_right(findings, high, key=_seq)
    return map(findings.__getitem__, range(first, end))
