import duckdb
import pytest

from ledgerlib import InputError
from ledgerlib.core import config_sql


@pytest.fixture(scope="module")
def db():
    with duckdb.connect() as connection:
        connection.execute("""create table postings as select * from (values
            ('ann', 5, timestamp '2026-03-01 10:00'), ('ann', 7, timestamp '2026-03-01 11:00'),
            ('bo', -2, timestamp '2026-03-02 10:00')) as t(account, delta, time)""")
        yield connection


@pytest.mark.parametrize(
    "text",
    [
        "select account, cast(time as date) as day, count(*) as n from Postings group by all"
        " having n > 1; -- a comment",
        "with a as (from postings), b as (select distinct account from a) from b order by 1 desc",
        "select sum(delta) over (order by time), lag(time) over (order by time) + interval 1 day"
        " from postings qualify row_number() over (order by time) > 1 order by 1 limit 5",
        "with recursive r(n) as (select 1 union all select n + 1 from r where n < 3) from r",
        "select (select max(delta) from postings), x::decimal(18,2), [x]::int[] from range(2) t(x)",
        "select * exclude (time) from postings where account like 'a%' and delta in (5, 6)",
        "select extract(hour from time), time::timestamptz is null from postings order by all",
    ],
)
def test_a_query_keeps_its_meaning(db, text):
    checked = config_sql.query(text, ["postings"], "the rule")
    assert db.sql(f"select * from ({checked})").fetchall() == db.sql(text).fetchall()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("select * from read_text('notes.txt')", "read_text"),
        ("select * from 'notes.csv'", "notes.csv"),
        ("select * from notes.csv", "notes.csv"),
        ('select * from (with "n.csv" as (select 1) select 1), "n.csv"', "n.csv"),
        ('with "n.csv" as (from "n.csv") select 1', "n.csv"),
        ('with recursive "n.csv" as (from "n.csv" union all select 1) select 1', "n.csv"),
        ("select * from duckdb_settings()", "duckdb_settings"),
        ("select * from pg_settings", "pg_settings"),
        ("select * from query('select 1')", "query"),
        ("select current_setting('threads')", "current_setting"),
        ("select 1 from postings order by getenv('NAME')", "getenv"),
        ("select account.getvariable() from postings", "getvariable"),
        ("select cast(account as inet) from postings", "inet"),
        ("describe postings", "show ref"),
        ("select 1; select 2", "one `select`"),
        ("drop table postings", "one `select`"),
        ("with gone as (delete from postings returning *) from gone", "the rule"),
        ("set threads = 1", "one `select`"),
        ("selec 1", "not valid SQL"),
        ("", "one `select`"),
    ],
)
def test_a_query_that_reaches_further_is_refused(text, named):
    with pytest.raises(InputError, match="the rule") as refusal:
        config_sql.query(text, ["postings"], "the rule")
    assert named in str(refusal.value)


def test_an_expression_keeps_its_meaning(db):
    tree = config_sql.expression("if(account = 'it''s', -1, 2) * delta -- doubled", "delta")
    assert db.sql(f"select sum({config_sql.written(tree)}) from postings").fetchall() == [(20,)]


@pytest.mark.parametrize(
    "text", ["(select 1)", "1, 2", "1 from postings", "1 union select 2", "*", "1) + (2", "a b", ""]
)
def test_an_expression_is_one_value_of_one_row(text):
    with pytest.raises(InputError, match="memo"):
        config_sql.expression(text, "memo")
