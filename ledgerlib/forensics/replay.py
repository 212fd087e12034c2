"""`journal.forensics.replay`: what the ledger decided for each op, and why."""

import json
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from ledgerlib.core.errors import unknown
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import cell
from ledgerlib.fold.store import load_stores
from ledgerlib.fold.tables import State, as_dict
from ledgerlib.forensics.frames import frame
from ledgerlib.sources.roblox.exports import revisions, version
from ledgerlib.sources.source import Source

sql = Queries(__file__)

# The fields of a Roblox op that the ledger fills in, and that say nothing of what was asked.
_BOOKKEEPING = {"Id", "Kind", "At", "OnceAt", "Print"}
_BOOKKEEPING |= {"TxAt", "TxTerms", "TxSticky", "TxHome", "TxGen"}


class _Step(NamedTuple):
    """One op of a key or an account, and where it left things."""

    ref: str
    kind: str
    asked: str
    verdict: str
    reason: str
    change: str
    holdings: dict[str, Amount]
    state: State


class Replay:
    """For a request log, or Roblox records with a reducer. A key is a record's, or an account.

    Where the export cannot answer a question, the answer is None.
    """

    def __init__(self, source: Source) -> None:
        self._source, self._db, self.system = source, source.db, source.system
        self._extras = source.extras
        self._of_records = "states" in source.extras

    def outcomes(self) -> pd.DataFrame:
        """`verdict, reason, kind, ops`: how many ops ended each way."""
        if "verdicts" not in self._extras:
            return frame([], "verdict reason kind ops")
        return self._db.frame(sql("outcomes"))

    def keys(self) -> list[str]:
        """The keys that have ops, with the most instructive first."""
        if "verdicts" not in self._extras:
            return []
        query = "record_keys" if self._of_records else "request_keys"
        rows = self._db.rows(sql(query, also_world=Raw(self._source.also_world)))
        return [key for (key,) in rows]

    def steps(self, key: str | None = None) -> pd.DataFrame:
        """`op, ref, kind, asked, verdict, reason, change, balance`, by default of the first key.

        The balance is of the asset that changes most often.
        """
        key = self._key(key)
        steps = self._steps(key)
        levels = Counter(asset for asset, _ in {pair for s in steps for pair in s.holdings.items()})
        asset = max(sorted(levels), key=levels.__getitem__, default="")
        rows = [
            (op, *step[:-2], step.holdings.get(asset, 0) if asset else None)
            for op, step in enumerate(steps, 1)
        ]
        table = frame(rows, "op ref kind asked verdict reason change balance")
        table.attrs = {"asset": asset, "name": self._db.value(sql("name", key=key)) or key}
        return table

    def state(self, key: str | None = None, op: int | None = None) -> pd.DataFrame:
        """`field, value`: a key's state after its op of this number, or else after its last."""
        steps = self._steps(self._key(key))[:op]
        fields = _flat(steps[-1].state) if steps else {}
        return frame([(name, _short(value)) for name, value in fields.items()], "field value")

    def errors(self) -> pd.DataFrame | None:
        """`kind, error, ops, first_key`: errors in the reducer, each of which refused its op."""
        return self._db.frame(sql("errors")) if self._of_records else None

    def spent(self) -> pd.DataFrame | None:
        """`request, account, ref, asset, lost, not_held`: what a log's reused refs lost."""
        return self._db.frame(sql("spent")) if "spent" in self._extras else None

    def differences(self) -> pd.DataFrame | None:
        """Where a journal departs from the request log that was loaded with it."""
        return self._db.frame(sql("differences")) if "differences" in self._extras else None

    def stamped(self) -> pd.DataFrame | None:
        """The stamped legs of Roblox transactions, with their fate and what settling changes."""
        if "transactions" not in self._extras:
            return None
        legs = self._db.frame(sql("stamped"))
        if self._of_records:
            changes = {
                key: _change(json.loads(state or "{}"), json.loads(settled or "{}"))
                for key, state, settled in self._db.rows(sql("settling"))
            }
            legs["once_settled"] = [changes.get(key) or "no change" for key in legs["key"]]
        return legs

    def _key(self, given: str | None) -> str:
        """The key itself, the only one that ends so, or the account of the player of that name."""
        keys = self.keys()
        if not given or not keys:
            return next(iter(keys), "")
        names = dict(self._db.rows("select account, name from names"))
        fits = [key for key in keys if key.endswith(f"/{given}") or names.get(key) == given]
        if given not in keys and len(fits) != 1:
            raise unknown("single key called", given, fits or keys)
        return given if given in keys else fits[0]

    def _steps(self, key: str) -> list[_Step]:
        return list(self._record(key) if self._of_records else self._requests(key)) if key else []

    def _record(self, key: str) -> Iterator[_Step]:
        (revision,) = revisions(self._db, sql("record", key=key))
        store = load_stores(self._source.reducer)[revision.store].at_version(version(self._db))
        before = store.start(revision.value)
        for op, verdict, state, error in store.steps(revision.value):
            asked = ", ".join(f"{n} {_short(op[n])}" for n in sorted(op) if n not in _BOOKKEEPING)
            outcome = verdict.verdict, error or verdict.reason, _change(before, state)
            yield _Step(op["Id"], op["Kind"], asked, *outcome, store.holdings(state), state)
            before = state

    def _requests(self, key: str) -> Iterator[_Step]:
        db = self._db
        has_earlier = "before_requests" in self._extras
        state = dict(db.rows(sql("before_requests", key=key))) if has_earlier else {}
        requests = groupby(db.rows(sql("requests", key=key)), lambda row: row[:5])
        for (_, ref, kind, verdict, reason), legs in requests:
            before, state, asked = state, dict(state), []
            for *_, asset, delta, held in legs:
                if delta:
                    asked.append(f"{delta:+,} {asset}")
                if held:
                    asked.append(f"{'hold' if held > 0 else 'free'} {abs(held):,} {asset}")
                if verdict == "applied":
                    state[asset] = state.get(asset, 0) + delta
            outcome = verdict, reason, _change(dict.fromkeys(state, 0) | before, state)
            yield _Step(ref.removeprefix(f"{key}/"), kind, ", ".join(asked), *outcome, state, state)


def _flat(state: State, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in state.items():
        nested = isinstance(value, dict) and prefix.count(".") < 2 and not prefix.startswith("_")
        flat |= _flat(as_dict(value), f"{prefix}{name}.") if nested else {f"{prefix}{name}": value}
    return flat


def _change(before: State, after: State) -> str:
    old, new = _flat(before), _flat(after)
    return "; ".join(
        f"{name} {_short(old.get(name))} → {_short(new.get(name))}"
        for name in old | new
        if old.get(name) != new.get(name) and not name.startswith("_Received.")
    )


def _short(value: object) -> str:
    """A value of a game's own state. A float there is no ratio, so it keeps its digits."""
    text = cell(value) if type(value) in (int, Decimal) else "none" if value is None else str(value)
    text = text or '""'
    return text if len(text) <= 60 else f"{text[:59]}…"
