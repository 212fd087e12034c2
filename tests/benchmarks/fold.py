"""Speed and memory of the fold: `python -m tests.benchmarks.fold [OPS]`.

Exits 1 below 200,000 requests a second through Ledger, or 50,000 ops a second through a reducer.
"""

import sys
import time
import tracemalloc

from ledgerlib import Ledger, Store
from tests.benchmarks.timing import table

PLAYERS = [f"player-{n}" for n in range(10_000)]


def verbs(count, refs):
    ledger = Ledger(history=False)
    for n in range(count // 5):
        n %= refs // 5
        user, other = PLAYERS[n % 10_000], PLAYERS[n * 7 % 10_000]
        ledger.credit(user, "chips", 100, f"payout:{n}")
        ledger.debit(user, "chips", 20, f"buyin:{n}")
        ledger.transfer(user, other, "chips", 5, f"tip:{n}")
        ledger.hold(user, "chips", 50, f"bet:{n}")
        ledger.capture(f"bet:{n}", 30)


def intents(count, refs):
    ledger = Ledger(history=False)
    for n in range(count):
        n %= refs
        player = PLAYERS[n % 10_000]
        legs = [("world/loot", "gold", -10), (player, "gold", 9), ("world/sink", "gold", 1)]
        ledger.intent(player, "loot", str(n), legs, 1)


def reduce(state, op):
    state["Gold"] += op["Amount"]
    return state if state["Gold"] >= 0 else None


def reducer(count, _):
    store = Store({"Gold": 100, "Inventory": {f"item-{n}": 1 for n in range(20)}}, reduce)
    store.fold(
        {"Ops": ({"Id": f"s:{n}", "Kind": "Add", "Amount": n % 9 - 4} for n in range(count))}
    )


TARGETS = {verbs: 200_000, intents: 200_000, reducer: 50_000}  # ops a second


def peak_megabytes(work, count):
    """Peak memory for a log of `count` ops over a fixed state of 20,000 refs."""
    tracemalloc.start()
    work(count, 20_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def ops_a_second(work, count):
    start = time.process_time()
    work(count, count)
    return count / (time.process_time() - start)


def main(count=500_000):
    rates = {work: ops_a_second(work, count) for work in TARGETS}
    logs = min(count, 200_000) // 10, min(count, 200_000)

    def row(work):
        peaks = (f"{peak_megabytes(work, length):.2f} MB" for length in logs)
        return work.__name__, f"{rates[work]:,.0f}", f"{TARGETS[work]:,}", *peaks

    header = ["Work", "Ops a second", "Target", *(f"Peak after {length:,}" for length in logs)]
    table(f"The fold, {count:,} ops", header, map(row, TARGETS))
    return any(rates[work] < target for work, target in TARGETS.items())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
