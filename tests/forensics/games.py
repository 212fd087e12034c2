"""Small journals, written an entry a line."""

from datetime import datetime, timedelta

import pandas as pd

import ledgerlib

START = datetime(2026, 3, 1, 0, 0, 1)


def pay(ref, giver, taker, amount, asset="gold", at=None, related_ref=None):
    """One payment. Those under one ref and time are one entry. `at` is in seconds."""
    return ref, at, related_ref, [(giver, asset, -amount), (taker, asset, amount)]


def game(*payments, stated=None, names=None, config=None):
    """With no `at`, each new ref comes an hour after the last."""
    rows, times = [], {}
    for ref, at, related_ref, legs in payments:
        seconds = times.setdefault(ref, len(times) * 3600) if at is None else at
        time, kind = START + timedelta(seconds=seconds), ref.split(":")[0]
        rows += [(ref, kind, time, *leg, related_ref) for leg in legs]
    columns = ["ref", "kind", "time", "account", "asset", "delta", "related_ref"]
    frame = pd.DataFrame(rows, columns=columns).dropna(axis="columns", how="all")
    tables = [frame.assign(seq=frame.index)]
    if stated:
        tables.append(pd.DataFrame(stated, columns=["account", "asset", "balance"]))
    if names:
        tables.append(pd.DataFrame(names, columns=["account", "name", "owner"]))
    return ledgerlib.load(*tables, config=config)


def amounts(frame):
    return dict(zip(frame["account"], frame["amount"], strict=True))


def found(journal, check):
    return [finding for finding in journal.verify(only=check).findings if finding.check == check]
