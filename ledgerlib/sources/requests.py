"""Request logs: decide each request by its system's rules, and compare that with the journal."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

from ledgerlib import progress
from ledgerlib.errors import InputError, unknown
from ledgerlib.model import Amount
from ledgerlib.sources import pithy, vixen
from ledgerlib.sources.reading.schema import Column, Table, optional
from ledgerlib.sources.system import Probe, Source, System
from ledgerlib.sql import Queries, Raw
from ledgerlib.text import count

if TYPE_CHECKING:
    from ledgerlib.fold.ledger import Ledger

sql = Queries(__file__)

_TEXT = Column(blank=True)
_PLAYER = re.compile("/".join(["-".join(f".{{{size}}}" for size in (8, 4, 4, 4, 12))] * 2))
_VERBS = ("credit", "debit", "transfer", "hold", "capture", "release", "reverse")
_EXCUSES = ("export-skew", "missing-partner")
# One row for each leg that a request asked for, and at least one for each request.
_DECIDED = {"n": "bigint", "leg": "bigint"}
_DECIDED |= dict.fromkeys(["verdict", "reason", "account", "asset"], "varchar")
_DECIDED |= dict.fromkeys(["delta", "held"], "amount")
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
)


def build(source: Source) -> None:
    from ledgerlib.fold.ledger import Ledger

    db = source.db
    if db.has(PITHY.name) and db.has(VIXEN.name):
        raise InputError("These are request logs of Pithy and of Vixen. Load one at a time.")
    log, system = (PITHY, pithy.SYSTEM) if db.has(PITHY.name) else (VIXEN, vixen.SYSTEM)
    name, journal, has_journal = system.name.lower(), system.tables[0].name, db.has("legs")
    if has_journal and not db.has(journal):
        raise InputError(f"A {system.name} request log can be compared only with its own journal.")

    progress.step("Replaying the requests")
    db.table("requests", sql("in_order", log=Raw(log.name), named=sql(f"{name}_named")))
    requests = sql(f"{name}_requests")
    if has_journal:
        db.table("before_requests", sql("before_requests"))
        requests = Raw(f"{sql(f'{name}_before')} union all {requests}")
    rows = db.stream(f"{requests} order by 1")
    if log is PITHY:
        decided = _decide_verbs(Ledger(), rows)
    else:
        decided = _decide_intents(Ledger(is_world=_is_vixen_world, history=False), rows)
    source.put("decided", _DECIDED, (row for row in decided if row[0] > 0))
    db.view("verdicts", sql("verdicts"))
    db.view("asked", sql(f"{name}_asked"))

    if has_journal:
        traits = {"purges": log is PITHY, "also_world": Raw(source.also_world)}
        db.table("differences", sql("differences", rows=sql(f"{name}_written"), **traits))
        for check in ("missing-link", "stale-epoch", "rewritten-history", *_EXCUSES):
            examined = "select count(*) from requests" if check not in _EXCUSES else 0
            source.probes[check].append(Probe(sql("different", check=check), examined))
        if earlier := db.value("select count(distinct entry) from before_requests"):
            source.notes.append(f"The log is replayed after {count(earlier, 'earlier entry')}.")
    else:
        # The rows that the store would have written, so that they are read as its journal is.
        db.table(journal, sql(f"{name}_journal"))
        db.view(f"{journal}_read", f"select * from {journal}")
        system.build(source)
        if log is VIXEN:
            db.view("legs", sql("vixen_legs", legs=vixen.sql("legs", rows=Raw(journal))))
        source.append_only = False
        source.skipped["broken-chain"] = "a request log states no running balance"
        source.system = f"{system.name} requests"
    db.view("spent", sql("spent", also_world=Raw(source.also_world)))
    source.probes["repeated-ref"].append(Probe(sql("spent_findings"), 0))
    if spent := db.value("select count(*) from decided where reason = 'spent' and leg = 0"):
        source.notes.append(
            f"{count(spent, 'request')} reused a ref for another movement, and silently did "
            "nothing. The table `spent` and the warnings of repeated-ref say what was lost."
        )


def _decide_verbs(ledger: Ledger, rows: Iterable[Row]) -> Iterator[Row]:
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
        yield n, 0, verdict.verdict, verdict.reason, user, currency, delta, held
        if op == "transfer":
            yield n, 1, verdict.verdict, verdict.reason, to, currency, -delta, 0


def _decide_intents(ledger: Ledger, rows: Iterable[Row]) -> Iterator[Row]:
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
        for leg, movement in enumerate(legs):
            yield n, leg, verdict.verdict, verdict.reason, *movement, 0


def _is_vixen_world(account: str) -> bool:
    return not _PLAYER.fullmatch(account)


def _number(text: str | None) -> Amount:
    """An amount as it was sent. What is no number at all is refused as -1 is."""
    try:
        return int(text) if text and text.isdecimal() and len(text) < 19 else Decimal(text or -1)
    except InvalidOperation:
        return -1


SYSTEM = System("requests", [PITHY, VIXEN], build)
