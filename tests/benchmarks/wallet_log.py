"""Three checks and the daily flows of a one-sided wallet log, by us and written by hand.

    python -m tests.benchmarks.wallet_log {ledgerlib,duckdb} FOLDER

FOLDER is the shape `wallet` of generate.py. Prints the count of findings of each check.
"""

import json
import sys
from pathlib import Path

CHECKS = {
    "repeated-ref": "select 1 from log group by txn_id having min(event_ts) <> max(event_ts)",
    "broken-chain": """select 1 from log qualify balance_after - amount
        <> lag(balance_after, 1, 0) over (partition by player_id, currency order by event_id)""",
    "overdraft": "select distinct player_id, currency from log where balance_after < 0",
}
FLOWS = """select day, currency, reason, sum(greatest(net, 0)), sum(greatest(-net, 0))
    from (
        select min(event_ts)::date as day, currency, min(reason) as reason, sum(amount) as net
        from log group by txn_id, currency
    ) group by all"""
CONFIG = """[columns]
seq = "event_id"
time = "event_ts"
ref = "txn_id"
account = "player_id"
asset = "currency"
delta = "amount"
balance = "balance_after"
kind = "reason"

[journal]
one_sided = true
"""


def with_ledgerlib(folder: Path) -> dict[str, int]:
    import ledgerlib

    journal = ledgerlib.load(folder / "log", config=folder / "ledgerlib.toml")
    report = journal.verify(only=list(CHECKS))
    journal.flows()
    return {result.check: result.findings for result in report.checks}


def with_duckdb(folder: Path) -> dict[str, int]:
    import duckdb

    duckdb.execute("set enable_progress_bar = false")
    duckdb.execute(f"create view log as from '{folder}/log/*.parquet'")
    duckdb.sql(FLOWS).fetchall()
    return {name: len(duckdb.sql(query).fetchall()) for name, query in CHECKS.items()}


if __name__ == "__main__":
    work = {"ledgerlib": with_ledgerlib, "duckdb": with_duckdb}[sys.argv[1]]
    print(json.dumps(work(Path(sys.argv[2]))))
