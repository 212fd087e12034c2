"""Run the checks on a source."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Literal

from ledgerlib import progress
from ledgerlib.checks import causes, twins, wording
from ledgerlib.checks.catalogue import CHECKS, Check
from ledgerlib.checks.findings import CheckResult, Finding
from ledgerlib.checks.scope import Scope
from ledgerlib.errors import InputError
from ledgerlib.sources.system import Source

if TYPE_CHECKING:
    from ledgerlib.checks.screen.suspects import Suspects

# Below this many rows the exact queries take less time than importing numpy.
FEWEST_SCREENED_ROWS = 60_000


@contextmanager
def _uncollected() -> Iterator[None]:
    """Findings make no cycles, so searching a million of them for any is wasted work."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_uncollected()
def run_checks(
    source: Source, only: Collection[str], screen: Callable[[Scope], Suspects] | None = None
) -> tuple[list[CheckResult], list[Finding]]:
    """The checks named in `only`, or all, and their findings grouped by cause."""
    db = source.db
    if not screen and worth_screening(source):
        from ledgerlib.checks.screen.screen import screen_all

        screen = screen_all
    scope = Scope(source, screen)
    asked = [check for check in CHECKS if check.is_asked(only, source.config)]
    if any(check.probes is twins.probes for check in asked):
        scope.twin_print = twins.fingerprint(scope)
    names = cache(lambda: dict(db.sibling().rows("select account, name from names")))
    results, findings = [], []
    for check in CHECKS:
        if check not in asked and check.stands_in_for not in only:
            continue
        progress.step(f"Checking {check.name}")
        shared = [] if check.name in source.skipped else check.probes(scope)
        probes = [*shared, *source.probes.get(check.name, ())]
        batches = (rows for p in probes if p.offending for rows in db.records(p.offending))
        found = wording.findings(check, batches, names)
        counts = [probe.examined for probe in probes]
        examined = sum(n if isinstance(n, int) else db.value(n) or 0 for n in counts)
        if found or check in asked:
            results.append(_result(check, int(examined), found, source))
            findings += found
    causes.link(findings)
    return results, findings


def worth_screening(source: Source) -> bool:
    return source.db.local and source.first_legs >= FEWEST_SCREENED_ROWS


def status_of(findings: Sequence[Finding]) -> Literal["passed", "warned", "failed"]:
    if any(finding.severity == "error" and not finding.acknowledged for finding in findings):
        return "failed"
    return "warned" if findings else "passed"


def refuse_skipped(results: Sequence[CheckResult], required: Collection[str]) -> None:
    for result in results:
        if result.check in required and result.status == "skipped":
            raise InputError(f"{result.check} is required, but was skipped: {result.reason}.")


def _result(check: Check, examined: int, found: list[Finding], source: Source) -> CheckResult:
    if not examined and not found:
        reason = source.skipped.get(check.name, check.idle)
        return CheckResult(check.name, "skipped", 0, 0, reason, check.unit)
    examined = max(examined, 1)
    return CheckResult(check.name, status_of(found), examined, len(found), None, check.unit)
