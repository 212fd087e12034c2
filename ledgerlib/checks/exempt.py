"""`[exempt]`: kinds of entry that a check is to let pass."""

from collections.abc import Collection

from ledgerlib.checks.findings import Finding
from ledgerlib.checks.scope import Scope
from ledgerlib.core.config import Config
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import Queries, matches

sql = Queries(__file__)

# Their findings are about a whole table or asset, which no one entry answers for.
_OF_NO_ENTRY = ("balance-drift", "export-skew", "oversupply", "record-health", "stale-export")


def refuse_unusable(config: Config, checks: Collection[str]) -> None:
    for name in config.exempt:
        if name not in checks:
            raise InputError(f"[exempt] names checks. {unknown('check', name, checks)}")
        if name in _OF_NO_ENTRY:
            raise InputError(f"[exempt] cannot excuse {name}, whose findings are of no one kind.")


def remaining(scope: Scope, check: str, findings: list[Finding]) -> list[Finding]:
    """Less those of an exempt kind: their own `kind`, or else that of all their refs' rows."""
    if not (kinds := scope.config.exempt.get(check)) or not findings:
        return findings
    db, is_exempt = scope.db, matches("kind", kinds)
    own = {(finding.facts.get("kind"),) for finding in findings}
    refs = {(ref,) for finding in findings for ref in finding.refs}
    own_table = db.put("finding_kinds", {"kind": "varchar"}, own)
    ref_table = db.put("finding_refs", {"ref": "varchar"}, refs)
    exempt_kinds = set(db.values(sql("kinds", kinds=own_table, is_exempt=is_exempt)))
    exempt_refs = set(db.values(sql("refs", refs=ref_table, is_exempt=is_exempt)))

    def is_excused(finding: Finding) -> bool:
        if "kind" in finding.facts:
            return finding.facts["kind"] in exempt_kinds
        return bool(finding.refs) and exempt_refs.issuperset(finding.refs)

    return [finding for finding in findings if not is_excused(finding)]
