from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ledgerlib
from ledgerlib import InputError


def read(source, **input_):
    journal = ledgerlib.load(source, config={"journal": {"one_sided": True}, "input": input_})
    return journal.sql("select * from postings where not implied order by seq")


def column(folder, name, texts, separator=",", **input_):
    rows = [{"account": "ann", "delta": "1", name: text} for text in texts]
    pd.DataFrame(rows).to_csv(folder / "log.csv", sep=separator, index=False)
    return list(read(folder / "log.csv", **input_)[name])


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,250.5", "1,234", " 7 ", "+3", ".5", "12.0"], "1250.5 1234 7 3 0.5 12"),
        (["1.250,5", "1.234", "-0,125"], "1250.5 1234 -0.125"),
        (["1\u00a0250,5", "1 000 000"], "1250.5 1000000"),
        (["1'250.5", "12,34,567"], "1250.5 1234567"),
        (["\u22125", "(1,200.50)", "5-"], "-5 -1200.5 -5"),
        (
            ["1.2505E+03", "25e-3", "-1e-05", "1.23456789012E+11"],
            "1250.5 .025 -.00001 123456789012",
        ),
        (["1.234", "2"], "1.234 2"),
        (["9" * 38], "9" * 38),
    ],
)
def test_numbers(tmp_path, texts, numbers):
    assert column(tmp_path, "delta", texts) == list(map(Decimal, numbers.split()))


@pytest.mark.parametrize(
    ("text", "separator", "with_point", "with_comma"),
    [("1,234", ",", "1234", "1.234"), ("1.234", ";", "1.234", "1234")],
)
def test_a_number_that_reads_two_ways_needs_the_setting(
    tmp_path, text, separator, with_point, with_comma
):
    with pytest.raises(InputError, match=r"log.csv, row 3, column delta.*decimal_mark"):
        column(tmp_path, "delta", ["5", text], separator)
    assert column(tmp_path, "delta", [text], separator, decimal_mark=".") == [Decimal(with_point)]
    assert column(tmp_path, "delta", [text], separator, decimal_mark=",") == [Decimal(with_comma)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(text, "not a number") for text in ("0x10", "1_000", "NaN", "inf", "5 gold", "1,23,4")],
        *[(text, "not a number") for text in ("--5", "(-5)", "1 2", "NULL")],
        ("", "empty"),
        ("2,5", "decimal_mark"),
        ("1.2E+17", "lost digits"),
        ("1.23457E+11", "lost digits"),
        ("9" * 39, "38 digits"),
        ("9" * 38, "38 digits"),
    ],
)
def test_a_bad_number_is_refused_by_its_place(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"log.csv, row 3, column delta: .*{cause}"):
        column(tmp_path, "delta", ["1.5", text])


def test_more_decimal_places_than_the_first_rows_have(tmp_path):
    texts = ["0.5"] * 3000 + ["0.25", "123456789012345678.5"]
    assert column(tmp_path, "delta", texts) == list(map(Decimal, texts))


def test_a_fraction_is_no_epoch(tmp_path):
    assert column(tmp_path, "epoch", ["2.0", "3"]) == [2, 3]
    with pytest.raises(InputError, match=r"row 3, column epoch: '2.5' is not a whole number"):
        column(tmp_path, "epoch", ["2", "2.5"])


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.decimals(-(10**20), 10**20, places=4), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_number_survives_any_grouping(tmp_path_factory, numbers, marks):
    texts = [f"{number:,f}".translate(str.maketrans(",.", marks)) for number in numbers]
    assert column(tmp_path_factory.mktemp("n"), "delta", texts, ";") == numbers


def test_times(tmp_path):
    texts = [
        *("2026-09-13T14:30:00Z", "2026-09-13 14:30:00 UTC", "2026-09-13 16:30:00 +0200"),
        *("2026-09-13T20:00+05:30", "2026-09-13 16:30:00 Europe/Paris", "2026/9/13 14:30"),
        *("13 Sep 2026 14:30", "September 13, 2026 2:30 PM", "13.09.2026 - 14:30:00"),
        *("Sun, 13 Sep 2026 14:30:00 GMT", "2026-09-13 02:30:00 pm", "20260913143000"),
        *("1789309800", "1789309800000", "1789309800000000", "1789309800000000000", "1789309800.0"),
    ]
    assert column(tmp_path, "time", texts) == [utc("2026-09-13 14:30")] * len(texts)


