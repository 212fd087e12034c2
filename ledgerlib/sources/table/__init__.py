"""Any table: a row a leg, from/to/amount rows, or one-sided, mapped by the config."""

from collections.abc import Sequence

from ledgerlib.core.config import Config
from ledgerlib.reading.parts import Part
from ledgerlib.sources.system import System
from ledgerlib.sources.table import legs, mapping

NAME = "table"


def system(config: Config, parts: Sequence[Part]) -> System:
    return System(NAME, mapping.tables(config, parts), legs.build)
