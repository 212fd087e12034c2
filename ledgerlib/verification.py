"""The one way that the command and the notebook verify an export."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from ledgerlib.archive import refuse_options
from ledgerlib.checks.report import Report
from ledgerlib.config import ConfigLike
from ledgerlib.journal import load


def verify_sources(
    *sources: Any,
    config: ConfigLike = None,
    reducer: Any = None,
    engine: Any = None,
    archive: str | PathLike[str] | None = None,
    complete: bool = False,
    only: str | Iterable[str] | None = None,
    require: str | Iterable[str] | None = None,
    strict: bool = False,
) -> Report:
    """`load(...).verify(...)` or, with an `archive`, `nightly(...)`."""
    refuse_options(archive is not None, complete, engine)
    checks: dict[str, Any] = {"only": only, "require": require or (), "strict": strict}
    if archive is None:
        return load(*sources, config=config, reducer=reducer, engine=engine).verify(**checks)
    from ledgerlib.archive.nightly import nightly

    return nightly(
        *sources, archive=archive, config=config, reducer=reducer, complete=complete, **checks
    )
