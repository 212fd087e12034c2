from hypothesis import given, settings
from hypothesis import strategies as st

from ledgerlib.core.database import Database
from ledgerlib.core.spool import Spool

TEXT = st.none() | st.text('a é"\\%\t\r\n\x1e\0\ufeff#', max_size=4)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(TEXT, TEXT), max_size=4), st.integers(0, 1200))
def test_any_text_comes_back_in_order(odd_rows, plain):
    db = Database()
    spool = Spool(db.folder / "[rows]", {"a": "varchar", "b": "varchar"})
    before = [(str(n), "x") for n in range(plain)]
    for row in before:
        spool.write(row)
    spool.extend([*odd_rows, *before])
    expected = [(a or None, b or None) for a, b in [*before, *odd_rows, *before]]
    assert db.rows(f"select * from {spool.reader()}") == expected


def test_a_very_long_cell_is_kept():
    db = Database()
    spool = Spool(db.folder / "rows", {"n": "bigint", "text": "varchar"})
    spool.extend([(1, "é" * 9_000_000), (2, "b")])
    assert db.rows(f"select n, length(text) from {spool.reader()}") == [(1, 9_000_000), (2, 1)]
