"""Whole processes, timed in turn, with their peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

STORE = Path(os.environ.get("LEDGERLIB_BENCH_DATA", "out/bench"))
RUNS = int(os.environ.get("LEDGERLIB_BENCH_RUNS", "3"))


class Timing(NamedTuple):
    seconds: float
    megabytes: int
    output: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,} MB"


def journal(shape, rows):
    """A generated export. Another process makes it, since a child inherits our peak memory."""
    folder = STORE / f"{shape}-{rows}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(
            dir=STORE.mkdir(parents=True, exist_ok=True) or STORE
        ) as work:
            subprocess.run(
                python("-m", "tests.benchmarks.generate", f"{work}/new", shape, rows), check=True
            )
            Path(work, "new").rename(folder)
    return folder


def python(*arguments):
    return [sys.executable, *map(str, arguments)]


def ledgerlib(*arguments):
    return python("-m", "ledgerlib", *arguments)


def peer(name, folder):
    return python("-m", "tests.benchmarks.peers", name, folder)


def once(line, **options):
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(line, stdout=output, stderr=subprocess.STDOUT, **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read(1 << 16)
    if process.returncode not in (0, 1) or "Traceback" in text:
        raise SystemExit(f"{' '.join(line)} failed:\n{text}")
    return Timing(seconds, usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10), text)


def spilling(line):
    """The timing, and the peak size of the temporary folder, which must be left empty."""
    with tempfile.TemporaryDirectory(dir=STORE) as folder, ThreadPoolExecutor(1) as pool:
        timing, largest = pool.submit(once, line, env=os.environ | {"TMPDIR": folder}), 0
        while wait([timing], timeout=0.5).not_done:
            with suppress(FileNotFoundError):
                largest = max(largest, sum(f.stat().st_size for f in Path(folder).rglob("*")))
        assert not any(Path(folder).iterdir())
    return timing.result(), f"{largest // 2**20:,} MB"


def in_turn(*lines, runs=RUNS, before=lambda: None):
    """The median of each command, run by turns so that all meet the same weather."""
    rounds = [before() or [once(line) for line in lines] for _ in range(runs)]
    return [
        Timing(median(t.seconds for t in each), max(t.megabytes for t in each), each[-1].output)
        for each in zip(*rounds, strict=True)
    ]


def table(title, header, rows):
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
