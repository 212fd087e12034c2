"""The sections of the `replay` notebook."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from ledgerlib.charts import replay as charts
from ledgerlib.core.errors import unknown
from ledgerlib.core.markup import Html, table
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import count, digits
from ledgerlib.fold.store import load_stores
from ledgerlib.fold.tables import State, as_dict
from ledgerlib.journal import Journal
from ledgerlib.ledger import Ledger
from ledgerlib.pages.blocks import show
from ledgerlib.pages.bundled import SAMPLE
from ledgerlib.pages.parameters import is_live, open_journal
from ledgerlib.sources.roblox.exports import revisions, version

sql = Queries(__file__)

MOST_ROWS = 200
MOST_POINTS = 2000
_PLUMBING = {"Id", "Kind", "At", "OnceAt", "Print"}
_PLUMBING |= {"TxAt", "TxTerms", "TxSticky", "TxHome", "TxGen"}


class Moment(NamedTuple):
    """One op of a key or an account, and where it left things."""

    ref: str
    kind: str
    asked: str
    verdict: str
    reason: str
    change: str
    holdings: dict[str, Amount]
    state: State


def open_log(given: dict[str, Any]) -> Journal:
    """Load what the parameters name, or else the sample game's records with its reducer."""
    if not given["source"]:
        given = given | {"reducer": given["reducer"] or str(SAMPLE / "replay" / "reducer.py")}
    return open_journal(given, "replay/entries.jsonl.gz")


def play(ops: Iterable[Sequence[Any]]) -> Html:
    """Run `(verb, user, currency, amount, ref)` ops through a new Ledger, and tabulate them."""
    ledger, rows = Ledger(), []
    for number, (verb, user, currency, amount, ref) in enumerate(ops, 1):
        verdict = getattr(ledger, verb)(user, currency, amount, ref)
        asked = f"{verb} {user} {amount} {currency}"
        rows.append((number, asked, ref, repr(verdict), ledger.balance(user, currency)))
    return table(pd.DataFrame(rows, columns=["op", "asks", "ref", "verdict", "balance"]))


def summary(journal: Journal) -> None:
    """How many ops got each verdict, and what the export leaves out."""
    if not journal.db.has("verdicts"):
        show("Nothing can be replayed: give a request log, or Roblox records and a reducer.")
        return
    totals = journal.db.rows(sql("totals"))
    spelt = ", ".join(f"{ops:,} {verdict}" for verdict, ops in totals)
    ops = count(sum(ops for _, ops in totals), "op")
    show(f"{journal.source.system}, {ops}: {spelt}.", *journal.notes)


def step_through(journal: Journal, key: str = "") -> None:
    """One key's or account's ops, each with its verdict and the state after it."""
    if not (keys := _keys(journal)):
        show("There are no ops to step through.")
        return
    chosen = _choose(journal, key, keys) if key else keys[0]
    if not is_live():
        show(*map(_state, _show_key(journal, chosen)[-1:]))
        return
    import ipywidgets

    def draw(key: str) -> None:
        if key in keys and (moments := _show_key(journal, key)):
            slider = ipywidgets.IntSlider(len(moments), min=1, max=len(moments))
            ipywidgets.interact(lambda op: show(_state(moments[op - 1])), op=slider)

    box = ipywidgets.Combobox(value=chosen, options=keys[:5000], continuous_update=False)
    ipywidgets.interact(draw, key=box)


def refusals(journal: Journal) -> None:
    """Every op that changed nothing, by reason, and the reducer's errors."""
    db = journal.db
    if not db.has("verdicts") or (reasons := db.frame(sql("reasons"))).empty:
        show("No op was refused, replayed or left pending.")
        return
    show(charts.by_reason(reasons))
    if db.has("states") and not (errors := db.frame(sql("errors"))).empty:
        show(table(errors, "Errors in the reducer, each of which refused its op"))


def losses(journal: Journal) -> None:
    """What reused refs silently lost, and where a journal departs from the log."""
    db = journal.db
    if not db.has("spent"):
        show("Only a request log shows this, and none was given.")
        return
    spent = db.frame(sql("spent"))
    show(table(spent, "Spent requests") if len(spent) else "No request was spent.")
    if not db.has("differences"):
        show("Add the journal to `source` to compare it with the log.")
    elif len(differences := db.frame(sql("differences"))):
        show(table(differences, "Where the journal departs from the log"))
    else:
        show("The journal holds exactly the requests that the rules apply.")


