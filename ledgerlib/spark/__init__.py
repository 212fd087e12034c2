"""The same queries on Apache Spark. Nothing is imported from pyspark until it is asked for."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from ledgerlib.core.config import Config
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.sources.source import Source


def open_source(exports: Sequence[Any], config: Config, engine: Any) -> Source:
    """Load the exports on a Spark session or, given "spark", on the active or a default one."""
    if isinstance(engine, str) and engine != "spark":
        raise unknown("engine", engine, ["duckdb", "spark"])
    if not all(map(find_spec, ("pyspark", "sqlglot"))):
        raise InputError(
            "Spark needs the `spark` extra, and Java 17 or later. In your copy of ledgerlib, run:\n"
            '  pip install ".[spark]"'
        )
    from ledgerlib.spark.reading import read_source
    from ledgerlib.spark.session import users_session

    return read_source(users_session(engine, config.engine.memory), exports, config)
