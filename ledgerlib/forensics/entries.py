"""The postings to show beside a finding."""

from collections.abc import Iterable

import pandas as pd

from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources.source import Source

sql = Queries(__file__)


def entries(source: Source, refs: Iterable[str], most: int) -> pd.DataFrame:
    wanted = sorted(set(refs))
    keys = {"entry_key": Raw(source.entry_key), "hint": source.ref_hint(wanted)}
    return source.db.frame(sql("entries", refs=wanted, most=most, **keys))
