"""Files as warehouses, Spark, wrangler and database shells write them."""

import gzip
import json
import random
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA, errors

HEADER = ["seq", "account", "delta", "memo"]
ROWS = [["ann", 100, "x"], ["bo", -30, "y"]]
JSON_LINES = "".join(
    json.dumps(dict(zip(HEADER, [n, *row], strict=True))) + "\n" for n, row in enumerate(ROWS)
)


def rows(path, **input_):
    journal = ledgerlib.load(path, config={"input": input_})
    query = "select account, delta, memo from postings order by seq"
    return journal.sql(query).to_numpy().tolist()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_shards_with_no_ending_and_no_header(tmp_path, separator, encoding):
    (tmp_path / "0000_part_00").write_text("1,ann,100,x\n".replace(",", separator), encoding)
    second = "2,bo,-30,y\n".replace(",", separator).encode(encoding)
    (tmp_path / "0001_part_00.gz").write_bytes(gzip.compress(second))
    with pytest.raises(InputError, match=r"\[input\] format"):
        rows(tmp_path)
    assert rows(tmp_path, format="csv", header=HEADER, encoding=encoding) == ROWS


def test_a_table_beside_headless_shards_keeps_its_header(tmp_path):
    (tmp_path / "data_0.csv").write_text("1,ann,100,balance\n2,bo,-30,account\n")
    (tmp_path / "wallets.csv").write_text("account,balance\nann,100\nbo,-31\n")
    config = {"input": {"header": HEADER}, "journal": {"one_sided": True, "opening": "zero"}}
    report = ledgerlib.load(tmp_path, config=config).verify(only="balance-drift")
    assert [finding.account for finding in errors(report)] == ["bo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,ann,1,x\n4,bo,five,y\n", "data_1.csv, row 2, column delta"),
        ("3,ann,1,x\n4,bo\n", "data_1.csv, row 2: the header has 4 cells"),
        ("3,ann,1\n", r"data_1.csv has no rows of 4 cells, as \[input\] header"),
    ],
)
def test_a_bad_headless_shard_is_named(tmp_path, text, message):
    (tmp_path / "data_0.csv").write_text("1,ann,100,x\n")
    (tmp_path / "data_1.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        rows(tmp_path, header=HEADER)


def test_json_and_parquet_under_other_names(tmp_path):
    (tmp_path / "wallet.log").write_text(JSON_LINES)
    assert rows(tmp_path / "wallet.log", format="json") == ROWS
    assert rows(tmp_path / "*.log", format="json") == ROWS
    (tmp_path / "wallet.log").unlink()
    pd.DataFrame(ROWS, columns=HEADER[1:]).to_parquet(tmp_path / "20260903_00007")
    assert rows(tmp_path, format="parquet") == ROWS


@pytest.mark.parametrize("title", ["", "A title sends the file to the slower reader\n"])
def test_sparks_escapes(tmp_path, title):
    rng = random.Random(1)
    memos = ['say "hi", bo', *("".join(rng.choices('a\\",\n', k=4)) + "z" for _ in range(200))]

    def cell(text):
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        return f'"{escaped}"' if set(text) & set('",\n') else text

    lines = "".join(f"{n},ann,5,{cell(memo)}\n" for n, memo in enumerate(memos))
    (tmp_path / "log.csv").write_text(f"{title}{','.join(HEADER)}\n{lines}")
    with pytest.raises(InputError, match=r"\[input\] escape"):
        rows(tmp_path)
    assert rows(tmp_path, escape="\\") == [["ann", 5, memo] for memo in memos]


def test_only_the_first_part_of_a_finished_write_may_be_empty(tmp_path):
    (tmp_path / "part-00000-a1.json").touch()
    (tmp_path / "part-00001-a1.json").write_text(JSON_LINES)
    with pytest.raises(InputError, match=r"part-00000-a1\.json is empty"):
        rows(tmp_path)
    (tmp_path / "_SUCCESS").touch()
    assert rows(tmp_path) == rows(tmp_path / "*.json") == ROWS
    (tmp_path / "part-00002-a1.json").touch()
    with pytest.raises(InputError, match=r"part-00002-a1\.json is empty"):
        rows(tmp_path)


def test_each_of_wranglers_selects_is_a_table(tmp_path):
    log = [{"seq": n, "account": "ann", "delta": 5} for n in range(4)]
    selects = [log[:2], [], [{"account": "ann", "balance": 21}], [{"other": 1}], log[2:]]
    answer = [{"results": results, "success": True} for results in selects]
    (tmp_path / "all.json").write_text(json.dumps(answer))
    journal = ledgerlib.load(tmp_path / "all.json", config={"journal": {"one_sided": True}})
    assert [(f.check, f.expected, f.found) for f in errors(journal.verify())] == [
        ("balance-drift", 20, 21)
    ]


def test_d1_exports_by_table(tmp_path):
    whole = gzip.decompress((DATA / "pithy/clean/export.sql.gz").read_bytes()).decode()
    start, *tables = whole[: whole.index("CREATE INDEX")].split("CREATE TABLE")
    for number, table in enumerate(tables):
        (tmp_path / f"{'abc'[number]}.sql").write_text(f"{start}CREATE TABLE{table}")
    (tmp_path / "all.txt").write_text("CREATE TABLE".join([start, *tables]))
    expected = ledgerlib.load(DATA / "pithy/clean/export.sql.gz").balances()
    assert ledgerlib.load(tmp_path).balances().equals(expected)
    together = (tmp_path / "all.txt").rename(tmp_path / "all.sql")
    assert ledgerlib.load(together).balances().equals(expected)


def test_a_current_sqlite_dump_with_a_text_index(tmp_path):
    (tmp_path / "dump.sql").write_text(r"""PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE log (account, delta, memo);
INSERT INTO log VALUES('ann',5,unistr('a\u000ab\\u000a'));
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','s','s',0,'CREATE VIRTUAL
  TABLE s using fts5(body)');
CREATE TABLE IF NOT EXISTS 's_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO s_data VALUES(1,X'0101');
PRAGMA writable_schema=OFF;
COMMIT;
""")
    assert rows(tmp_path) == [["ann", 5, "a\nb\\u000a"]]


PG = "-- PostgreSQL database dump\n{}-- PostgreSQL database dump complete\n"
COPY = "COPY {}.log (account, delta) FROM stdin;\nann\t5\n\\.\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.sql", "-- MySQL dump 10.13\nINSERT INTO `log` VALUES (1);", "mysql --batch"),
        ("a.sql", "-- phpMyAdmin SQL Dump\nSET SQL_MODE = 1;", "mysql --batch"),
        ("a.sql", "PGDMP\x01\x0e\0", "pg_restore"),
        ("a.dump", "PGDMP\x01\x0e\0", "pg_restore"),
        ("a.sql", PG.format(COPY.format("live") + COPY.format("test")), "live.log and test.log"),
        ("a.sql", PG.format("INSERT INTO public.log VALUES (1);\n"), "without --inserts"),
        ("a.sql", "PRAGMA defer_foreign_keys=TRUE;\nINSERT INTO log VALUES(1);", "--no-schema"),
        ("a.avro", "Obj\x01", "as Parquet"),
        ("a.db", "12345678DUCK", "DuckDB database"),
        ("a.csv", f"account,delta\na,50\nb,6.{'9' * 42}\n", "a.csv, row 3, .* more than 38"),
        ("a.csv", "account,delta\na,50\nb,1.5E-40\n", "a.csv, row 3, .* more than 38"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        rows(tmp_path / name)


def test_a_pithy_session_is_no_kind(tmp_path):
    session = "5f" * 32
    kinds = {f"{session}:bet:1": "bet", f"{session}:bet:1:win": "win", "cafe:win": "cafe"}
    with closing(sqlite3.connect(tmp_path / "d1.sqlite")) as d1, d1:
        d1.execute("""create table pithy_ledger_transactions (id integer primary key, ref,
            user_id default 'ann', currency default 'chips', kind default 'credit',
            amount default 5, related_ref, created_at default 1790000600000)""")
        d1.executemany("insert into pithy_ledger_transactions (ref) values (?)", zip(kinds))
    found = ledgerlib.load(tmp_path).sql("select distinct ref, kind from postings")
    assert dict(found.to_numpy()) == kinds
