"""Whatever a file holds, loading it gives a journal or our own error."""

import gzip
import io
import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ledgerlib
from ledgerlib import InputError

ROWS = [
    {"ref": "r", "time": "2026-09-01 10:00:00", "account": account, "delta": delta}
    for account, delta in (("world/loot", -1.5), ("ann", 1.5))
]
PIECES = [
    b'"',
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\\",
    b"'",
    b"[",
    b"{",
    b"}",
    b"9e99",
    b"-",
    b";",
]


def samples():
    frame, book = pd.DataFrame(ROWS), io.BytesIO()
    frame.to_excel(book, index=False)
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("log", database, index=False)
        dump, file = "\n".join(database.iterdump()).encode(), database.serialize()
    copy = "COPY log (account, delta) FROM stdin;\na\\tb\t1\n\\.\n"
    inserts = "INSERT INTO log (account, delta) VALUES ('a', 1), ('b', -1);\n"
    return {
        "log.csv": frame.to_csv(index=False).encode(),
        "log.csv.gz": gzip.compress(frame.to_csv(index=False).encode(), mtime=0),
        "log.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
        "log.json": json.dumps([{"results": ROWS}]).encode(),
        "log.parquet": frame.to_parquet(),
        "log.xlsx": book.getvalue(),
        "log.sqlite": file,
        "log.sql": dump,
        "pg.sql": (copy + inserts).encode(),
    }


SAMPLES = samples()
EDITS = st.tuples(
    st.integers(0, 10_000),
    st.sampled_from([0, 1, 3, 10_000]),
    st.sampled_from(PIECES) | st.binary(max_size=9),
)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(edits=st.lists(EDITS, max_size=3))
def test_damage_gives_a_journal_or_our_own_error(tmp_path_factory, name, edits):
    data = SAMPLES[name]
    for place, removed, added in edits:
        at = place % (len(data) + 1)
        data = data[:at] + added + data[at + removed :]
    path = tmp_path_factory.mktemp("bytes") / name
    path.write_bytes(data)
    try:
        assert len(ledgerlib.load(path).history()) > 0
    except InputError as error:
        assert edits
        assert str(error)


@pytest.mark.parametrize(
    "name", ["log.csv.gz", "log.json", "log.parquet", "log.xlsx", "log.sqlite", "log.sql"]
)
def test_a_format_that_can_tell_refuses_every_cut(tmp_path, name):
    data = SAMPLES[name]
    for end in (0, 20, len(data) // 2, len(data) - 30):
        (tmp_path / name).write_bytes(data[:end])
        with pytest.raises(InputError, match=name):
            ledgerlib.load(tmp_path / name)
