"""Journals for tests: the real exports, small written ones, and seeded random ones."""

import csv
import gzip
import json
import random
import subprocess
import sys
from collections import defaultdict
from datetime import datetime, timedelta
from pathlib import Path
from textwrap import dedent

DATA = Path(__file__).parent.parent / "data"
FIVE = "unbalanced,repeated-ref,broken-chain,balance-drift,overdraft"


def answers(name):
    """A file of the real system's own answers."""
    with gzip.open(DATA / f"{name}.gz", "rt", encoding="utf-8", newline="") as file:
        return json.load(file) if name.endswith(".json") else list(csv.DictReader(file))


def written(folder, **tables):
    """A folder with a CSV file for each keyword."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(dedent(text).lstrip(), encoding="utf-8")
    return folder


def saved(path, rows, header=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, header or list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def command(*arguments, **options):
    line = [sys.executable, "-m", "ledgerlib", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)


def errors(report):
    return [finding for finding in report.findings if finding.severity == "error"]


def essence(findings):
    """What must not depend on how the rows arrived."""
    return sorted((f.id, f.check, f.ref, f.expected, f.found, f.cause) for f in findings)


def generate(seed, entries=60, faults=4, unit=1):
    """The legs of interleaved entries with faults injected, and a table of balances."""
    rng = random.Random(seed)
    players = [f"p{number}" for number in range(6)]
    have = defaultdict(int)
    waiting, rows, applied = [], [], []

    def post(ref, legs, at):
        waiting.append([(ref, at, *leg) for leg in legs])
        while waiting and (len(waiting) > 2 or len(applied) <= 12 or rng.random() < 0.6):
            write_one_leg()

    def write_one_leg():
        entry = rng.choice(waiting)
        ref, at, account, asset, delta = entry.pop(0)
        if not entry:
            waiting.remove(entry)
        have[account, asset] += delta
        seq = (rows[-1]["seq"] if rows else 0) + rng.randint(1, 3)
        row = {"seq": seq, "ref": ref, "time": at, "account": account, "asset": asset}
        rows.append(row | {"delta": delta, "balance": have[account, asset]})

    kinds = rng.choices(["repeat", "overdraw", "edit", "lose", "balance", "state"], k=faults)
    planted = dict(zip(rng.sample(range(15, entries), faults), kinds, strict=True))
    for number in range(entries):
        at = datetime(2026, 3, 1, 0, 0, 1) + timedelta(hours=number * 3)
        asset, player = ("gold", "ore")[number % 2], players[number // 2 % 6]
        amount = rng.randint(1, 20) * unit
        if number < 12:
            legs = [("world/start", asset, -5000 * unit), (player, asset, 5000 * unit)]
        elif planted.get(number) == "repeat":
            post(*rng.choice(applied), at)
            continue
        elif planted.get(number) == "overdraw":
            legs = [(player, asset, -9000 * unit), ("world/shop", asset, 9000 * unit)]
        else:
            payer, payee = rng.sample([*players, "world/loot", "world/shop"], 2)
            legs = [
                (payer, asset, -amount - unit),
                (payee, asset, amount),
                ("world/tax", asset, unit),
            ]
            legs += [(payee, "gem", unit), ("world/loot", "gem", -unit)] * (rng.random() < 0.2)
        applied.append((f"op:{number}", legs))
        post(*applied[-1], at)
    while waiting:
        write_one_leg()

    stated = [{"account": a, "asset": s, "balance": total} for (a, s), total in have.items()]
    for kind in kinds:
        row = rng.choice(rows[24:])
        change = rng.choice([-1, 1]) * rng.randint(100, 999) * unit
        if kind == "lose":
            rows.remove(row)
        elif kind in ("edit", "balance"):
            row["delta" if kind == "edit" else "balance"] += change
        elif kind == "state":
            rng.choice(stated)["balance"] += change
    return rows, stated


def audit(rows, stated):
    """The five checks again, as a plain replay."""
    found = set()
    sums, times, totals, last = defaultdict(int), defaultdict(set), defaultdict(int), {}
    for row in sorted(rows, key=lambda row: row["seq"]):
        holding = row["account"], row["asset"]
        sums[row["ref"], row["time"], row["asset"]] += row["delta"]
        times[row["ref"]].add(row["time"])
        totals[holding] += row["delta"]
        if row["balance"] != last.get(holding, 0) + row["delta"]:
            found.add(("broken-chain", row["seq"], row["balance"]))
        if row["balance"] < 0 and not row["account"].startswith("world/"):
            found.add(("overdraft", *holding))
        last[holding] = row["balance"]
    found |= {("unbalanced", ref, asset, sum_) for (ref, _, asset), sum_ in sums.items() if sum_}
    found |= {("repeated-ref", ref, len(each)) for ref, each in times.items() if len(each) > 1}
    table = {(row["account"], row["asset"]): row["balance"] for row in stated}
    for holding in {*table, *totals}:
        if table.get(holding, 0) != totals[holding]:
            found.add(("balance-drift", *holding, totals[holding]))
    return found


def as_audited(findings):
    fields = {
        "broken-chain": ("seq", "found"),
        "overdraft": ("account", "asset"),
        "unbalanced": ("ref", "asset", "found"),
        "repeated-ref": ("ref", "found"),
        "balance-drift": ("account", "asset", "expected"),
    }
    return {(f.check, *(getattr(f, name) for name in fields[f.check])) for f in findings}
