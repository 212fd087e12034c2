"""An excuse is a loan: an error that a healthy export can show only warns, until the next export.

A finding may be lent if it has the fact `excuse`. The first export that goes further calls the
loan in: what is still there is an error, and so is a gap that its first rows do not explain.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from ledgerlib.archive.records import Findings, amount, is_covered
from ledgerlib.checks import skew
from ledgerlib.checks.findings import Finding
from ledgerlib.core.model import Amount, so_far
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources.source import Source

sql = Queries(__file__)

# How near the end of an export an entry must be, to have been cut off among others still open.
_TAIL_ROWS = 50
_TAIL_SECONDS = 10
_LIKE_ROWS = 5000  # searched for entries like it
_CUT = "The export may have cut it off."
_NEWER = "The table may have been exported after the journal."


def call_in(
    source: Source, earlier: Findings, new_legs: Raw, purged: Collection[str]
) -> tuple[Findings, list[Finding]]:
    """Last night's findings once the loans are due, and the gaps that nothing has explained.

    The rows that would have explained a gap went with those who were `purged` tonight.
    """
    after, unexplained = dict(earlier), []
    loans = [finding for finding in earlier.values() if finding.facts.get("excuse")]
    explained = _first_sums(source, [f for f in loans if f.check == "balance-drift"], new_legs)
    for loan in loans:
        owed = replace(loan, severity="error", facts={**loan.facts, "excuse": None})
        if loan.check != "balance-drift":
            after[loan.id] = replace(owed, status="new")
        elif loan.account in purged:
            del after[loan.id]
        elif not any(
            skew.agree(_lent(loan), sums, source.tolerance)
            for sums in explained[loan.account, loan.asset]
        ):
            message = f"{loan.facts.get('fault', loan.message)} The next rows do not explain it."
            after[loan.id] = replace(owed, message=message, acknowledged=None, status="new")
            unexplained.append(after[loan.id])
        elif loan.acknowledged:
            after[loan.id] = owed
        else:
            del after[loan.id]
    return after, unexplained


def lend(source: Source, findings: list[Finding], earlier: Findings, is_frozen: bool) -> None:
    """Lower each error that has an excuse, unless it was an error before.

    A table is not newer than the journal if it `is_frozen`, or where it lacks what the last lacked.
    """
    lagged = (each for before in earlier.values() for each in before.facts.get("lagging", ()))
    lacked = {(account, asset, amount(gap)) for account, asset, gap in lagged}
    excuses = dict(_cut_entries(source, findings))
    firsts: dict[str, str] = {}
    for finding in findings:
        facts, before = finding.facts, earlier.get(finding.id)
        excuse = facts.pop("excuse", None) or excuses.get(finding.id)
        is_older = is_frozen or (finding.account, finding.asset, facts.get("gap")) in lacked
        may_be_newer = source.config.checks.skew_minutes and facts.get("needs_state")
        if not excuse and may_be_newer and not is_older and finding.severity == "error":
            excuse = _NEWER
        if not excuse:
            continue
        if before and not _may_borrow(finding, before):
            finding.severity = "error"
            continue
        finding.severity, facts["excuse"], facts["fault"] = "warning", excuse, finding.message
        finding.message += f" {excuse} The next export must bear that out."
        # A busy game has many such gaps every night, and they are one matter.
        if not finding.cause and excuse != _CUT:
            first = firsts.setdefault(excuse, finding.id)
            finding.cause = None if first == finding.id else first


def _may_borrow(finding: Finding, before: Finding) -> bool:
    """A gap that was acknowledged may be skewed like any other, and borrows the difference."""
    if before.acknowledged:
        is_gap = finding.check == "balance-drift"
        return not is_covered(finding, before) and (is_gap or before.severity == "warning")
    return before.severity == "warning"


def _lent(loan: Finding) -> tuple[Amount, ...]:
    covers: Mapping[str, str] = loan.facts.get("covers", {}) if loan.acknowledged else {}
    gaps = {"gap": loan.facts.get("gap", 0), "held_gap": loan.facts.get("held_gap", 0)}
    return tuple(gap - amount(covers.get(name, "0")) for name, gap in gaps.items())


def _first_sums(
    source: Source, loans: list[Finding], new_legs: Raw
) -> dict[tuple[str | None, str | None], set[tuple[Amount, ...]]]:
    """Each holding's running sums over the export's first minutes."""
    sums: dict[tuple[str | None, str | None], set[tuple[Amount, ...]]]
    sums = defaultdict(lambda: {(0, 0)})
    if loans:
        seconds = skew.allowance(source.config).total_seconds()
        with source.db.scratch() as db:
            columns = {"account": "varchar", "asset": "varchar"}
            holdings = db.put("lent", columns, ((loan.account, loan.asset) for loan in loans))
            values = {"rows": new_legs, "holdings": holdings, "so_far": so_far()}
            for account, asset, *moved in db.rows(sql("first_sums", seconds=seconds, **values)):
                sums[account, asset].add(tuple(moved))
    return sums


def _cut_entries(source: Source, findings: list[Finding]) -> Iterator[tuple[str, str]]:
    """The entries that the export's end may have cut, and what follows from them."""
    unbalanced = [f for f in findings if f.check == "unbalanced" and "last_seq" in f.facts]
    if not unbalanced:
        return
    last = source.last_seq
    values = {"first": last - _TAIL_ROWS, "like": last - _LIKE_ROWS, "seconds": _TAIL_SECONDS}
    open_ = set(source.db.rows(sql("open_at_the_end", **values)))
    cut = {f.id for f in unbalanced if (f.facts["entry"], f.asset) in open_}
    # A broken chain shows a row lost or edited in the middle, not one still to come.
    cut -= {finding.cause for finding in findings if finding.check == "broken-chain"}
    # The table of balances may also count a whole asset of the entry that has no row yet.
    parties = {account: f.id for f in unbalanced if f.id in cut for account in f.facts["accounts"]}
    drifts = defaultdict(list)
    for finding in findings:
        if finding.check == "balance-drift" and not finding.cause:
            drifts[finding.asset].append(finding)
    for alike in drifts.values():
        causes = [parties[each.account] for each in alike if each.account in parties]
        if causes and sum(each.facts["gap"] for each in alike) == 0:
            for finding in alike:
                finding.cause = causes[0]
    yield from ((f.id, _CUT) for f in findings if f.id in cut or f.cause in cut)
