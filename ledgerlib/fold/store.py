"""A Roblox Ledger store: fold a record through the game's reducer, and compact it."""

import json
import runpy
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from ledgerlib.core.errors import InputError
from ledgerlib.core.model import Amount
from ledgerlib.fold.builtin import BUILT_IN, Rules, with_tallies
from ledgerlib.fold.tables import (
    BOOKKEEPING,
    HELD,
    RECEIVED,
    TALLY,
    Op,
    Record,
    State,
    as_amount,
    as_dict,
    as_stored,
    clone,
    fill,
    is_number,
    ops_of,
    unstorable,
)
from ledgerlib.fold.verdict import APPLIED, PENDING, Verdict, refused
from ledgerlib.fold.version import Version, later_format, version_of

SEEN_LIMIT = 2048
BY_REDUCER, ERROR, ONCE = refused("reducer"), refused("error"), refused("once")


class Step(NamedTuple):
    """One op of a log, its verdict, the state after it, and the reducer's error if it raised."""

    op: Op
    verdict: Verdict
    state: State
    error: str | None = None

    @property
    def blocks_compaction(self) -> bool:
        """Compaction passes over refused built-in ops and repeated names, but no other refusal."""
        if self.verdict or self.verdict is ONCE:
            return False
        return self.op["Kind"] not in BUILT_IN or self.verdict in (BY_REDUCER, ERROR)


@dataclass(frozen=True)
class Store:
    """One store of the game, described as it was to `Ledger.New`.

    `reduce(state, op)` returns the next state, or None to refuse; it gets its own copies and may
    change them. `balance` names the field that transfers move. `assets` maps a field's path to an
    asset's name, where each `*` stands for any key; it defaults to the balance. `labels` are the
    op fields that say why money moved. `migrations` each take a state and return the next version.
    """

    default: State
    reduce: Callable[[State, Op], State | None]
    balance: str | None = None
    assets: Mapping[str, str] = field(default_factory=dict)
    labels: Sequence[str] = ()
    migrations: Sequence[Callable[[State], State]] = ()
    _version: Version | None = None  # without one, each record is folded by its own signs

    def __post_init__(self) -> None:
        if not isinstance(self.default, dict) or not callable(self.reduce):
            raise InputError("A Store needs a dict as its default and a function as its reduce.")
        if problem := unstorable(self.default, "Default"):
            raise InputError(f"A datastore cannot hold this Default: {problem}.")
        if reserved := [name for name in self.default if str(name).startswith("_")]:
            raise InputError(f"The Default declares {reserved[0]!r}, but _ starts Ledger's fields.")
        if self.balance and not is_number(self.default.get(self.balance)):
            raise InputError(f"The balance {self.balance!r} is not a number in the Default.")
        for path, name in self.assets.items():
            if path.split(".").count("*") < name.count("*"):
                raise InputError(f"The asset {name!r} has a * that its path {path!r} lacks.")
        if isinstance(self.labels, str):
            object.__setattr__(self, "labels", (self.labels,))

    def at_version(self, version: Version) -> Self:
        """The same store, folding every record by this version's rules."""
        return replace(self, _version=version)

    @cached_property
    def rules(self) -> Rules:
        """The kinds of op that Ledger folds itself."""
        return Rules(self._version or Version.V4_0, self.balance)

    def start(self, record: Record) -> State:
        """The state before the first op: the snapshot, migrated and filled from the Default."""
        if problem := later_format(record):
            raise InputError(f"This record {problem}.")
        if record.get("Floor", 0) > len(self.migrations):
            raise InputError(
                f"This record needs {record['Floor']} migrations, but its Store has "
                f"{len(self.migrations)}. List the game's in Store(migrations=...)."
            )
        if record.get("Snapshot") is None:
            return fill({}, self.default)
        return self._upgrade(as_dict(record["Snapshot"]), record.get("Version", 0))

    def step(self, state: State, op: Op) -> Step:
        """Decide one op. The given state is never altered."""
        if "Tx" in op:
            return Step(op, PENDING, state)
        kind, rules = op["Kind"], self.rules
        if "Once" in op and kind != "__Reset" and rules.knows(state, "o", str(op["Once"])):
            return Step(op, ONCE, state)
        if kind in rules.kinds or kind == "__Reset":
            try:
                after = self._reset(state, op) if kind == "__Reset" else rules.apply(state, op)
            except (KeyError, TypeError):  # a field is missing or of the wrong type
                after = "invalid"
        else:
            try:
                reduced = self.reduce(clone(state), clone(op))
            except Exception as error:  # the game's code: any error is a refusal, as it is live
                return Step(op, ERROR, state, describe(error))
            if reduced is None or reduced is False:  # type: ignore[comparison-overlap]
                return Step(op, BY_REDUCER, state)
            if not isinstance(reduced, dict):
                return Step(op, ERROR, state, f"returned a {type(reduced).__name__}, not a state")
            after = _keep(dict(reduced), state, rules.bookkeeping)
        if "TxSticky" in op and not isinstance(after, str):
            after = rules.remember(after, f"x:{op['TxSticky']}", op.get("TxAt"), op.get("TxTerms"))
        elif "Once" in op and not isinstance(after, str):
            after = rules.remember(after, f"o:{op['Once']}", op.get("OnceAt"))
        if isinstance(after, str):
            return Step(op, refused(after), state)
        return Step(op, APPLIED, after)

    def steps(self, record: Record) -> Iterator[Step]:
        """Fold a record, one op at a time."""
        store = self if self._version else self.at_version(version_of([record]))
        state = store.start(record)
        for op in ops_of(record):
            step = store.step(state, op)
            state = step.state
            yield step

    def fold(self, record: Record) -> State:
        """The state that a server reads from this record."""
        last = deque(self.steps(record), maxlen=1)
        return last[0].state if last else self.start(record)

    def compact(self, record: Record) -> Record:
        """Absorb leading ops into the snapshot, as far as that leaves the fold unchanged."""
        ops = list(ops_of(record))
        if any("Tx" in op for op in ops):
            return record
        absorbed, snapshot = 0, None
        for count, step in enumerate(self.steps(record), 1):
            if step.blocks_compaction:
                break
            # A field that the reducer removed would come back from the Default on the next read.
            if fill(step.state, self.default) == step.state:
                absorbed, snapshot = count, step.state
        if snapshot is None or unstorable(snapshot):
            return record
        compacted = record | {
            "Snapshot": snapshot,
            "Ops": ops[absorbed:],
            "Seen": [*record.get("Seen", ()), *(op["Id"] for op in ops[:absorbed])][-SEEN_LIMIT:],
            "Bytes": len(json.dumps(as_stored(snapshot), separators=(",", ":"), default=bytes.hex)),
            "Version": max(record.get("Version", 0), len(self.migrations)),
            "Floor": record.get("Floor", 0),
        }
        # The absorbed ops may have been the only sign of the version that the rest needs.
        return compacted if self.fold(compacted) == self.fold(record) else record

    def holdings(self, state: State, since: State | None = None) -> dict[str, Amount]:
        """How much of each declared asset the state has, or how much more than `since` had."""
        found: dict[str, Amount] = {}
        before = since or {}
        if TALLY in state or TALLY in before:
            before, state = with_tallies(before), with_tallies(state)
        for path, asset in self._paths:
            if path[0] == "*" or state.get(path[0]) != before.get(path[0]):
                _changes(before, state, path, asset, found)
        return found

    def label(self, op: Op) -> str | None:
        """Why an op moved money, by the first of `labels` that it has."""
        for name in self.labels:
            if name in op:
                return str(op[name])
        return None

    @cached_property
    def _paths(self) -> list[tuple[list[str], list[str]]]:
        assets = self.assets or ({self.balance: self.balance} if self.balance else {})
        return [(path.split("."), asset.split("*")) for path, asset in assets.items()]

    def _upgrade(self, snapshot: State, version: int) -> State:
        state: State = clone(snapshot)
        for number, migrate in enumerate(self.migrations[version:], version + 1):
            try:
                state = dict(migrate(state))
            except Exception as error:
                raise InputError(f"Migration {number} failed: {describe(error)}") from None
        return fill(_keep(state, snapshot, self.rules.bookkeeping), self.default)

    def _reset(self, state: State, op: Op) -> State | str:
        if not isinstance(op["State"], dict | list):
            return "invalid"
        if op.get("Floor", 0) > len(self.migrations):
            return "too_new"
        fresh = _keep(dict(as_dict(op["State"])), {}, BOOKKEEPING)
        fresh = self._upgrade(fresh, op.get("Version", len(self.migrations)))
        return _keep(fresh, state, (RECEIVED, HELD))


