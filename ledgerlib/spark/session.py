"""A session of our own on the user's cluster."""

import os
import tempfile
from typing import Any

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from ledgerlib.core.errors import InputError

# What we depend on, whatever the user's session says.
_SETTINGS = {
    "spark.sql.ansi.enabled": "true",  # overflow is an error
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.caseSensitive": "false",
    "spark.sql.variable.substitute": "false",  # or `${x}` in a ref would be expanded
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # or pandas's times cannot be read
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",  # `007` stays text
    "spark.sql.constraintPropagation.enabled": "false",  # takes seconds on our `case`s
    # In Spark 4.3 this rule can break the plan of a union that selects one column twice.
    "spark.sql.optimizer.excludedRules": "org.apache.spark.sql.catalyst.optimizer.RemoveRedundantAliases",  # noqa: E501
    "spark.sql.adaptive.forceOptimizeSkewedJoin": "true",
}
# Any of these means that Spark has been set up here, and knows best where to run.
_SET_UP = (
    "SPARK_HOME",
    "SPARK_CONF_DIR",
    "SPARK_REMOTE",
    "PYSPARK_SUBMIT_ARGS",
    "PYSPARK_GATEWAY_PORT",
)


def users_session(engine: Any, memory: str | None) -> SparkSession:
    session = (SparkSession.getActiveSession() or _start(memory)) if engine == "spark" else engine
    if not hasattr(session, "newSession"):
        raise InputError(f'`engine` is a Spark session or "spark", not {type(engine).__name__}.')
    return session


def private_session(theirs: SparkSession) -> SparkSession:
    """A session with the executors and tuning of the user's, but its own views and settings."""
    ours: SparkSession = theirs.newSession()
    tuning = dict(theirs.conf.getAll.items() - ours.conf.getAll.items())
    tuning.pop("spark.sql.parser.escapedStringLiterals", None)  # it changes what our text means
    for key, value in (tuning | _SETTINGS).items():
        ours.conf.set(key, value)
    return ours


def _start(memory: str | None) -> SparkSession:
    builder = SparkSession.builder.appName("ledgerlib")
    if not any(map(os.environ.get, _SET_UP)):
        builder = builder.config(
            map={
                "spark.driver.bindAddress": "127.0.0.1",
                "spark.driver.host": "127.0.0.1",
                "spark.driver.memory": _mebibytes(memory or "4GB"),
                "spark.log.level": "OFF",  # failures reach the user as exceptions
                "spark.sql.shuffle.partitions": 8 * (os.cpu_count() or 1),
                # Nothing is written there, but by default Spark makes it in the current folder.
                "spark.sql.warehouse.dir": tempfile.gettempdir(),
                "spark.ui.enabled": False,
                "spark.ui.showConsoleProgress": False,
            }
        )
    try:
        return builder.getOrCreate()
    except PySparkRuntimeError as error:
        raise InputError(f"Spark did not start. It needs Java 17 or later. {error}") from None


def _mebibytes(size: str) -> str:
    number = size.upper().rstrip("KMGTIB ")
    unit = size.upper().removeprefix(number).strip()[0]
    return f"{float(number) * 1024 ** ('KMGT'.index(unit) - 1):.0f}m"
