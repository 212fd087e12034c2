"""Large journals with planted faults, in each layout and shape that the benchmarks time.

python -m tests.benchmarks.generate OUT SHAPE ROWS [SEED]
"""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import duckdb

from ledgerlib.core.sql import Queries, Raw
from tests.benchmarks import wallet_log

sql = Queries(__file__)

PLANTED = 3  # edited deltas, and as many intents applied twice
REPEATS = 10  # of the 90 days, in a long journal
SHAPES = {
    "vixen": "Vixen, Parquet",
    "csv": "Vixen, CSV",
    "shuffled": "rows shuffled across the files",
    "interleaved": "entries interleaved eight at a time",
    "hot": "one player in half the entries",
    "assets": "100,000 assets",
    "decimal": "amounts with two decimals",
    "faulty": "a tenth of the entries faulty",
    "long": "900 days, with the players of 90",
    "table": "plain table, Parquet",
    "one-sided": "one-sided plain table, CSV",
    "wallet": "one-sided wallet log, a Parquet file a day",
    "jsonl": "plain table, JSON Lines",
    "pithy": "Pithy, CSV",
    "sqlite": "Pithy, SQLite file",
    "d1": "Pithy, SQL dump",
    "pg_dump": "Vixen, pg_dump",
    "roblox": "Roblox records",
}


def generate(out, shape, rows, seed=1):
    out.mkdir(parents=True)
    if shape == "roblox":
        write_roblox(out, rows)
        return
    with duckdb.connect(out / "work.duckdb") as db:
        db.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        rows //= REPEATS if shape == "long" else 1
        values = {
            "seed": seed,
            "players": max(100, rows // 50),
            "intents": rows * 10 // 24,
            "items": 100_000 if shape == "assets" else 400,
            "hot_share": 0.5 if shape == "hot" else 0,
            "together": 8 if shape == "interleaved" else 1,
            "unit": Raw("0.01" if shape == "decimal" else "1"),
            "type": Raw("decimal(18, 2)" if shape == "decimal" else "bigint"),
            "planted": PLANTED,
        }
        db.execute(sql("journal", **values))
        if shape == "long":
            write_earlier_history(db, out)
        db.execute(sql("edit_a_tenth" if shape == "faulty" else "edit_a_few", **values))
        WRITERS.get(shape, write_vixen)(db, out, shape)
    (out / "work.duckdb").unlink()


def write_earlier_history(db, out):
    """Play the same 90 days again and again before these, a file each time."""
    (out / "live_ledger").mkdir()
    for nth in range(REPEATS):
        rows = sql("again", nth=nth, days_back=90 * (REPEATS - 1 - nth), last=nth == REPEATS - 1)
        if nth < REPEATS - 1:
            db.execute(f"copy ({rows}) to '{out}/live_ledger/before-{nth}.parquet'")
    db.execute(f"create or replace table live_ledger as {rows} order by sequence")
    db.execute(f"update live_balance set quantity = quantity * {REPEATS}")


def write_vixen(db, out, shape):
    suffix = "csv" if shape == "csv" else "parquet"
    (out / "live_ledger").mkdir(exist_ok=True)
    if shape == "shuffled":
        db.execute("create table shuffled as from live_ledger order by hash(sequence)")
    days = db.sql("select distinct recorded::date::text from live_ledger order by 1").fetchall()
    each = db.sql("select count(*) from live_ledger").fetchall()[0][0] // len(days) + 1
    for number, (day,) in enumerate(days):
        rows = f"""from live_ledger where recorded >= '{day}'::timestamptz
            and recorded < (date '{day}' + 1)::timestamptz order by sequence"""
        if shape == "shuffled":
            rows = f"from shuffled where rowid >= {number * each} and rowid < {(number + 1) * each}"
        db.execute(f"copy ({rows}) to '{out}/live_ledger/day={number:03}.{suffix}'")
    db.execute(f"copy live_balance to '{out}/live_balance.{suffix}'")


def write_table(db, out, shape):
    suffix = {"table": "parquet", "one-sided": "csv", "jsonl": "jsonl"}[shape]
    holders = "account not like 'world/%'" if shape == "one-sided" else "true"
    for name in ("table", "balances"):
        db.execute(f"copy ({sql(name)} where {holders}) to '{out}/{name}.{suffix}'")
    if shape == "one-sided":
        (out / "ledgerlib.toml").write_text("[journal]\none_sided = true\n")


def write_wallet_log(db, out, shape):
    (out / "log").mkdir()
    (out / "ledgerlib.toml").write_text(wallet_log.CONFIG)
    for (day,) in db.sql("select distinct recorded::date::text from live_ledger").fetchall():
        db.execute(f"copy ({sql('wallet_log', day=day)}) to '{out}/log/{day}.parquet'")


def write_pithy(db, out, shape):
    db.execute(sql("pithy"))
    tables = ["pithy_ledger_transactions", "pithy_ledger_accounts"]
    if shape == "pithy":
        for table in tables:
            db.execute(f"copy {table} to '{out}/{table}.csv'")
        return
    with closing(sqlite3.connect(out / "ledger.sqlite" if shape == "sqlite" else "")) as file:
        for table in tables:
            names = [column[0] for column in db.execute(f"from {table}").description]
            file.execute(f"create table {table} ({', '.join(names)})")
            while batch := db.fetchmany(50_000):
                file.executemany(
                    f"insert into {table} values ({', '.join('?' * len(names))})", batch
                )
        file.commit()
        if shape == "d1":
            with (out / "export.sql").open("w") as dump:
                dump.writelines(f"{line}\n" for line in file.iterdump())


def write_pg_dump(db, out, _):
    with (out / "dump.sql").open("wb") as dump:
        dump.write(b"--\n-- PostgreSQL database dump\n--\n\n")
        for table in ("live_balance", "live_ledger"):
            db.execute(
                f"copy {table} to '{out}/rows' (header false, sep '\t', quote '', null '\\N')"
            )
            names = ", ".join(db.sql(f"from {table}").columns)
            dump.write(f"COPY public.{table} ({names}) FROM stdin;\n".encode())
            dump.write((out / "rows").read_bytes() + b"\\.\n\n")
        dump.write(b"--\n-- PostgreSQL database dump complete\n--\n")
    (out / "rows").unlink()


def write_roblox(out, rows):
    """Records of a hundred ops for data/roblox/reducer.py. An op makes two postings."""
    with (out / "entries.jsonl").open("w") as file:
        for key in range(rows // 200):
            ops = [
                {"Id": f"{key:016}:{n}", "Kind": "Spend" if n % 3 == 2 else "Earn", "Amount": 5 + n}
                for n in range(100)
            ]
            path = f"universes/1/data-stores/PlayerData/entries/{key}"
            value = {"Envelope": 1, "Seen": [], "Ops": ops}
            print(json.dumps({"path": path, "id": str(key), "value": value}), file=file)


WRITERS = {
    **dict.fromkeys(["table", "one-sided", "jsonl"], write_table),
    **dict.fromkeys(["pithy", "sqlite", "d1"], write_pithy),
    "pg_dump": write_pg_dump,
    "wallet": write_wallet_log,
}

if __name__ == "__main__":
    generate(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:]))
