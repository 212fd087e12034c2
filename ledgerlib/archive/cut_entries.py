"""An export can end in the middle of an entry, which is no fault until the next one has come."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ledgerlib.checks.findings import Finding
from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries

sql = Queries(__file__)

# How near the end of an export an entry must be, to have been cut off among others still open.
_TAIL_ROWS = 50
_TAIL_SECONDS = 10


def soften_cut_entries(db: Database, findings: list[Finding], due: Collection[str]) -> None:
    """An entry cut off by the end of the export only warns, unless its finding is `due`."""
    new = [f for f in findings if f.check == "unbalanced" and f.id not in due]
    if not (new := [finding for finding in new if "last_seq" in finding.facts]):
        return
    first = db.value("select max(seq) from legs") - _TAIL_ROWS
    open_ = set(db.rows(sql("open_at_the_end", first=first, seconds=_TAIL_SECONDS)))
    cut = {finding.id for finding in new if (finding.facts["entry"], finding.asset) in open_}
    # A broken chain shows a row lost or edited in the middle, not one still to come.
    cut -= {finding.cause for finding in findings if finding.check == "broken-chain"}
    # The table of balances may also count a whole asset of the entry that has no row yet.
    parties = {account: f.id for f in new if f.id in cut for account in f.facts["accounts"]}
    drifts = defaultdict(list)
    for finding in findings:
        if finding.check == "balance-drift" and finding.id not in due and not finding.cause:
            drifts[finding.asset].append(finding)
    for alike in drifts.values():
        causes = [parties[each.account] for each in alike if each.account in parties]
        if causes and sum(each.facts["gap"] for each in alike) == 0:
            for finding in alike:
                finding.cause = causes[0]
    for finding in findings:
        if finding.id in cut:
            finding.message += " The export may have cut it off; if not, the next run fails."
        if finding.id in cut or finding.cause in cut:
            finding.severity = "warning"
