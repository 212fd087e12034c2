"""Verify, chart and investigate a game's economy from its journal exports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ledgerlib.core.errors import InputError

if TYPE_CHECKING:
    from ledgerlib.api import load, verify_sources
    from ledgerlib.archive.nightly import acknowledge, nightly
    from ledgerlib.checks.findings import Finding
    from ledgerlib.checks.report import Report
    from ledgerlib.fold.store import Store
    from ledgerlib.inspection import inspect
    from ledgerlib.journal import Journal
    from ledgerlib.ledger import Ledger
    from ledgerlib.simulator.game import simulate

__all__ = [
    "Finding",
    "InputError",
    "Journal",
    "Ledger",
    "Report",
    "Store",
    "acknowledge",
    "inspect",
    "load",
    "nightly",
    "simulate",
    "verify_sources",
]

# Imported on first use, because start-up is most of a small `verify`, and because the command
# must be ready for Ctrl-C before it.
_HOMES = {
    "Finding": "checks.findings",
    "Journal": "journal",
    "Report": "checks.report",
    "inspect": "inspection",
    "load": "api",
    "Ledger": "ledger",
    "Store": "fold.store",
    "acknowledge": "archive.nightly",
    "nightly": "archive.nightly",
    "simulate": "simulator.game",
    "verify_sources": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ledgerlib' has no attribute {name!r}")
    return getattr(import_module(f"ledgerlib.{_HOMES[name]}"), name)
