"""An applied plan raises no finding of its own."""

import random
from datetime import datetime, timedelta

import pandas as pd

import ledgerlib

START = datetime(2026, 3, 1)


def table(rows, columns):
    """A short row lacks the last columns."""
    return pd.DataFrame([dict(zip(columns, row, strict=False)) for row in rows])


def test_equal_compensations_a_second_apart_are_no_retries():
    rng, day = random.Random(0), timedelta(days=1)
    rows = [
        (f"q{n}", START + n * day / 70, "world/quest", f"p{n % 20}", rng.randint(90, 900), "quest")
        for n in range(400)
    ]
    for n in range(1, 6):
        rows.append((f"buy{n}", START + n * day, "p0", "world/shop", 120, "buy"))
        for nth in (1, 2):
            time = START + (n + nth / 4) * day
            rows.append((f"back{n}-{nth}", time, "world/shop", "p0", 120, "refund", f"buy{n}"))

    def load():
        columns = ["ref", "time", "from", "to", "amount", "kind", "related_ref"]
        return ledgerlib.load(table(rows, columns))

    entries = load().forensics.case(finding="over-refund").plan().entries.query("account == 'p0'")
    assert list(entries["delta"]) == [-120] * 5
    for n, ref in enumerate(entries["ref"]):
        time = START + 7 * day + timedelta(seconds=n)
        rows.append((ref, time, "p0", "world/shop", 120, "compensation"))
    assert load().verify("retry-twin").findings == []


def test_a_compensation_may_name_a_parcel():
    columns = ["ref", "account", "delta", "against", "parcel", "related_ref"]
    rows = [("a", "ann", 500), ("b", "ann", -500, "world/mail", "M1")]
    rows += [("c", "bo", 500, "world/mail", "M1"), ("d", "ann", 500, "world/mail", "M1")]
    config = {"columns": {name: name for name in columns}, "journal": {"one_sided": True}}

    def missing_links(parcel):
        repaid = "compensation:1", "ann", -500, "world/mail", None, parcel
        journal = ledgerlib.load(table([*rows, repaid], columns), config=config)
        return len(journal.verify("missing-link").findings)

    assert (missing_links("M1"), missing_links("M2")) == (0, 1)
