"""The ways in: `load`, and the one call by which the command and the notebook verify."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

from ledgerlib.checks.commands import Invocation
from ledgerlib.checks.report import Report
from ledgerlib.core.config import ConfigLike
from ledgerlib.core.config_file import read_config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.journal import Journal
from ledgerlib.reading.archives import is_archive
from ledgerlib.sources import delivery, loading


def load(
    *exports: Any, config: ConfigLike = None, reducer: Any = None, engine: Any = None
) -> Journal:
    """Read files, folders, globs, data frames, archives or a `postgresql://` address.

    `reducer` is a Python file, or a mapping of `Store`s, for Roblox records. `engine` is a Spark
    session, or "spark" for the active one.
    """
    if archives := [export for export in exports if is_archive(export)]:
        from ledgerlib.archive.whole import open_archive

        _refuse_engine(engine)
        if len(archives) > 1:
            raise InputError("Give one archive at a time.")
        others = [export for export in exports if export is not archives[0]]
        return open_archive(archives[0], others, config, reducer)
    settings = read_config(config)
    if engine not in (None, "duckdb"):
        from ledgerlib.spark import open_source

        if reducer is not None:
            raise InputError("A reducer runs on one machine. Leave out the reducer or the engine.")
        return Journal(open_source(exports, settings, engine))
    db = Database(settings.engine.memory)
    return Journal(loading.load(db, settings, delivery.receive(db, exports, settings), reducer))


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
    if complete and archive is None:
        raise InputError("`complete` compares an export with an archive, so it needs `archive`.")
    checks: dict[str, Any] = {"only": only, "require": require or (), "strict": strict}
    if archive is None:
        report = load(*sources, config=config, reducer=reducer, engine=engine).verify(**checks)
        archive = next(filter(is_archive, sources), None) if len(sources) == 1 else None
    else:
        from ledgerlib.archive.nightly import nightly

        _refuse_engine(engine)
        report = nightly(
            *sources, archive=archive, config=config, reducer=reducer, complete=complete, **checks
        )
    return replace(report, invocation=Invocation(sources, config, reducer, archive))


def _refuse_engine(engine: Any) -> None:
    if engine and engine != "duckdb":
        raise InputError("An archive stays on one machine. Leave out the archive or the engine.")
