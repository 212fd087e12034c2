"""Expressions, filters and several logs give on Spark what they give on one machine."""

import re
from decimal import Decimal

import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import written
from tests.sources.test_logs import SALES, SIGNED, STUDIO, TABLES, held, sales_config
from tests.spark.test_reading import same_postings

pytestmark = pytest.mark.spark


def as_parquet(folder, **tables):
    for path in written(folder, **tables).iterdir():
        pd.read_csv(path, dtype=str, keep_default_na=False).to_parquet(path.with_suffix(".parquet"))
        path.unlink()
    return folder


def test_several_logs(spark, tmp_path):
    folder = as_parquet(tmp_path, **TABLES)
    ours, theirs = (ledgerlib.load(folder, config=STUDIO, engine=e) for e in (spark, None))
    same_postings(ours, theirs)
    found = ours.verify("balance-drift")
    assert (found.findings, found.checks[0].examined) == ([], 2)


def test_expressions_and_a_filter(spark, tmp_path):
    folder = as_parquet(tmp_path, sales=SALES)
    config = sales_config(f"{SIGNED} / 100", keep=["country", "tier"])
    config["columns"]["memo"] = {"sql": "filename || upper(who)"}
    ours, theirs = (ledgerlib.load(folder, config=config, engine=e) for e in (spark, None))
    same_postings(ours, theirs)
    assert ours.reading.filtered == 1


def test_a_bad_value_names_its_row(spark, tmp_path):
    message = "sales.parquet, row 3, [columns] delta: 'n/a' is not a number."
    with pytest.raises(InputError, match=re.escape(message)):
        ledgerlib.load(
            as_parquet(tmp_path, sales=SALES), config=sales_config(where=None), engine=spark
        )


def test_a_long_number_in_json_keeps_its_digits(spark, tmp_path):
    long = "0.1234567890123456789"
    pd.DataFrame({"who": ["ann"], "data": [f'{{"a": {{"gold": {long}}}}}']}).to_parquet(
        tmp_path / "a.parquet"
    )
    columns = {"account": "who", "delta": {"sql": "number(data ->> '$.a.gold')"}}
    config = {"columns": columns, "journal": {"one_sided": True}}
    journal = ledgerlib.load(tmp_path, config=config, engine=spark)
    assert held(journal) == {("ann", "units"): Decimal(long)}
