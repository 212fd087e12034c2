"""How well and how fast the forensics work.

    python -m tests.benchmarks.forensics incidents [FIRST_SEED] [SEEDS]
    python -m tests.benchmarks.forensics speed FOLDER  # a large journal in the Vixen layout

`speed` exits 1 if a history takes a second, or a trace three times the DuckDB peer's time.
"""

import sys
from collections import Counter, defaultdict
from copy import deepcopy
from statistics import median
from timeit import repeat

from ledgerlib import load
from tests.benchmarks.timing import in_turn, ledgerlib, peer, table
from tests.forensics.incidents import INCIDENTS, healthy, score


def incidents(first=2000, seeds=20):
    totals, alarms = defaultdict(Counter), Counter()
    for seed in range(int(first), int(first) + int(seeds)):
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


def speed(folder):
    journal = load(folder)
    [(ref, account)] = journal.db.rows(
        """select ref, account from postings where kind = 'quest' and delta > 0
        and seq >= (select (min(seq) + max(seq)) // 2 from postings) order by seq limit 1"""
    )
    history = median(repeat(lambda: journal.history(account), number=1, repeat=3))
    trace = ledgerlib("trace", folder, "--ref", ref, "--method")
    duckdb, *traces = in_turn(peer("duckdb", folder), [*trace, "fifo"], [*trace, "haircut"])
    header = ["History, once loaded", "DuckDB peer", "Trace by FIFO", "Trace by haircut"]
    table("Forensics", header, [[f"{history:.2f} s", duckdb, *traces]])
    return history >= 1 or any(each.seconds >= 3 * duckdb.seconds for each in traces)


if __name__ == "__main__":
    sys.exit({"incidents": incidents, "speed": speed}[sys.argv[1]](*sys.argv[2:]))
