"""A fault of set-up is not corruption: its errors get one cause, which names the likely setting."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal

from ledgerlib.checks.findings import CheckResult, Finding
from ledgerlib.checks.scope import Scope
from ledgerlib.core.sql import Queries
from ledgerlib.core.text import count, digits
from ledgerlib.sources.system import Probe

sql = Queries(__file__)

MOST_LISTED = 10_000
_SEVERAL = 5  # fewer may be separate faults, however small the journal
_CENT = Decimal("0.01")
_LIMITS = sql("noise_limits", cent=float(_CENT))
_ON_AMOUNTS = (
    "unbalanced",
    "broken-chain",
    "balance-drift",
    "overdraft",
    "oversupply",
    "over-refund",
)
_OF_ROWS = ("unbalanced", "broken-chain")  # these can fail as often as there are rows

_ONE_SIDED = (
    "They have one row each. If the log has only the player's side, set [journal] one_sided = true."
)
_GROUPING = "Check that [columns] ref or entry groups each entry's rows, and that delta has a sign."
_NO_KEY = "Unless the log was replayed, [columns] ref is no op's own key. It may be the kind."
_BEFORE = (
    "The stated balance is the one before the row. Add the change to it, as in [columns] balance = "
    '{ sql = "number(balance) + number(delta)" }.'
)
_REVERSED = "The balances chain backwards, so [columns] seq runs newest first. Leave it out."
_ORDER = "Check that [columns] seq gives the order, asset the currency, and delta the whole change."
_OPENING = 'If the journal starts mid-history, set [journal] opening = "{}".'
_TABLE = "Check that the table of balances is from the same moment, with the same ids and units."


def abridged(scope: Scope, check: str, query: str, examined: int) -> Probe:
    """The query's probe, less all but the largest findings where a fault of set-up makes a flood.

    `times` then counts them all, so that an acknowledgement ends with any more.
    """
    # An exempted kind might fill the list, and hide the rest.
    if examined <= MOST_LISTED or check in scope.config.exempt:
        return Probe(query, examined)
    offending = scope.db.table(f"{check.replace('-', '_')}_offending", query)
    [(failing, over_a_cent)] = scope.db.rows(sql("failing", rows=offending, cent=float(_CENT)))
    over_noise = sql("over_noise", rows=offending, limits=_LIMITS)  # which reads the journal
    if failing > MOST_LISTED and (
        2 * failing > examined
        or (over_a_cent < MOST_LISTED and scope.db.value(over_noise) < MOST_LISTED)
    ):
        return Probe(sql("largest", rows=offending, most=MOST_LISTED, failing=failing), examined)
    return Probe(f"select * from {offending}", examined)


def link(scope: Scope, results: Sequence[CheckResult], findings: Sequence[Finding]) -> None:
    """Make the first error of each fault of set-up the cause of the rest."""
    errors = [f for f in findings if f.severity == "error" and not f.facts.get("excuse")]
    noise = _noise(scope, errors)
    noisy = {finding.id for finding in noise}
    unexplained = defaultdict(list)
    checks = {finding.id: finding.check for finding in findings}
    for error in errors:
        # Those that another check explains are no sign of anything more. Nor is a parcel that was
        # released twice: it is no holding, and its deposit is on record.
        is_own = not error.cause or checks.get(error.cause) == error.check
        if is_own and error.id not in noisy and "parcel" not in error.facts:
            unexplained[error.check].append(error)
    flood: list[Finding] = []
    said = ""
    for result in results:
        own = unexplained[result.check]
        is_whole = not any(finding.check == result.check for finding in noise)
        failing = (is_whole and _unabridged(own)) or len(own)
        if own and (advice := _advice(scope, result, own, failing)):
            flood += own
            total = count(result.examined, result.unit)
            said = said or f"{result.check} fails for {failing:,} of {total}. {advice}"
    _gather(findings, flood, said)
    if noise:
        largest = max(Decimal(finding.size) for finding in noise)
        enough = Decimal(1).scaleb(max(largest.adjusted() + (largest != _CENT), -6))
        said = (
            f"Gaps of at most {digits(largest)} look like rounding, as in a floating-point number. "
            f"To allow them, set [checks] tolerance = {digits(enough)}."
        )
        _gather(findings, noise, said)


def _advice(scope: Scope, result: CheckResult, own: Sequence[Finding], failing: int) -> str | None:
    """What to set, if so much fails that the set-up is more likely at fault than the ledger."""
    check = result.check
    opening = _OPENING.format("stated" if scope.source.has_statements else "unknown")
    if check == "overdraft" and scope.from_zero and not scope.db.rows(sql("world_leg")):
        deepest = max(own, key=lambda finding: finding.size).account
        return (
            "No account is the world's, so whatever pays out goes below zero. Name the faucets and "
            f"sinks, such as {deepest}, under [accounts] world. {opening}"
        )
    is_most = 2 * failing > result.examined
    is_one_sided = check == "unbalanced" and all(f.facts.get("legs") == 1 for f in own)
    if is_one_sided and is_most and failing > 1:
        return _ONE_SIDED
    if failing < _SEVERAL:
        return None
    if check == "broken-chain":
        return _on_breaks(scope, failing, is_most)
    by_check = {"unbalanced": _GROUPING, "repeated-ref": _NO_KEY}
    # With `skew_minutes`, an archive expects a busy game's table to differ.
    if not scope.config.checks.skew_minutes:
        by_check["balance-drift"] = f"{opening} {_TABLE}" if scope.from_zero else _TABLE
    if scope.from_zero:
        by_check["overdraft"] = opening
    return by_check.get(check) if is_most else None


def _on_breaks(scope: Scope, failing: int, is_most: bool) -> str | None:
    [(firsts, before, backwards)] = scope.db.rows(sql("breaks", replayed=scope.replayed))
    for explained, advice in ((before, _BEFORE), (backwards, _REVERSED)):
        if is_most and explained > 0.9 * (failing - firsts) > 0:
            return advice
    if 2 * firsts > max(failing, scope.examined("guarded")):
        return _OPENING.format("stated")
    return _ORDER if is_most else None


def _noise(scope: Scope, errors: Sequence[Finding]) -> list[Finding]:
    small = [f for f in errors if f.check in _ON_AMOUNTS and 0 < f.size <= _CENT]
    limits: Mapping[str | None, float] = dict(scope.db.rows(_LIMITS) if small else ())
    return [finding for finding in small if float(finding.size) <= limits.get(finding.asset, 0)]


def _unabridged(own: Sequence[Finding]) -> int | None:
    return own[0].facts.get("times") if own and own[0].check in _OF_ROWS else None


def _gather(findings: Sequence[Finding], group: Sequence[Finding], said: str) -> None:
    if not group:
        return
    root, ids = group[0], {finding.id for finding in group}
    for finding in findings:
        if finding.id in ids or finding.cause in ids:
            finding.cause = root.id
    if times := _unabridged(group):
        said += f" Only the largest {MOST_LISTED:,} of {times:,} are listed."
    root.cause, root.message = None, f"{said} For example: {root.message}"
    root.facts["of_setup"] = True
    root.next_step = "Mend the config and run again, before taking any of these for a loss."
