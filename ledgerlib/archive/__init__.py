"""The nightly memory: rows and findings kept in a folder. docs/nightly.md gives the format."""

from ledgerlib.errors import InputError


def refuse_options(has_archive: bool, complete: bool, engine: object) -> None:
    if complete and not has_archive:
        raise InputError("`complete` compares an export with an archive, so it needs `archive`.")
    if has_archive and engine and engine != "duckdb":
        raise InputError("An archive stays on one machine. Leave out the archive or the engine.")
