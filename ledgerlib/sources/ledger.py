"""The in-memory ledger's own entries as a source."""

from collections.abc import Iterator, Sequence

from ledgerlib.core.config import ConfigLike
from ledgerlib.core.config_file import read_config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.model import Amount, Leg
from ledgerlib.core.sql import literal
from ledgerlib.core.text import moment
from ledgerlib.fold.core import Core, Entry, Holding
from ledgerlib.reading.spellings import put_exactly
from ledgerlib.sources import postings
from ledgerlib.sources.source import Reading, Source
from ledgerlib.sources.system import Built

_TYPES = {
    **dict.fromkeys(Leg._fields, "varchar"),
    **dict.fromkeys(["seq", "leg", "epoch"], "bigint"),
    **dict.fromkeys(["delta", "held", "balance"], "amount"),
    **dict.fromkeys(["implied", "paired", "reversal"], "boolean"),
    "time": "timestamp",
}


def source_of(ledger: Core, config: ConfigLike) -> Source:
    if not ledger.entries:
        cause = "was made with history=False" if ledger.entries is None else "is still empty"
        raise InputError(f"There is no journal, because this ledger {cause}.")
    settings = read_config(config)
    db = Database(settings.engine.memory)
    legs = put_exactly(db, "ledger_legs", _TYPES, _legs(ledger.entries))
    world = sorted(filter(ledger.is_world, {account for account, _ in ledger.balances}))
    built = Built(
        system="Ledger",
        legs=f"select * from {legs}",
        order="the order of the calls",
        from_zero=True,
        also_world=f"account in ({literal(world)})" if world else "false",
    )
    reading = Reading(used=db.value(f"select count(*) from {legs}"))
    return postings.complete(db, settings, built, reading)


def _legs(entries: Sequence[Entry]) -> Iterator[Leg]:
    seq = 0
    for n, (ref, legs, kind, time, held, actor, epoch, related_ref, memo) in enumerate(entries, 1):
        ref, when = ref or f"entry-{n}", None if time is None else moment(time)
        aside: dict[Holding, Amount] = {}
        for account, asset, amount in held:
            aside[account, asset] = aside.get((account, asset), 0) + amount
        rows = [(a, x, delta, aside.pop((a, x), 0)) for a, x, delta in legs]
        rows += [(a, x, 0, amount) for (a, x), amount in aside.items()]
        for row in rows:
            seq += 1
            yield Leg(
                *(seq, 0, f"{ref}@{n}", ref, kind, when, *row),
                related_ref=related_ref,
                epoch=epoch,
                actor=actor,
                memo=memo,
                reversal=ref == f"{related_ref}:reverse",
                origin=f"entry {n}",
            )
