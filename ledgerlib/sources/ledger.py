"""The in-memory ledger's own entries as a source."""

from collections.abc import Iterator, Sequence

from ledgerlib.config import ConfigLike, read_config
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.fold.core import Core, Entry, Holding
from ledgerlib.model import Amount, Leg
from ledgerlib.sources import postings
from ledgerlib.sources.system import Source
from ledgerlib.sql import literal
from ledgerlib.text import moment


def source_of(ledger: Core, config: ConfigLike) -> Source:
    if not ledger.entries:
        cause = "was made with history=False" if ledger.entries is None else "is still empty"
        raise InputError(f"There is no journal, because this ledger {cause}.")
    settings = read_config(config)
    source = Source(Database(settings.engine.memory), settings, system="Ledger", opening="zero")
    accounts = {account for account, _ in ledger.balances}
    if world := sorted(filter(ledger.is_world, accounts)):
        source.also_world = f"account in ({literal(world)})"
    source.put_legs(_legs(ledger.entries))
    postings.complete(source)
    return source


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
