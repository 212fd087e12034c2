"""`journal.forensics.replay`: what the ledger decided for each op, and why."""

import json
from collections import Counter
from decimal import Decimal
from typing import Any

import pandas as pd

from ledgerlib.core.errors import unknown
from ledgerlib.core.frames import frame
from ledgerlib.core.sql import Queries
from ledgerlib.core.text import cell
from ledgerlib.fold.tables import State, as_dict
from ledgerlib.sources.source import Source
from ledgerlib.sources.system import Step

sql = Queries(__file__)


class Replay:
    """For a request log, or Roblox records with a reducer. A key is a record's, or an account.

    Where the export cannot answer a question, the answer is None.
    """

    def __init__(self, source: Source) -> None:
        self._source, self._db, self.system = source, source.db, source.system
        self._extras = source.extras
        self._has_states = "states" in source.extras

    def outcomes(self) -> pd.DataFrame:
        """`verdict, reason, kind, ops`: how many ops ended each way."""
        if "verdicts" not in self._extras:
            return frame([], "verdict reason kind ops")
        return self._db.frame(sql("outcomes"))

    def keys(self) -> list[str]:
        """The keys that have ops, with the most instructive first."""
        log = self._source.op_log
        return self._db.values(log.keys) if log else []

    def steps(self, key: str | None = None) -> pd.DataFrame:
        """`op, ref, kind, asked, verdict, reason, change, balance, held`, for a key or the first.

        The last two are of the asset that changes most often.
        """
        key = self._key(key)
        steps = self._steps(key)
        levels = Counter(asset for asset, _ in {pair for s in steps for pair in s.holdings.items()})
        asset = max(sorted(levels), key=levels.__getitem__, default="")
        rows = []
        for op, step in enumerate(steps, 1):
            asked = ", ".join(f"{name} {_short(value)}" for name, value in step.asked)
            outcome = step.verdict, step.reason, _change(step.before, step.state)
            balance = step.holdings.get(asset, 0) if asset else None
            rows.append(
                (op, step.ref, step.kind, asked, *outcome, balance, step.held.get(asset, 0))
            )
        table = frame(rows, "op ref kind asked verdict reason change balance held")
        table.attrs = {"asset": asset, "name": self._source.name_of(key)}
        return table

    def state(self, key: str | None = None, op: int | None = None) -> pd.DataFrame:
        """`field, value`: a key's state after its op of this number, or else after its last."""
        steps = self._steps(self._key(key))[:op]
        fields = _flat(steps[-1].state) if steps else {}
        return frame([(name, _short(value)) for name, value in fields.items()], "field value")

    def errors(self) -> pd.DataFrame | None:
        """`kind, error, ops, first_key`: errors in the reducer, each of which refused its op."""
        return self._db.frame(sql("errors")) if self._has_states else None

    def spent(self) -> pd.DataFrame | None:
        """`request, account, ref, asset, lost, not_held, refused_anyway`: what reused refs lost."""
        return self._db.frame(sql("spent")) if "spent" in self._extras else None

    def differences(self) -> pd.DataFrame | None:
        """Where a journal departs from the request log that was loaded with it."""
        return self._db.frame(sql("differences")) if "differences" in self._extras else None

    def stamped(self) -> pd.DataFrame | None:
        """The stamped legs of Roblox transactions, with their fate and what settling changes."""
        if "transactions" not in self._extras:
            return None
        legs = self._db.frame(sql("stamped"))
        if self._has_states:
            changes = {
                key: _change(json.loads(state or "{}"), json.loads(settled or "{}"))
                for key, state, settled in self._db.rows(sql("settling"))
            }
            legs["once_settled"] = [changes.get(key) or "no change" for key in legs["key"]]
        return legs

    def _key(self, given: str | None) -> str:
        """The key itself, the only one with such a part, or the account of a player so named."""
        keys = self.keys()
        if not (given := (given or "").strip()):
            return next(iter(keys), "")
        names = dict(self._db.rows("select account, name from names"))
        fits = [key for key in keys if f"/{given}/" in f"/{key}/" or names.get(key) == given]
        if given not in keys and len(fits) != 1:
            raise unknown("single key called", given, fits or keys)
        return given if given in keys else fits[0]

    def _steps(self, key: str) -> list[Step]:
        return list(log.steps(key)) if key and (log := self._source.op_log) else []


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
