"""From entries to exports and revisions, and one pass over them that folds every key."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries
from ledgerlib.fold.recovery import settle
from ledgerlib.fold.store import Store
from ledgerlib.fold.tables import as_dict, ops_of
from ledgerlib.fold.version import SIGNS, Version, later_format, version_of
from ledgerlib.sources.roblox.evidence import Evidence, Revision, Writers
from ledgerlib.sources.roblox.health import UNKNOWN_STORE
from ledgerlib.sources.roblox.history import History
from ledgerlib.sources.roblox.transactions import link_transactions
from ledgerlib.sources.roblox.transfers import link_transfers

sql = Queries(__file__, "roblox")

# For an export that does not say when it began: half of Open Cloud's least 300 reads a minute.
SECONDS_A_READ = 0.4
# A few partners are absent from any export: new keys, and players who asked to be deleted.
MOST_ABSENT = 0.1


def number_exports(db: Database) -> None:
    """Make `roblox_revisions`: the entries, each with the export that it belongs to, from 0.

    An export may be one file or many, given in any order. Taking the files from oldest to newest,
    one belongs to the export after the last that had any of its keys.
    """
    db.table("roblox_keys", sql("keys"))
    for origin, path in db.rows(sql("odd_paths")):
        raise InputError(f"{origin}: {path!r} is not the path of an Open Cloud data store entry.")
    last: dict[str, int] = {}
    numbers = []
    for batch, keys in db.stream(sql("batches")):
        numbers.append((batch, number := 1 + max(last.get(key, -1) for key in keys)))
        last.update(dict.fromkeys(keys, number))
    db.put("roblox_exports", {"batch": "bigint", "export": "bigint"}, numbers)
    db.table("roblox_revisions", sql("revisions"))
    db.drop("roblox_keys")


def revisions(db: Database, query: str) -> Iterator[Revision]:
    """The rows of a query on `roblox_revisions`, parsed."""
    for store, key, text, created, revised, origin in db.stream(query):
        try:
            value = as_dict(json.loads(text, parse_float=_number)["value"])
        except RecursionError:
            raise InputError(f"{store}/{key} ({origin}) is nested too deeply.") from None
        if problem := later_format(value, store, key):
            raise InputError(f"{store}/{key} ({origin}) {problem}.")
        yield Revision(store, key, value, created, revised, origin, len(text.encode()))


def version(db: Database, export: int | None = None) -> Version:
    """The version that the game ran at an export, by default the last. One key shows it for all."""
    return version_of(r.value for r in revisions(db, sql("signs", signs=SIGNS, export=export)))


def read(
    db: Database,
    stores: Mapping[str, Store],
    write: Writers,
    export: int,
    stuck_after: float,
    whole_history: bool,
) -> Evidence:
    """Fold every key as it stood at an export, with or without its earlier revisions."""
    scope = {"export": export, "whole_history": whole_history}
    found = revisions(db, sql("in_order", markers=True, **scope))
    markers = {(r.store, r.key): r.value for r in found}
    now, started, entries, present = db.rows(sql("extent", export=export))[0]
    read_from = (started or now - SECONDS_A_READ * entries) - 60
    evidence = Evidence(markers, write, now, started or now, read_from)
    running = version(db, export)
    stores = {name: store.at_version(running) for name, store in stores.items()}
    unknown = UNKNOWN_STORE.at_version(running)

    found = revisions(db, sql("in_order", markers=False, **scope))
    for _, group in groupby(found, lambda revision: revision.account):
        history = list(group)
        last, store = history[-1], stores.get(history[0].store, unknown)
        if "Ops" not in last.value:
            evidence.non_records[last.store] += 1
            continue
        with _blaming(f"{last.account} ({last.origin})"):
            state = History([r for r in history if "Ops" in r.value], store, evidence).read()
        if store is unknown:
            evidence.unfolded[last.store] += 1
        elif whole_history:
            stamped = any("Tx" in op for op in ops_of(last.value))
            settled = store.fold(settle(last.value, markers)) if stamped else None
            write["states"]((last.account, _text(state), settled and _text(settled)))

    named = {delivery.party("From") for delivery in evidence.deliveries}
    named = (named | {hold.party("To") for hold in evidence.holds}) - {None}
    evidence.partial = (
        len(evidence.written) < 2
        or not set(stores) <= set(present)
        or len(named - set(evidence.written)) > MOST_ABSENT * len(named)
    )
    with _blaming("A transfer, booking or marker"):
        link_transfers(evidence, stuck_after)
        link_transactions(evidence)
    return evidence


@contextmanager
def _blaming(subject: str) -> Iterator[None]:
    """Stored values can have any shape, so a wrong one is bad input wherever it is first used."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{subject} is not shaped as Ledger writes it ({cause}).") from error


def _number(text: str) -> float:
    """Luau has one kind of number, and some exporters write 5 as 5.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def _text(state: object) -> str:
    try:
        return json.dumps(state, ensure_ascii=False, default=repr, skipkeys=True)
    except ValueError:  # a table that contains itself; record-health says so
        return ""
