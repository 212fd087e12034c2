from ledgerlib.checks.scope import Scope
from ledgerlib.sources.system import Probe


def overdrawn(scope: Scope) -> list[Probe]:
    return []


def stuck(scope: Scope) -> list[Probe]:
    return []
