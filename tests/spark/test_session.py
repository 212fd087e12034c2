import json
import subprocess
import sys

import psutil
import pytest

import ledgerlib
from ledgerlib import InputError
from tests.journals import DATA, command, written

EXPORT = DATA / "vixen/clean/parquet"
JOURNAL = """
    seq,ref,time,account,delta
    1,loot:1,2026-04-01T00:30:00Z,world/loot,-5
    2,loot:1,2026-04-01T00:30:00Z,ann,6
"""


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


def test_nothing_imports_the_extra_unless_asked():
    done = python(f"""import sys, ledgerlib
journal = ledgerlib.load({str(EXPORT)!r})
journal.verify(), journal.slice("gold").flows()
print({{"pyspark", "sqlglot"}} & set(sys.modules))""")
    assert done.stdout == "set()\n", done.stderr


def test_without_the_extra_the_install_command_is_given():
    done = python(f"""import sys, ledgerlib.cli
sys.modules["pyspark"] = None
sys.exit(ledgerlib.cli.main(["verify", {str(EXPORT)!r}, "--engine", "spark"]))""")
    assert done.returncode == 2
    assert 'pip install ".[spark]"' in done.stderr


def test_a_misspelt_engine_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'spark'"):
        ledgerlib.load(EXPORT, engine="sprak")


@pytest.mark.spark
def test_the_users_session_is_shared_and_left_as_it_was(spark, tmp_path):
    spark.sql("select 7 as n").createOrReplaceTempView("postings")
    before = spark.conf.getAll
    frame = spark.sql("select 'ann' as `from`, 'bo' as to, 3 as amount")
    one = ledgerlib.load(frame, engine=spark)
    other = ledgerlib.load(written(tmp_path, journal=JOURNAL), engine="spark")
    assert one.balances()["balance"].tolist() == [-3, 3]
    assert other.flows()["period"].tolist() == ["2026-04-01"]
    assert spark.conf.getAll == before
    assert type(spark).getActiveSession() is spark
    assert [view.viewName for view in spark.sql("show views in global_temp").collect()] == [
        "postings"
    ]
    assert spark.table("postings").first().n == 7
    assert other.db.session.conf.get("spark.sql.shuffle.partitions") == "2"
    with pytest.raises(InputError, match="not int"):
        ledgerlib.load(frame, engine=3)


@pytest.mark.spark
def test_the_command_starts_spark_on_loopback_and_prints_only_results(pyspark, tmp_path):
    arguments = [
        "verify",
        written(tmp_path, journal=JOURNAL),
        "--only",
        "unbalanced",
        "--format",
        "json",
    ]
    line = [sys.executable, "-m", "ledgerlib", *arguments, "--engine", "spark"]
    listening = set()
    with psutil.Popen(line, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        while process.poll() is None:
            try:
                for child in process.children(recursive=True):
                    sockets = child.net_connections()
                    listening |= {each.laddr.ip for each in sockets if each.status == "LISTEN"}
                process.wait(0.3)
            except psutil.Error:
                continue
        printed = process.stdout.read()
    assert json.loads(printed) == json.loads(command(*arguments).stdout)
    assert process.wait() == 1
    assert listening
    assert all(address.endswith(("127.0.0.1", "::1")) for address in listening), listening
    assert [path.name for path in tmp_path.iterdir()] == ["journal.csv"]
