"""Run the checks on a source."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

from ledgerlib.checks import causes, exempt, rules, setup, twins, wording
from ledgerlib.checks.catalogue import BY_NAME, CHECKS, Check, names_in
from ledgerlib.checks.findings import CheckResult, Finding
from ledgerlib.checks.scope import Scope
from ledgerlib.core import progress
from ledgerlib.core.config import Config
from ledgerlib.core.errors import InputError
from ledgerlib.core.text import count
from ledgerlib.sources.source import Source

if TYPE_CHECKING:
    from ledgerlib.checks.screen.suspects import Suspects

    # It is given SQL for the fingerprint of twins, or nothing if they are not looked for,
    # and a condition for the legs to look among.
    Screening = Callable[[Source, str, str], Suspects]

# Below this many rows the exact queries take less time than importing numpy.
FEWEST_SCREENED_ROWS = 60_000


class Outcome(NamedTuple):
    results: list[CheckResult]
    findings: list[Finding]
    notes: list[str]


def run_checks(
    source: Source,
    only: Collection[str],
    screen: Screening | None = None,
    settled: int | None = None,
    unjudged: Mapping[str, int] | None = None,
) -> Outcome:
    """The checks named in `only`, or all, and their findings grouped by cause."""
    exempt.refuse_unusable(source.config, names_in(source.config))
    checks = [*CHECKS, *rules.checks(source.config)]
    asked = [check for check in checks if check.is_asked(only, source.config)]
    outcome = Outcome([], [], [])
    with source.db.scratch() as db:
        scope = Scope(db, source, _screening(source, asked, screen), settled, unjudged)
        for check in checks:
            if check not in asked and check.stands_in_for not in only:
                continue
            progress.step(f"Checking {check.name}")
            shared = [] if check.name in source.skipped else check.probes(scope)
            probes = [*shared, *source.probes.get(check.name, ())]
            queries = [p.offending for p in probes if p.offending]
            queries = [each(scope.excused) if callable(each) else each for each in queries]
            records = chain(*map(db.records, map(str, queries)), *(p.records for p in probes))
            offending = wording.findings(check, records, source)
            found = exempt.remaining(scope, check.name, offending)
            if excused := len(offending) - len(found):
                outcome.notes.append(f"[exempt] excused {count(excused, f'{check.name} finding')}.")
            counts = [probe.examined for probe in probes]
            examined = sum(n if isinstance(n, int) else db.value(n) or 0 for n in counts)
            if found or check in asked:
                outcome.results.append(_result(check, int(examined), found, source))
                outcome.findings.extend(found)
            outcome.notes.extend(n for p in probes for n in p.notes if n not in outcome.notes)
        causes.link(outcome.findings)
        setup.link(scope, outcome.results, outcome.findings)
    return outcome


def concluded(results: Sequence[CheckResult], config: Config, earlier: Collection[str]) -> set[str]:
    """The checks whose `earlier` findings are resolved if this run did not make them again."""
    ran = {each.check for each in results if each.check in BY_NAME or each.status != "skipped"}
    ran |= {check.name for check in CHECKS if check.turned_on or check.stands_in_for in ran}
    dropped_rules = set(earlier) - set(names_in(config))
    return ran | dropped_rules


def is_screened(source: Source) -> bool:
    return source.db.local and source.size >= FEWEST_SCREENED_ROWS


def _screening(
    source: Source, asked: Sequence[Check], screen: Screening | None
) -> Callable[[str], Suspects] | None:
    if not is_screened(source):
        return None
    from ledgerlib.checks.screen.screen import screen_all

    wants_twins = any(check.probes is twins.probes for check in asked)
    return partial(
        screen or screen_all, source, twins.fingerprint(source.config) if wants_twins else ""
    )


def status_of(findings: Sequence[Finding]) -> Literal["passed", "warned", "failed"]:
    if any(finding.severity == "error" and not finding.acknowledged for finding in findings):
        return "failed"
    return "warned" if findings else "passed"


def refuse_skipped(
    source: Source, results: Sequence[CheckResult], required: Collection[str]
) -> None:
    for result in (each for each in results if each.check in required):
        if reason := result.reason or source.partly_skipped.get(result.check):
            raise InputError(f"{result.check} is required, but was skipped: {reason}.")


def _result(check: Check, examined: int, found: list[Finding], source: Source) -> CheckResult:
    if not examined and not found:
        reason = source.skipped.get(check.name, check.idle)
        return CheckResult(check.name, "skipped", 0, 0, reason, check.unit, check.looks_for)
    status, examined = status_of(found), max(examined, 1)
    return CheckResult(check.name, status, examined, len(found), None, check.unit, check.looks_for)
