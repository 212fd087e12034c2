import csv
import io
import json
from decimal import Decimal

import pandas as pd
import pytest

from ledgerlib import output

FRAME = pd.DataFrame(
    {
        "seq": [1, 2],
        "time": pd.to_datetime(["2026-01-01T10:00:00Z", None]),
        "account": ['a,"b"\r\nc', None],
        "delta": pd.Series([-(10**30), 5], dtype=object),
        "balance": [Decimal("-0.00000001"), None],
    }
)


def shown(capsys, frame, format_):
    output.show_frame(frame, format_)
    return capsys.readouterr().out


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_csv_is_exact(capsys, monkeypatch):
    monkeypatch.setattr(output, "_ROWS_AT_ONCE", 1)
    assert parsed(shown(capsys, FRAME, "csv")) == [
        list(FRAME),
        ["1", "2026-01-01T10:00:00Z", 'a,"b"\r\nc', str(-(10**30)), "-0.00000001"],
        ["2", "", "", "5", ""],
    ]
    assert shown(capsys, FRAME.head(0), "csv") == "seq,time,account,delta,balance\n"


def test_json_has_amounts_as_strings(capsys):
    first, second = json.loads(shown(capsys, FRAME, "json"))
    assert (first["seq"], first["delta"], first["balance"]) == (1, str(-(10**30)), "-0.00000001")
    assert (second["time"], second["account"]) == (None, None)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t1", "\uff1d1"])
def test_a_spreadsheet_finds_no_formula(capsys, text):
    frame, file = pd.DataFrame({text: [text, "-5.5"], "n": [-5, 0]}), io.StringIO()
    output.write_csv(file, list(frame), frame.to_numpy().tolist())
    expected = [[f"'{text}", "n"], [f"'{text}", "-5"], ["-5.5", "0"]]
    assert parsed(shown(capsys, frame, "csv")) == parsed(file.getvalue()) == expected


def test_ids_that_differ_after_a_nul_stay_different(capsys):
    frame = pd.DataFrame({"account": ["a\0b", "a\0c"]})
    assert shown(capsys, frame, "csv") == "account\na\0b\na\0c\n"


def test_text_cannot_steer_a_terminal_and_says_what_it_leaves_out(capsys):
    text = shown(capsys, pd.DataFrame({"account": "\x1b[2J\n", "delta": [1234567] * 205}), "text")
    assert text.splitlines()[1] == r"\x1b[2J\n  1,234,567"
    assert text.splitlines()[-1].startswith("... and 5 more rows")
