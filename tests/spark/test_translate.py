"""Where the two engines would read the same words differently."""

import pytest

from ledgerlib import InputError
from ledgerlib.core.database import Database
from ledgerlib.core.sql import literal, matches

pytestmark = pytest.mark.spark

COLUMNS = {"n": "bigint", "name": "varchar", "time": "timestamp"}
ROWS = [
    (1, None, "2026-04-01 00:30:00.250"),
    (2, "a\\b", "2026-04-05 23:59:59"),
    (3, "a_%", None),
    (4, "it's ${env:HOME} {0}", "2026-04-06 00:00:00.000001"),
]


@pytest.fixture(scope="module")
def engines(spark):
    from ledgerlib.spark.engine import SparkDatabase

    pair = SparkDatabase(spark, Database()), Database()
    for db in pair:
        db.put("t", COLUMNS, ROWS)
    return pair


@pytest.mark.parametrize(
    "query",
    [
        "select min_by(name, n), max_by(time, -n) from t",
        "select epoch(time), epoch_ms(time), epoch_us(time) from t order by n",
        "select date_trunc('week', time), cast(time as varchar) from t order by time desc",
        "select time + interval (n) day, time - interval 1 hour from t order by n",
        "select n / 3, n * 1.5 / 7, -n // 3 from t order by n",
        "select round(12345.678 * n / 1, 2 - cast(n as int)) from t order by n",
        "select * from t semi join (select 'a_%' as name) as u using (name)",
        "select * exclude (time) replace (n + 1 as n) from t order by 1",
        """select n, sum(n) over w - n from t window w as (order by n)
            qualify n * 2 > max(n) over () order by time""",
        """select * from (with a as (select 1) select * from a) as x,
            (with a as (select 2) select * from a) as y""",
        """with a as (select n % 2 as k, sum(n) as s from t group by 1)
            select a.s, b.s from a join a as b on a.k < b.k""",
        *(f"select n from t where name = {literal(name)}" for _, name, _ in ROWS[1:]),
        *(f"select n from t where {matches('name', [p])}" for p in ("a\\*", "a_%*", "*${*")),
    ],
)
def test_both_engines_give_the_same_rows(engines, query):
    ours, theirs = (db.rows(query) for db in engines)
    assert ours == theirs != []


def test_a_table_is_numbered_without_a_window_over_all_of_it(engines, monkeypatch):
    from ledgerlib.spark import engine

    monkeypatch.setattr(engine, "SMALL_ROWS", 0)
    ours, theirs = engines
    ours.register("spread", ours.session.table("t").repartition(3))
    query = "select n, 2 * row_number() over (order by time desc, n) as place from {}"
    assert sorted(ours.rows(query.format("spread"))) == sorted(theirs.rows(query.format("t")))
    ours.table("placed", query.format("spread"))
    assert ours.session.table("placed").rdd.getNumPartitions() > 1


def test_a_view_follows_the_table_under_it(engines):
    for db in engines:
        db.table("under", "select 1 as n")
        db.view("above", "select * from under")
        db.table("under", "select n + 1 as n from above")
        assert db.value("select n from above") == 2


@pytest.mark.parametrize(
    "query", ["select nothing from t", "select (", "select list(n order by n) from t"]
)
def test_a_query_that_cannot_run_gets_one_line(engines, query):
    with pytest.raises(InputError, match=r"^Spark could not run this: .*$"):
        engines[0].rows(query)
