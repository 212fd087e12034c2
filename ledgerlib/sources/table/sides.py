"""The tables beside a plain journal: closing balances, and players."""

from dataclasses import replace

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier, selected
from ledgerlib.reading.typed import union
from ledgerlib.sources.system import Built, Export
from ledgerlib.sources.table import columns
from ledgerlib.sources.table.mapping import BALANCES, JOURNAL, NAMES, kept_columns, of_log

sql = Queries(__file__)


def with_side_tables(export: Export, built: Built) -> Built:
    """A system's own names and balances come first: a balances.csv beside them may be ours."""
    if export.has(NAMES):
        built = _with_players(export, built)
    return built if built.stated_balances else _with_balances(export, built)


def _with_balances(export: Export, built: Built) -> Built:
    db, config = export.db.workspace(), export.config
    logs = {
        at: log for at, log in enumerate(config.all_logs) if of_log(BALANCES, at) in export.tables
    }
    if not logs:
        return built
    # Beside other logs, or a `where`, a table may list assets that its own log does not cover.
    is_partial = len(config.all_logs) > 1 or config.all_logs[0].where
    is_timed = any("time" in db.columns(of_log(BALANCES, at)) for at in logs)
    tables, covered, notes = [], [], list(built.notes)
    for at, log in logs.items():
        name = of_log(BALANCES, at)
        ours = ["account", "asset", "balance", *(["time"] if is_timed else [])]
        values = {c: columns.value(config, c, db.columns(name)) for c in ours}
        query = sql("stated", columns=Raw(selected(values)), asset=log.asset, rows=Raw(name))
        rows = db.view(name, query)
        if is_partial:
            journal = Raw(of_log(JOURNAL, at))
            asset = Raw(columns.value(config, "asset", db.columns(journal)))
            own = db.table(f"{name}_assets", sql("assets", of=asset, asset=log.asset, rows=journal))
            covered.append(f"select asset from {own}")
            if others := [a for (a,) in db.rows(sql("other_assets", rows=rows, own=own))]:
                notes.append(
                    "A table of balances answers only for its own log's assets, so its rows of "
                    f"{', '.join(others)} were left out."
                )
            rows = db.view(f"{name}_own", f"select * from {rows} semi join {own} using (asset)")
        tables.append(rows)
    assets = " union ".join(covered) or None
    if any(log.balances and at not in logs for at, log in enumerate(config.all_logs)):
        built = replace(
            built, partly_skipped={"balance-drift": "a log's table of balances is absent"}
        )
    return replace(built, stated_balances=union(db, tables), stated_assets=assets, notes=notes)


def _with_players(export: Export, built: Built) -> Built:
    db, config, table = export.db.workspace(), export.config, export.tables[NAMES.name]
    present, kept = db.columns(table.name), kept_columns(table)
    ours = ["account", "name", "owner", *kept.values()]
    values = {column: columns.value(config, column, present) for column in ours}
    rows = db.view("players", f'select {selected(values)}, part, file, "row" from {table.name}')
    if not built.names and {"name", "owner"} & set(table.columns):
        built = replace(built, names=sql("names", rows=rows))
    if not kept:
        return built
    listed = Raw(", ".join(map(identifier, kept.values())))
    for file, first, last, account in db.rows(sql("two_players", rows=rows, kept=listed)):
        raise InputError(
            f"{file}, rows {first} and {last}: both are the player {account}, and they differ in "
            "a kept column. Export one row for each player."
        )
    typed = {name: columns.numeric_if_all_are(db, rows, column) for name, column in kept.items()}
    return replace(built, attributes=sql("attributes", rows=rows, kept=Raw(selected(typed))))
