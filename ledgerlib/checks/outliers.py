from ledgerlib.checks.scope import Scope
from ledgerlib.sources.system import Probe


def probes(scope: Scope) -> list[Probe]:
    return []