def load_stores(reducer: str | PathLike[str] | Mapping[str, Store]) -> Mapping[str, Store]:
    """The stores of a game by name: a mapping as given, or `STORES` from a Python file."""
    stores: object = reducer
    if isinstance(reducer, str | PathLike):
        path = Path(reducer)
        if path.suffix != ".py" or not path.is_file():
            raise InputError(f"The reducer must be a Python file that exists; {path} is not.")
        sys.path.insert(0, folder := str(path.resolve().parent))  # for the modules beside it
        try:
            stores = runpy.run_path(str(path)).get("STORES")
        except (Exception, SystemExit) as error:
            raise InputError(f"The reducer {path} could not be run: {describe(error)}") from None
        finally:
            sys.path.remove(folder)
    if isinstance(stores, Mapping) and stores and all(type(s) is Store for s in stores.values()):
        return stores
    raise InputError('The reducer must define STORES = {"PlayerData": Store(...), ...}.')


def describe(error: BaseException) -> str:
    """An error in the game's code, with the line that raised it."""
    if isinstance(error, InputError | SyntaxError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def _keep(state: State, original: State, books: Sequence[str]) -> State:
    """Put the original's bookkeeping into `state`, over whatever the game's code did to it."""
    for book in books:
        if original.get(book):
            state[book] = original[book]
        elif book in state:
            del state[book]
    return state


def _changes(
    before: Any, after: Any, path: list[str], asset: list[str], found: dict[str, Amount]
) -> None:
    """Walk two states along a path, naming the asset from the keys that each `*` matched."""
    if not path:
        if change := as_amount(after) - as_amount(before):
            found[asset[0]] = found.get(asset[0], 0) + change
        return
    before, after = as_dict(before), as_dict(after)
    wild = path[0] == "*"
    for key in after | before if wild else path[:1]:
        old, new = before.get(key), after.get(key)
        if old != new and not (wild and key in BOOKKEEPING):
            named = [f"{asset[0]}{key}{asset[1]}", *asset[2:]] if wild and asset[1:] else asset
            _changes(old, new, path[1:], named, found)
