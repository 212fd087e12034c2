"""Assets with more in existence than the config allows, in the journal or the stated balances."""

from ledgerlib.checks.scope import Scope
from ledgerlib.core.sql import Queries, Raw, literal, matches
from ledgerlib.sources.system import Probe

sql = Queries(__file__)


def probes(scope: Scope) -> list[Probe]:
    caps = scope.config.caps
    if not caps:
        return []
    # The most specific pattern decides, so that one item can be an exception to its family.
    patterns = sorted(caps, key=lambda pattern: ("*" in pattern, -len(pattern), pattern))
    cases = " ".join(f"when {matches('asset', [p])} then {literal(caps[p])}" for p in patterns)
    values = {"capped": matches("asset", patterns), "cap": Raw(f"(case {cases} end)")}
    return [Probe(sql("offending", tolerance=scope.tolerance, **values), sql("examined", **values))]
