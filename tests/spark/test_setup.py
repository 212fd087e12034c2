"""Faults of set-up, and the tolerance, read on Spark as they do on one machine."""

import pandas as pd
import pytest

import ledgerlib
from tests.checks.test_setup import ONE_SIDED, causes, wallet_log

pytestmark = pytest.mark.spark


def test_a_flood_of_rounding(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("ledgerlib.checks.setup.MOST_LISTED", 20)
    pd.DataFrame(wallet_log(unit=0.1)).astype(str).to_parquet(tmp_path / "journal.parquet")

    def verified(engine, tolerance):
        config = ONE_SIDED | {"checks": {"tolerance": tolerance}}
        return ledgerlib.load(tmp_path, config=config, engine=engine).verify("broken-chain")

    report = verified(spark, 0)
    assert report.to_json() == verified(None, 0).to_json()
    assert ["tolerance" in cause.message for cause in causes(report)] == [True]
    assert verified(spark, 0.000001).ok