@pytest.mark.parametrize(
    ("texts", "input_", "first"),
    [
        (["20260101"], {}, "2026-01-01"),
        (["1/2/2026 12:05 AM", "13/2/2026"], {}, "2026-02-01 00:05"),
        (["1/2/2026 12:05 PM", "2/13/2026"], {}, "2026-01-02 12:05"),
        (["1/2/26 10:00"], {"time_format": "%d/%m/%y %H:%M"}, "2026-02-01 10:00"),
        (["1/2/2026 10:00", "3/4/2026"], {"time_format": "%m/%d/%Y"}, "2026-01-02 10:00"),
        (["2026-02-01"], {"time_format": "%Y-%d-%m"}, "2026-01-02"),
        (["46278.5"], {"time_format": "spreadsheet"}, "2026-09-13 12:00"),
        (["90"], {"time_format": "seconds", "timezone": "Asia/Tokyo"}, "1970-01-01 00:01:30"),
        (["2026-07-01 12:00"], {"timezone": "Europe/Paris"}, "2026-07-01 10:00"),
        (["2026-07-01 12:00Z"], {"timezone": "Europe/Paris"}, "2026-07-01 12:00"),
        (["2026-07-01"], {"timezone": "Europe/Paris"}, "2026-07-01"),
    ],
)
def test_times_by_their_column_or_the_settings(tmp_path, texts, input_, first):
    assert column(tmp_path, "time", texts, **input_)[0] == utc(first)


@pytest.mark.parametrize(
    "texts",
    [
        *(["01/02/2026"], ["01-02-03"], ["46278"], ["639249066000000000"], ["2026-02-30"]),
        *(["13/01/2026", "01/13/2026"], ["2026-01-01 13:00 PM"], ["soon"]),
    ],
)
def test_a_doubtful_time_is_refused_with_the_setting(tmp_path, texts):
    with pytest.raises(InputError, match=r"row \d, column time: .*time_format"):
        column(tmp_path, "time", texts)


def test_a_bad_time_format_is_named(tmp_path):
    with pytest.raises(InputError, match="time_format is '%Q'"):
        column(tmp_path, "time", ["2026-01-01"], time_format="%Q")


def test_an_id_that_a_spreadsheet_rounded_is_refused(tmp_path):
    assert column(tmp_path, "account", ["12E+3x", "19139e92"]) == ["12E+3x", "19139e92"]
    with pytest.raises(InputError, match=r"row 2, column account: '7.65612E\+16' has lost digits"):
        column(tmp_path, "account", ["7.65612E+16"])


def test_floats_in_a_frame():
    frame = pd.DataFrame({"account": [7.0, 8.0], "delta": [0.1, 2.0], "ref": [1.0, None]})
    rows = read(frame)
    assert list(rows.account) == ["7", "8"]
    assert list(rows.delta) == [Decimal("0.1"), 2]
    assert rows.ref[0] == "1"
    for name in ("account", "delta"):
        with pytest.raises(InputError, match=f"row 2, column {name}: .* has lost digits"):
            read(frame.assign(**{name: [1.0, 2.0**53]}))
    with pytest.raises(InputError, match="has lost digits"):
        read(frame.assign(delta=pd.Series([1, 2**24], dtype="float32")))
    with pytest.raises(InputError, match="more than one column 'delta'"):
        read(frame.set_axis(["account", "delta", "delta"], axis="columns"))


def test_typed_parquet_stays_a_view_unless_it_needs_work(tmp_path):
    path = tmp_path / "log.parquet"
    rows = {"seq": [1, 2], "account": ["a", "b"], "delta": [1, -1]}
    pq.write_table(pa.table(rows | {"time": [datetime(2026, 7, 1, 12)] * 2}), path)
    staged = "select count(*) as n from duckdb_tables() where table_name like 'staged%'"
    assert ledgerlib.load(path).sql(staged).n[0] == 0
    assert read(path, timezone="Europe/Paris").time[0] == utc("2026-07-01 10:00")
    for name, values in (("delta", [1, None]), ("account", ["a", ""])):
        pq.write_table(pa.table(rows | {name: values}), path)
        with pytest.raises(InputError, match=f"row 2, column {name}: it is empty"):
            read(path)


def test_files_of_different_scales_add_up_exactly(tmp_path):
    (tmp_path / "a.csv").write_text("account,delta\nann,100000000000000000000\n")
    (tmp_path / "b.jsonl").write_text('{"account": "ann", "delta": 0.001}')
    assert list(read(tmp_path).delta) == [10**20, Decimal("0.001")]
    (tmp_path / "b.jsonl").write_text('{"account": "ann", "delta": 1e-30}')
    with pytest.raises(InputError, match="38 digits"):
        read(tmp_path)
