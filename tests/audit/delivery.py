"""The ways in which a game's rows reach the library."""

import csv
from decimal import Decimal
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq

import ledgerlib
from tests.audit.games import ESCROW

DORMANT_DAYS = 5
ACTIVITIES = {"tables": ["bet", "payout", "dice"], "mail": ["mail-*"]}
NIGHTS = (0, 24, 25, 36)  # the first day of each: a long history, a single day, then backlogs
# Studios have their own names for columns.
THEIRS = {"seq": "id", "time": "created_at", "account": "player_id", "kind": "reason"}


def config_for(export, row):
    return {
        "columns": {ours: THEIRS.get(ours, ours) for ours in row},
        "journal": {"one_sided": export.one_sided},
        "accounts": {"escrow": list(ESCROW)},
        "activities": ACTIVITIES,
        "economy": {"dormant_days": DORMANT_DAYS},
    }


def write_csv(path, rows, names=THEIRS):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(names.get(ours, ours) for ours in rows[0])
        writer.writerows(row.values() for row in rows)


def typed(rows, places):
    columns = {}
    for ours in rows[0]:
        values = [row[ours] for row in rows]
        if places and ours in ("delta", "amount", "balance"):
            values = [None if value is None else Decimal(value) for value in values]
            values = pa.array(values, pa.decimal128(18, places))
        columns[THEIRS.get(ours, ours)] = values
    return pa.table(columns)


def load(export, files, owners, folder):
    """The library's journal of these rows."""
    config = config_for(export, files[0][0])
    folder.mkdir(exist_ok=True)

    def write_players(into):
        if owners:
            players = [{"account": x, "name": x, "owner": owner} for x, owner in owners.items()]
            write_csv(into / "players.csv", players, names={})

    if export.via == "archive":
        for first, after in pairwise([*NIGHTS, len(files)]):
            # Where rows have an identity, each export begins with the last day of the one before.
            overlap = 1 if first and "seq" in export else 0
            rows = [row for day in files[first - overlap : after] for row in day]
            night = folder / f"night-{first}"
            write_csv(night / "log.csv", rows)
            write_players(night)
            ledgerlib.nightly(night, archive=folder / "archive", config=config)
        return ledgerlib.load(folder / "archive")
    write_players(folder)
    if export.via == "frame":
        frame = typed(files[0], export.places).to_pandas(integer_object_nulls=True)
        return ledgerlib.load(frame, *folder.iterdir(), config=config)
    if export.via == "parquet":
        pq.write_table(typed(files[0], export.places), folder / "log.parquet")
    else:
        for number, rows in enumerate(files):
            write_csv(folder / f"log-{number:02}.csv", rows)
    return ledgerlib.load(folder, config=config)
