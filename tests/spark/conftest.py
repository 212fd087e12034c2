import json
import shutil

import pandas as pd
import pytest

from tests.benchmarks.spark import LOOPBACK

# On a few thousand rows, compiling and replanning a query take far longer than running it.
QUICK = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.driver.memory": "2g",
    "spark.sql.adaptive.enabled": False,
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": False,
    "spark.sql.shuffle.partitions": 2,
}
# A user's session that would give wrong answers if we worked in it.
UNKIND = {"spark.sql.ansi.enabled": False, "spark.sql.session.timeZone": "America/Los_Angeles"}


@pytest.fixture(scope="session")
def pyspark():
    pytest.importorskip("sqlglot", reason="the spark extra is not installed")
    if not shutil.which("java"):
        pytest.skip("there is no java on PATH")
    return pytest.importorskip("pyspark.sql", reason="the spark extra is not installed")


@pytest.fixture(scope="session")
def spark(pyspark):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = pyspark.SparkSession.builder.master("local[2]")
        session = builder.config(map=LOOPBACK | QUICK | UNKIND).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def agree():
    """Assert that two journals give the same report, balances and flows. Gives the report."""

    def compare(ours, theirs, only=None):
        report = theirs.verify(only)
        assert json.loads(ours.verify(only).to_json()) == json.loads(report.to_json())
        pd.testing.assert_frame_equal(ours.balances(), theirs.balances())
        pd.testing.assert_frame_equal(ours.flows(), theirs.flows())
        assert ours.notes == theirs.notes
        return report

    return compare
