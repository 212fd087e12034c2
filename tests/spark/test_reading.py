from datetime import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA

pytestmark = pytest.mark.spark

ONE_SIDED = {"journal": {"one_sided": True}}


def parquet(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


def same_postings(ours, theirs):
    query = "select * from postings order by seq, leg"
    pd.testing.assert_frame_equal(ours.sql(query), theirs.sql(query), check_dtype=False)


def test_an_address_with_uuid_columns(spark):
    folder = DATA / "vixen/clean/parquet"
    same_postings(ledgerlib.load(folder.as_uri(), engine=spark), ledgerlib.load(folder))


@pytest.mark.parametrize("as_address", [False, True])
def test_partitions_odd_names_and_nanoseconds(spark, tmp_path, as_address):
    times = pa.array([datetime(2026, 4, 1, 0, 30), None], pa.timestamp("ns"))
    for name in (
        "asset=007/a b+[1]%.parquet",
        "asset=g%2Fx/part-10.parquet",
        "asset=g%2Fx/part-2.parquet",
    ):
        parquet(tmp_path / name, account=["ann", "bo"], delta=[5, len(name)], time=times)
    ours = ledgerlib.load(
        f"file:{tmp_path}" if as_address else tmp_path, config=ONE_SIDED, engine=spark
    )
    same_postings(ours, ledgerlib.load(tmp_path, config=ONE_SIDED))
    assert set(ours.flows()["asset"]) == {"007", "g/x"}
    assert set(ours.flows()["period"]) == {"2026-04-01", "undated"}


def test_pithy_as_frames_of_text(spark):
    files = {file.name.split(".")[0]: file for file in (DATA / "pithy/clean/csv").iterdir()}
    texts = {n: pd.read_csv(file, dtype=str, keep_default_na=False) for n, file in files.items()}
    frames = {name: spark.createDataFrame(pa.table(text)) for name, text in texts.items()}
    same_postings(ledgerlib.load(frames, engine=spark), ledgerlib.load(texts))


def test_a_frame_keeps_its_order_across_partitions(spark):
    frame = spark.range(0, 9, numPartitions=4).selectExpr(
        "if(id < 5, 'ann', 'bo') as `from`", "'cy' as to", "id + 0.5D as amount",
        "'2026-04-01T00:30:00+02:00' as time", "'gift' as ref",
    )  # fmt: skip
    ours = ledgerlib.load(frame, engine=spark)
    same_postings(ours, ledgerlib.load(frame.toArrow()))
    assert ours.history("cy")["delta"].tolist() == [n + Decimal("0.5") for n in range(9)]
    with pytest.raises(InputError, match="Did you mean 'ann'"):
        ours.history("anne")


@pytest.mark.parametrize(
    ("column", "values", "said"),
    [
        ("delta", ["1", "0x10"], "row 2, column delta: '0x10' is not a number"),
        ("delta", ["1", "1,234"], "row 2, column delta: '1,234' may have thousands or decimals"),
        ("delta", [1.0, 2.0**53], "row 2, column delta: '9.007.*has lost digits"),
        ("delta", [1, None], "row 2, column delta: it is empty"),
        ("account", ["", "bo"], "row 1, column account: it is empty"),
        ("time", ["2026-04-01", "46278"], "row 2, column time: '46278' is not a time"),
    ],
)
def test_a_bad_value_is_refused_by_its_row(spark, tmp_path, column, values, said):
    columns = {"account": ["ann", "bo"], "delta": [1, -1], column: values}
    for engine in (spark, None):
        with pytest.raises(InputError, match=f"j.parquet, {said}"):
            ledgerlib.load(parquet(tmp_path / "j.parquet", **columns), engine=engine)


def test_both_engines_read_the_same_spellings_and_blanks(spark, tmp_path):
    path = parquet(
        tmp_path / "j.parquet",
        account=["ann"] * 4,
        delta=["1,250.5", "(5)", "25e-3", "0E-38"],
        epoch=["2.0", "NULL", "\\N", "1e1"],
        time=["2026-04-01T00:30:00+02:00", "1789309800", "null", "0001-01-01 00:00:00"],
    )
    ours = ledgerlib.load(path, config=ONE_SIDED, engine=spark)
    same_postings(ours, ledgerlib.load(path, config=ONE_SIDED))
    assert ours.sql("select sum(delta) as n from postings where not implied").n[0] == Decimal(
        "1245.525"
    )


def test_no_file_is_silently_passed_over(spark, tmp_path):
    for name in ("a.parquet", "_b.parquet"):
        parquet(tmp_path / name, account=["ann"], delta=[1])
    with pytest.raises(InputError, match=r"passes over _b\.parquet"):
        ledgerlib.load(tmp_path, engine=spark)


def test_what_spark_cannot_take_says_why(spark, tmp_path):
    with pytest.raises(InputError, match="absent cannot be read"):
        ledgerlib.load((tmp_path / "absent").as_uri(), engine=spark)
    parquet(tmp_path / "part-0.parquet", account=["ann"], delta=[1])
    (tmp_path / "_delta_log").mkdir()
    for place in (tmp_path, tmp_path.as_uri()):
        with pytest.raises(InputError, match="is a Delta table"):
            ledgerlib.load(place, engine=spark)
    with pytest.raises(InputError, match="one machine"):
        ledgerlib.load(DATA / "roblox/clean", reducer=DATA / "roblox/reducer.py", engine=spark)


def test_sums_pass_64_bits_exactly(spark, tmp_path):
    path = parquet(tmp_path / "j.parquet", account=["ann"] * 3, delta=[2**63 - 1] * 3)
    balances = ledgerlib.load(path, config=ONE_SIDED, engine=spark).balances()
    assert balances["balance"].tolist() == [3 * (2**63 - 1), -3 * (2**63 - 1)]


def test_a_sum_past_38_digits_is_an_error(spark, tmp_path):
    deltas = pa.array([Decimal("9" * 38)] * 2, pa.decimal128(38, 0))
    path = parquet(tmp_path / "j.parquet", account=["ann"] * 2, delta=deltas)
    with pytest.raises(InputError, match="more than 38 digits"):
        ledgerlib.load(path, config=ONE_SIDED, engine=spark).balances()