def unfinished(journal: Journal) -> None:
    """Stamped legs with their fate, and holds or bookings that have been open too long."""
    db = journal.db
    if db.has("transactions"):
        states = Raw("state, settled" if db.has("states") else "'{}' as state, '{}' as settled")
        joined = Raw("left join states using (key)" if db.has("states") else "")
        legs = db.frame(sql("stamped", states=states, joined=joined))
        pairs = zip(legs.pop("state").fillna("{}"), legs.pop("settled").fillna("{}"), strict=True)
        if db.has("states"):
            legs["once_settled"] = [
                _change(*map(json.loads, pair)) or "no change" for pair in pairs
            ]
        show(table(legs, "Stamped legs") if len(legs) else "No leg is stamped.")
    stuck = [finding.message for finding in journal.verify(only="stuck").findings]
    overdue = pd.DataFrame({"open_too_long": stuck})
    show(overdue if stuck else "Nothing has been open too long.")


def _keys(journal: Journal) -> list[str]:
    if not journal.db.has("verdicts"):
        return []
    query = "record_keys" if journal.db.has("states") else "request_keys"
    rows = journal.db.rows(sql(query, also_world=Raw(journal.source.also_world)))
    return [key for (key,) in rows]


def _choose(journal: Journal, given: str, keys: list[str]) -> str:
    """The key itself, the only one that ends so, or the account of the player of that name."""
    names = dict(journal.db.rows("select account, name from names"))
    fits = [key for key in keys if key.endswith(f"/{given}") or names.get(key) == given]
    if given not in keys and len(fits) != 1:
        raise unknown("single key called", given, fits or keys)
    return given if given in keys else fits[0]


def _show_key(journal: Journal, key: str) -> list[Moment]:
    moments = list((_record if journal.db.has("states") else _requests)(journal, key))
    if not moments:
        show(f"The latest record of {key} has no ops: all were compacted or erased.")
        return moments
    steps = pd.DataFrame(moments).drop(columns=["holdings", "state"])
    steps.insert(0, "op", range(1, len(steps) + 1))
    levels = Counter(asset for asset, _ in {pair for m in moments for pair in m.holdings.items()})
    if levels:
        asset = max(sorted(levels), key=levels.__getitem__)
        balances = pd.Series([moment.holdings.get(asset, 0) for moment in moments], dtype=object)
        drawn = steps.assign(balance=balances).head(MOST_POINTS)
        span = f"its first {MOST_POINTS:,} ops" if len(steps) > MOST_POINTS else "each op"
        name = journal.db.value(sql("name", key=key)) or key
        show(charts.by_op(drawn, f"{name}: {asset} after {span}", asset))
    show(table(steps.loc[:, (steps != "").any()], limit=MOST_ROWS))
    return moments


def _record(journal: Journal, key: str) -> Iterator[Moment]:
    (revision,) = revisions(journal.db, sql("record", key=key))
    store = load_stores(journal.source.reducer)[revision.store].at_version(version(journal.db))
    before = store.start(revision.value)
    for op, verdict, state, error in store.steps(revision.value):
        asked = ", ".join(f"{n} {_short(op[n])}" for n in sorted(op) if n not in _PLUMBING)
        outcome = verdict.verdict, error or verdict.reason, _change(before, state)
        yield Moment(op["Id"], op["Kind"], asked, *outcome, store.holdings(state), state)
        before = state


def _requests(journal: Journal, key: str) -> Iterator[Moment]:
    db = journal.db
    state = dict(db.rows(sql("before_requests", key=key))) if db.has("before_requests") else {}
    for (_, ref, kind, verdict, reason), legs in groupby(
        db.rows(sql("requests", key=key)), lambda row: row[:5]
    ):
        before, state, asked = state, dict(state), []
        for *_, asset, delta, held in legs:
            asked += [f"{delta:+,} {asset}"] if delta else []
            asked += [f"{'hold' if held > 0 else 'free'} {abs(held):,} {asset}"] if held else []
            if verdict == "applied":
                state[asset] = state.get(asset, 0) + delta
        outcome = verdict, reason, _change(dict.fromkeys(state, 0) | before, state)
        yield Moment(ref.removeprefix(f"{key}/"), kind, ", ".join(asked), *outcome, state, state)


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
    if isinstance(value, Amount) and not isinstance(value, bool):
        return digits(value, ",")
    text = "none" if value is None else str(value) or '""'
    return text if len(text) <= 60 else f"{text[:59]}…"


def _state(moment: Moment) -> Html:
    fields = [(name, _short(value)) for name, value in _flat(moment.state).items()]
    frame = pd.DataFrame(fields, columns=["field", "value"])
    return table(frame, f"The state after {moment.ref} ({moment.verdict})", limit=40)
