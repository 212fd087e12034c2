"""Spark with two executor processes against DuckDB, and how evenly its tasks are loaded.

python -m tests.benchmarks.spark [FOLDER]
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import ledgerlib
from tests.benchmarks.timing import journal, table

PARTITIONS = 32
LOOPBACK = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.log.level": "OFF",
    "spark.sql.warehouse.dir": tempfile.gettempdir(),
    "spark.ui.enabled": False,
    "spark.ui.showConsoleProgress": False,
}
WORKS = {
    "verify": lambda journal: journal.verify().to_json(),
    "balances": lambda journal: journal.balances().to_csv(),
    "flows": lambda journal: journal.flows().to_csv(),
}


def two_executors(folder):
    """A master, two workers and their executors on this machine, with a log of their tasks."""
    import pyspark

    # The workers write under Spark's home, so they get one of their own.
    home = folder / "home"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    os.environ.update(SPARK_HOME=str(home), SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13")
    settings = LOOPBACK | {
        "spark.executor.memory": "2g",
        "spark.sql.shuffle.partitions": PARTITIONS,
        # Merging small partitions would hide how the rows were spread.
        "spark.sql.adaptive.coalescePartitions.enabled": False,
        "spark.eventLog.enabled": True,
        "spark.eventLog.compress": False,
        "spark.eventLog.rolling.enabled": False,
        "spark.eventLog.dir": str(folder),
    }
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,2048]")
    return builder.config(map=settings).getOrCreate()


def tasks(log):
    """The executors that worked, and the rows that each task of each stage took from a shuffle."""
    executors, stages = set(), defaultdict(list)
    with log.open(encoding="utf-8") as lines:
        for line in lines:
            if line.startswith('{"Event":"SparkListenerTaskEnd"'):
                event = json.loads(line)
                executors.add(event["Task Info"]["Executor ID"])
                read = event.get("Task Metrics", {}).get("Shuffle Read Metrics", {})
                stages[event["Stage ID"]].append(read.get("Total Records Read", 0))
    return sorted(executors), [sorted(rows) for rows in stages.values()]


def measure(export):
    def timed(work, *arguments, **options):
        start = time.perf_counter()
        return work(*arguments, **options), time.perf_counter() - start

    local, works = ledgerlib.load(export), {}
    with tempfile.TemporaryDirectory() as folder:
        session = two_executors(Path(folder))
        remote, load_seconds = timed(ledgerlib.load, export, engine=session)
        for name, work in WORKS.items():
            (ours, seconds), (theirs, local_seconds) = timed(work, remote), timed(work, local)
            works[name] = {"same": ours == theirs, "spark": seconds, "duckdb": local_seconds}
        log = Path(folder, session.sparkContext.applicationId)
        session.stop()
        executors, stages = tasks(log)
    busiest = "select account, asset, count(*) from postings group by all order by 3 desc limit 1"
    return {
        "load": load_seconds,
        "works": works,
        "findings": len(local.verify().findings),
        "executors": executors,
        "stages": stages,
        "postings": local.db.value("select count(*) from postings"),
        "busiest": local.db.rows(busiest)[0],
    }


def main(export):
    found = measure(export)
    rows = [
        (name, f"{work['spark']:.1f} s", f"{work['duckdb']:.1f} s", work["same"])
        for name, work in found["works"].items()
    ]
    title = f"{found['postings']:,} postings on two executors, loaded in {found['load']:.0f} s"
    table(title, ["Work", "Spark", "DuckDB", "Same result"], rows)
    largest = sorted(found["stages"], key=max, reverse=True)[:8]
    rows = [(len(s), *(f"{n:,}" for n in (sum(s), s[len(s) // 2], s[-1]))) for s in largest]
    title = "The stages with the largest tasks; {0} has {2:,} rows of {1}".format(*found["busiest"])
    table(title, ["Tasks", "Rows", "Median task", "Largest task"], rows)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else journal("vixen", 1_000_000))
