from decimal import Decimal

import pandas as pd
from bs4 import BeautifulSoup

from ledgerlib.core import markup


def cells(block):
    return [cell.text for cell in BeautifulSoup(block.markup, "html.parser").find_all("td")]


def test_a_table_is_exact_and_leaves_missing_values_blank():
    frame = pd.DataFrame(
        {
            "whole": pd.array([9007199254740993, None], dtype="Int64"),
            "cents": [Decimal("1200.50"), None],
            "share": [0.256, float("nan")],
            "day": pd.to_datetime(["2026-09-01", None]),
            "id": ["007", None],
        }
    )
    first = ["9,007,199,254,740,993", "1,200.5", "0.26", "2026-09-01", "007"]
    assert cells(markup.table(frame)) == first + [""] * 5


def test_a_long_table_counts_what_it_leaves_out():
    block = markup.table(pd.DataFrame({"n": range(100_000)}), limit=3)
    assert cells(block) == ["0", "1", "2"]
    assert "The first 3 of 100,000 rows" in block.markup


def test_text_never_becomes_markup():
    text = "<img src=x> **bold** &amp;"
    frame = pd.DataFrame({text: [text]})
    for block in markup.note(text), markup.heading(text), markup.table(frame, text):
        soup = BeautifulSoup(block.markup, "html.parser")
        assert soup.find("img") is None
        assert text in soup.text
