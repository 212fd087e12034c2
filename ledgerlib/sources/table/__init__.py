"""Any table: a row a leg, from/to/amount rows, or one-sided, mapped by the config."""

from collections.abc import Sequence
from dataclasses import replace

from ledgerlib.core.config import Config
from ledgerlib.reading.parts import Part
from ledgerlib.sources.system import Built, Export, System
from ledgerlib.sources.table import legs, mapping

NAME = "table"


def system(config: Config, parts: Sequence[Part]) -> System:
    return System(NAME, mapping.tables(config, parts), legs.build)


def with_side_tables(export: Export, built: Built) -> Built:
    """A system's own names and balances come first: a balances.csv beside them may be ours."""
    if export.has(mapping.NAMES) and not built.names:
        built = replace(built, names=legs.sql("names"))
    if mapping.BALANCES in export.tables and not built.stated_balances:
        stated = legs.sql("stated_balances", asset=export.config.journal.asset)
        built = replace(built, stated_balances=stated)
    return built
