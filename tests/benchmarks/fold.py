"""Speed and memory of the fold: `python tests/benchmarks/fold.py [COUNT]`.

Exits 1 below 200,000 requests a second through Ledger, or 50,000 ops a second through a reducer.
"""

import sys
import time
import tracemalloc

from ledgerlib import Ledger, Store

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


def peak_megabytes(work, count):
    """Peak memory for a log of `count` ops over a fixed state of 20,000 refs."""
    tracemalloc.start()
    work(count, 20_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main(count=500_000):
    slow = False
    for work, target in (verbs, 200_000), (intents, 200_000), (reducer, 50_000):
        start = time.process_time()
        work(count, count)
        rate = count / (time.process_time() - start)
        slow |= rate < target
        short, long = peak_megabytes(work, 20_000), peak_megabytes(work, 200_000)
        print(
            f"{work.__name__:8} {rate:9,.0f} a second (target {target:,}); "
            f"peak {short:.2f} MB after 20,000 ops, {long:.2f} MB after 200,000"
        )
    return slow


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
