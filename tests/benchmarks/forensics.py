"""How well and how fast the forensics work: `python -m tests.benchmarks.forensics [ROWS [SEEDS]]`.

Exits 1 if a history takes a second, or a trace three times the DuckDB peer's time.
"""

import sys
from collections import Counter, defaultdict
from copy import deepcopy
from statistics import median
from timeit import repeat

from ledgerlib import load
from tests.benchmarks.timing import in_turn, journal, ledgerlib, once, peer, python, table
from tests.forensics.incidents import INCIDENTS, healthy, score

FIRST_SEED = 2000  # none from here on was used in development


def incidents(seeds):
    totals, alarms = defaultdict(Counter), Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        game = healthy(seed)
        alarms.update(finding.check for finding in game.journal().verify().findings)
        for incident in INCIDENTS:
            incident(played := deepcopy(game))
            totals[incident.__name__] += score(played)
        totals[f"{incident.__name__}, by haircut"] += score(played, "haircut")
    ratios = {
        "Ops: precision": ("ops_right", "ops_named"),
        "Ops: recall": ("ops_right", "ops"),
        "Makers: precision": ("makers_right", "makers_named"),
        "Makers: recall": ("makers_right", "makers"),
        "Mules: recall": ("mules_right", "mules"),
        "Traced": ("traced", "excess"),
        "Recovered": ("recovered", "excess"),
    }
    rows = [
        [name, n["ops"], *(f"{n[a] / n[b]:.1%}" if n[b] else "" for a, b in ratios.values())]
        for name, n in totals.items()
    ]
    table("Simulated incidents", ["Incident", "Bad ops", *ratios], rows)
    print(f"\nFindings in the {seeds} healthy games: {dict(alarms) or 'none'}")


def time_history(folder):
    """Print the seconds that the history of a player takes, and a ref that paid them."""
    loaded = load(folder)
    [(ref, account)] = loaded.db.rows(
        """select ref, account from postings where kind = 'quest' and delta > 0
        and seq >= (select (min(seq) + max(seq)) // 2 from postings) order by seq limit 1"""
    )
    print(median(repeat(lambda: loaded.history(account), number=1, repeat=3)), ref)


def speed(rows):
    folder = journal("vixen", rows)
    code = "import sys, tests.benchmarks.forensics as this; this.time_history(sys.argv[1])"
    seconds, ref = once(python("-c", code, folder)).output.split()
    history = float(seconds)
    trace = ledgerlib("trace", folder, "--ref", ref, "--method")
    duckdb, *traces = in_turn(peer("duckdb", folder), [*trace, "fifo"], [*trace, "haircut"])
    header = ["History, once loaded", "DuckDB peer", "Trace by FIFO", "Trace by haircut"]
    table(f"Forensics, {rows:,} postings", header, [[f"{history:.2f} s", duckdb, *traces]])
    return history >= 1 or any(each.seconds >= 3 * duckdb.seconds for each in traces)


def main(rows=10_000_000, seeds=20):
    # The timings go first, because a child process inherits our peak memory.
    too_slow = speed(rows)
    incidents(seeds)
    return too_slow


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
