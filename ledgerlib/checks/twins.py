"""Entries that repeat another's legs moments later, more than ordinary play would."""

from datetime import timedelta

from ledgerlib.checks import parcels
from ledgerlib.checks.scope import Scope
from ledgerlib.sources.system import Probe
from ledgerlib.sql import Queries, Raw

sql = Queries(__file__)

FALSE_SHARE = 0.1  # of the twins reported, how many may be expected to be coincidences


def probes(scope: Scope) -> list[Probe]:
    db = scope.db
    earliest, latest, *_ = scope.extent
    if earliest is None:
        return []
    entries = scope.examined("ref")
    window = _window(scope)
    key = Raw(scope.source.entry_key)
    keys = {"entry": scope.key(key), "dealing": scope.key("account, kind, asset")}
    rows = scope.narrowed("twin")
    db.table("twin_dealings", sql("dealings", eligible=sql("eligible"), rows=rows, **keys))
    db.table("twin_history", sql("history", window=window))
    if not db.rows("select 1 from twin_history limit 1"):
        return [Probe("", entries)]
    limits = {"entries": entries, "false_share": FALSE_SHARE}
    period = max(latest - earliest, timedelta(days=1)) // timedelta(milliseconds=1)
    chances = sql("chances", window=window, period=period)
    db.table("twin_legs", sql("unlikely", chances=chances, **limits))
    if not db.rows("select 1 from twin_legs limit 1"):
        return [Probe("", entries)]
    return [Probe(sql("offending", entry_key=key, releases=_releases(scope), **limits), entries)]


def _releases(scope: Scope) -> Raw:
    """Two releases are no twins if they come from different parcels."""
    if not scope.has_escrow:
        return Raw("select seq, leg, account, asset, '' as parcel from twin_legs where false")
    parcels.match(scope.source)
    return Raw("select seq, leg, account, asset, parcel from parcel_legs where delta < 0")


def fingerprint(scope: Scope) -> str:
    """SQL for a number that is nearly the same for a leg and its twin, or 0 if it can have none."""
    return sql("fingerprint", eligible=sql("eligible"), window=_window(scope))


def _window(scope: Scope) -> int:
    return max(1, round(scope.config.checks.twin_seconds * 1000))
