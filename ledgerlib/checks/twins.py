"""Entries that repeat another's legs moments later, more than ordinary play would."""

from datetime import timedelta

from ledgerlib.checks.scope import Scope
from ledgerlib.core.config import Config
from ledgerlib.core.model import COMPENSATION
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources.system import Probe

sql = Queries(__file__)

FALSE_SHARE = 0.1  # of the twins reported, how many may be expected to be coincidences
# Copies in a row that are judged together. A longer run is farming, which `outlier` judges.
BURST = {"shortest_burst": 3, "longest_burst": 30}


def probes(scope: Scope) -> list[Probe]:
    db = scope.db
    earliest, latest, *_ = scope.extent
    if earliest is None:
        return []
    entries = scope.examined("ref")
    window = _window(scope.config)
    key = scope.source.entry_key
    keys = {"entry": scope.entry, "dealing": scope.key("account, kind, asset")}
    recent, length = scope.recent
    rows = Raw(f"(select * from {scope.narrowed('twin')} where {recent}) as recent")
    query = sql("dealings", eligible=sql("eligible"), rows=rows, **keys)
    query = sql("history", dealings=db.table("dealings", query), window=window)
    if not (history := db.table_unless_empty("history", query)):
        return [Probe("", entries)]
    limits = {"entries": entries, "false_share": FALSE_SHARE}
    period = max(length or latest - earliest, timedelta(days=1)) // timedelta(milliseconds=1)
    chances = sql("chances", history=history, window=window, period=period, recent=recent, **BURST)
    query = sql("unlikely", history=history, chances=chances, **limits)
    if not (twins := db.table_unless_empty("twins", query)):
        return [Probe("", entries)]
    # Two releases are no twins if they come from different parcels.
    releases = f"select seq, leg, account, asset, '' as parcel from {twins} where false"
    if scope.parcels:
        columns = "seq, leg, account, asset, parcel"
        releases = f"select {columns} from {scope.parcels.paired_legs} where delta < 0"
    values = {"entry_key": key, "releases": Raw(releases), "repair": f"{COMPENSATION}:"}
    offending = sql("offending", twins=twins, recent=recent, **values, **limits)
    return [Probe(offending, entries)]


def fingerprint(config: Config) -> str:
    """SQL for a number that is nearly the same for a leg and its twin, or 0 if it can have none."""
    masks = {"high_half": 2**64 - 2**32, "thirty_bits": 2**30 - 1}
    return sql("fingerprint", eligible=sql("eligible"), window=_window(config), **masks)


def _window(config: Config) -> int:
    return max(1, round(config.checks.twin_seconds * 1000))
