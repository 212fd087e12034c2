"""Request logs: decide each request by its system's rules, and compare that with the journal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ledgerlib.core import progress
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import count
from ledgerlib.reading.schema import Column, Table, optional
from ledgerlib.reading.spellings import put_exactly
from ledgerlib.sources import pithy, vixen
from ledgerlib.sources.system import Built, Export, OpLog, Probe, Step, System, with_probes

if TYPE_CHECKING:
    from ledgerlib.fold.verbs import Verbs

sql = Queries(__file__)

_TEXT = Column(blank=True)
_VERBS = ("credit", "debit", "transfer", "hold", "capture", "release", "reverse")
_ERRORS = ("missing-link", "stale-epoch", "rewritten-history")
_EXCUSES = ("export-skew", "missing-partner")
# One row for each leg that a request asked for, and at least one for each request.
_DECIDED = {"n": "bigint", "leg": "bigint"}
_DECIDED |= dict.fromkeys(["verdict", "reason", "account", "asset"], "varchar")
_DECIDED |= dict.fromkeys(["delta", "held"], "amount")
_DECIDED["refusal"] = "varchar"  # for a spent request, why a fresh ref would have been refused
Row = tuple[Any, ...]

PITHY = Table(
    "pithy_requests",
    {
        "n": optional("integer"),
        **dict.fromkeys(["op", "ref"], Column()),
        **dict.fromkeys(["user", "currency", "amount"], _TEXT),
        **dict.fromkeys(["to", "memo"], optional()),
        "at": optional("millis"),
    },
    counter="n",
)
VIXEN = Table(
    "vixen_requests",
    {
        "n": optional("integer"),
        **dict.fromkeys(["op_account", "op_character", "op_kind", "op_id", "movements"], _TEXT),
        "epoch": optional("integer"),
        "at": optional("time"),
        "detail": optional(),
    },
    counter="n",
)


def build(export: Export) -> Built:
    from ledgerlib.fold.verbs import Verbs

    db = export.db
    if export.has(PITHY) and export.has(VIXEN):
        raise InputError("These are request logs of Pithy and of Vixen. Load one at a time.")
    log, system = (PITHY, pithy.SYSTEM) if export.has(PITHY) else (VIXEN, vixen.SYSTEM)
    if any(map(export.has, (vixen.SYSTEM if log is PITHY else pithy.SYSTEM).tables)):
        raise InputError(f"A {system.name} request log can be compared only with its own journal.")
    name = system.name.lower()
    journal = system.build(export) if export.has(system.tables[0]) else None

    progress.step("Replaying the requests")
    db.table("requests", sql("in_order", log=Raw(log.name), named=sql(f"{name}_named")))
    requests = sql(f"{name}_requests")
    if journal:
        db.table("before_requests", sql("before_requests", legs=Raw(f"({journal.legs})")))
        requests = Raw(f"{sql(f'{name}_before')} union all {requests}")
    rows = db.stream(f"{requests} order by 1")
    if log is PITHY:
        decided = _decide_verbs(Verbs(), rows)
    else:
        decided = _decide_intents(Verbs(is_world=vixen.is_world, history=False), rows)
    put_exactly(db, "decided", _DECIDED, (row for row in decided if row[0] > 0))
    db.view("verdicts", sql("verdicts"))
    db.view("asked", sql(f"{name}_asked"))

    built = _compared(db, journal) if journal else _as_journal(export, system)
    db.view("spent", sql("spent", also_world=Raw(built.also_world)))
    notes = list(built.notes)
    if spent := db.value("select count(*) from decided where reason = 'spent' and leg = 0"):
        notes.append(
            f"{count(spent, 'request')} reused a ref for another movement, and silently did "
            "nothing. The table `spent` and the warnings of repeated-ref say what was lost."
        )
    probes = with_probes(built, {"repeated-ref": [Probe(sql("spent_findings"), 0)]})
    keys = sql("request_keys", also_world=Raw(built.also_world))
    op_log = OpLog(keys, partial(_steps, db, journal is not None))
    extras = [*built.extras, "verdicts", "spent"]
    return replace(built, probes=probes, notes=notes, extras=extras, op_log=op_log)


def _steps(db: Database, after_journal: bool, account: str) -> Iterator[Step]:
    earlier = db.rows(sql("balances_before", key=account)) if after_journal else []
    balances = {asset: balance for asset, balance, _ in earlier}
    holds = {asset: held for asset, _, held in earlier if held}

    def state() -> dict[str, Amount]:
        return balances | {f"{asset} held": held for asset, held in holds.items()}

    requests = groupby(db.rows(sql("steps", key=account)), lambda row: row[:5])
    for (_, ref, kind, verdict, reason), legs in requests:
        before, asked = state(), []
        for *_, asset, delta, held in legs:
            if delta:
                asked.append((f"{delta:+,}", asset))
            if held:
                asked.append((f"{'hold' if held > 0 else 'free'} {abs(held):,}", asset))
            if verdict == "applied":
                balances = balances | {asset: balances.get(asset, 0) + delta}
                holds = holds | ({asset: holds.get(asset, 0) + held} if held else {})
        before, short = dict.fromkeys(state(), 0) | before, ref.removeprefix(f"{account}/")
        yield Step(short, kind, asked, verdict, reason, before, state(), balances, holds)


def _compared(db: Database, journal: Built) -> Built:
    """The journal, with the ways in which it differs from what the rules decide."""
    legs = Raw(f"({journal.legs})")
    traits = {"purges": journal.system == pithy.SYSTEM.name, "also_world": Raw(journal.also_world)}
    rows = sql(f"{journal.system.lower()}_written", legs=legs)
    db.table("differences", sql("differences", rows=rows, legs=legs, **traits))
    counts = dict.fromkeys(_ERRORS, "select count(*) from requests") | dict.fromkeys(_EXCUSES, 0)
    probes = {check: [Probe(sql("different", check=check), n)] for check, n in counts.items()}
    notes = []
    if earlier := db.value("select count(distinct entry) from before_requests"):
        notes.append(f"The log is replayed after {count(earlier, 'earlier entry')}.")
    extras = ["differences", "before_requests"]
    return replace(journal, probes=with_probes(journal, probes), notes=notes, extras=extras)


def _as_journal(export: Export, system: System) -> Built:
    """The rows that the store would have written, read as its journal is."""
    table = system.tables[0]
    rows = export.db.table(table.name, sql(f"{system.name.lower()}_journal"))
    tables = {**export.tables, table.name: table}
    built = system.build(replace(export, tables=tables, sent={table.name: rows}))
    return replace(
        built,
        system=f"{system.name} requests",
        legs=sql("vixen_legs", legs=Raw(built.legs)) if system is vixen.SYSTEM else built.legs,
        order="the requests' order",
        from_zero=True,
        stable_under=None,
        skipped={"broken-chain": "a request log states no running balance"},
    )


def _decide_verbs(ledger: Verbs, rows: Iterable[Row]) -> Iterator[Row]:
    for n, origin, op, user, to, currency, text, ref in rows:
        if op not in _VERBS:
            raise InputError(f"{origin}: {unknown('op', op, _VERBS)}")
        amount = _number(text)
        if isinstance(amount, Decimal) and amount.adjusted() >= 38:
            raise InputError(f"{origin}: the amount has more than 38 digits.")
        if op in ("release", "reverse"):
            verdict = getattr(ledger, op)(ref)
        elif op == "capture":
            verdict = ledger.capture(ref, None if text is None else amount)
        elif None in (user, currency) or (op == "transfer" and to is None):
            raise InputError(f"{origin}: this {op} does not say whose money, or which currency.")
        elif op == "transfer":
            verdict = ledger.transfer(user, to, currency, amount, ref)
        else:
            verdict = getattr(ledger, op)(user, currency, amount, ref)

        delta: Amount = 0
        held: Amount = 0
        if ledger.entries:  # only the ledger knows whose hold or entry a ref names
            _, legs, _, _, aside, *_ = ledger.entries.pop()
            (user, currency, delta), held = legs[0], aside[0][2] if aside else 0
        elif op in _VERBS[:4] and verdict.reason != "invalid_amount":
            amount = int(amount)
            delta, held = {"credit": (amount, 0), "hold": (0, amount)}.get(op, (-amount, 0))
        refusal = None
        if verdict.reason == "spent":
            other = to if op == "transfer" else f"world/{op}"
            asked = [(user, currency, delta), (other, currency, -delta)]
            refusal = (
                None if ledger.trial(asked, [(user, currency, held)]) else "insufficient_funds"
            )
        yield n, 0, verdict.verdict, verdict.reason, user, currency, delta, held, refusal
        if op == "transfer":
            yield n, 1, verdict.verdict, verdict.reason, to, currency, -delta, 0, refusal


def _decide_intents(ledger: Verbs, rows: Iterable[Row]) -> Iterator[Row]:
    for n, origin, player, kind, operation, movements, epoch in rows:
        try:
            listed = json.loads(movements or "[]", parse_float=Decimal)
            legs: list[Any] = [
                (str(m["account"] or ""), str(m["asset"] or ""), m["delta"]) for m in listed
            ]
            verdict = ledger.intent(player, kind, operation, legs, epoch or 0)
        except (InputError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{origin}: movements must be a list of objects with account, asset and a number "
                "as delta."
            ) from None
        if verdict.reason == "unbalanced":
            legs = [(player, None, 0)]
        fresh = ledger.trial(legs, (), player, epoch or 0) if verdict.reason == "spent" else None
        refusal = None if fresh is None or fresh else fresh.reason
        for leg, movement in enumerate(legs):
            yield n, leg, verdict.verdict, verdict.reason, *movement, 0, refusal


def _number(text: str | None) -> Amount:
    """An amount as it was sent. What is no number at all is refused as -1 is."""
    try:
        return int(text) if text and text.isdecimal() and len(text) < 19 else Decimal(text or -1)
    except InvalidOperation:
        return -1


SYSTEM = System(
    "requests", [PITHY, VIXEN], build, [pithy.SYSTEM.name, vixen.SYSTEM.name], folds=True
)
