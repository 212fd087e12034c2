"""Each feature on a studio's several logs: `python -m tests.benchmarks.studio FOLDER CONFIG`.

The folder has a wallet log, an item log, their balances and the players, 200,000 rows in all.
The large journal has each player 51 times.
"""

import sys
import time
from pathlib import Path

import duckdb

from tests.benchmarks.timing import STORE, ledgerlib, once, python, table

COPIES = (1, 51)
TEST_ACCOUNT = 101500
# The column that numbers each table's rows, if it is a log.
TABLES = {
    "wallet_log": "wallet_event_id",
    "item_log": "item_event_id",
    "wallet_snapshot": None,
    "dim_player": None,
}
COMMANDS = [
    "verify",
    "flows --format csv",
    "flows --split country --format csv",
    *(f"report {name}" for name in ("reconcile", "economy", "players", "what_if", "forensics")),
]
CALLS = [
    "economy.supply()",
    "economy.wealth(split='platform')",
    "economy.progress(over='player_level')",
    "economy.experiment('ab_group')",
    "economy.forecast()",
    "economy.price_index()",
    "economy.what_if({'quest_reward': 0.5})",
    "forensics.funnels()",
    "forensics.loops()",
]


def write_copies(folder, out, copies):
    Path(out).mkdir(parents=True)
    for name, number in TABLES.items():
        changed = "player_id + copy * 1000000 as player_id"
        if number:
            changed += f""", {number} * {copies} + copy as {number},
                txn_id || '-' || copy as txn_id,
                reason_detail || if(reason_code like 'ah%', '-' || copy, '') as reason_detail"""
        duckdb.execute(f"""copy (
            select own.* replace ({changed})
            from '{folder}/{name}.csv.gz' as own, range({copies}) r(copy)
            where player_id <> {TEST_ACCOUNT} or copy = 0 order by 1
        ) to '{out}/{name}.parquet'""")


def time_calls(source, config):
    """Print the seconds of the load, and of each call after those before it."""
    from ledgerlib import load

    start = time.perf_counter()
    journal = load(source, config=config)
    for call in ["reading", *CALLS]:
        eval(f"journal.{call}", {"journal": journal})
        print(f"{time.perf_counter() - start:.1f} s")
        start = time.perf_counter()


def calling(function, *arguments):
    """In another process, since a child inherits our peak memory."""
    code = f"import sys; from tests.benchmarks.studio import *; {function}(*sys.argv[1:])"
    return once(python("-c", code, *arguments))


def main(folder, config):
    sources = [STORE / f"studio-{copies}" for copies in COPIES]
    for source, copies in zip(sources, COPIES, strict=True):
        if not source.exists():
            calling("write_copies", folder, source, copies)

    def row(command):
        out = ["--out", STORE / "pages"] if command.startswith("report") else []
        lines = (ledgerlib(*command.split(), each, "--config", config, *out) for each in sources)
        return f"`{command}`", *map(once, lines)

    sizes = ["200,000 rows", "10,000,000 rows"]
    table("Commands", ["Command", *sizes], map(row, COMMANDS))
    seconds = [calling("time_calls", source, config).output.splitlines() for source in sources]
    table("The API", ["Call", *sizes], zip(["load", *CALLS], *seconds, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
