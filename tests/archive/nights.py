"""A seeded game whose nightly exports do all that healthy ones do, and into which faults go."""

import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count
from uuid import UUID

from tests.journals import saved

SYSTEMS = ("legs", "legs with balances", "one-sided", "Vixen", "Pithy")
FAULTS = ("drift", "repeat", "lost leg", "frozen table", "ghost")
WORLD = "world/bank"


@dataclass
class Row:
    id: int
    entry: int
    ref: str
    time: datetime
    account: str
    delta: int
    balance: int
    is_transfer: bool


@dataclass
class Export:
    folder: object
    complete: bool = False
    has_table: bool = True


@dataclass
class Game:
    system: str
    rng: random.Random
    now: datetime = datetime(2026, 3, 1)
    rows: list = field(default_factory=list)
    balances: Counter = field(default_factory=Counter)
    created: dict = field(default_factory=dict)
    purged: list = field(default_factory=list)
    forged: Counter = field(default_factory=Counter)  # what the table has beyond the rows
    frozen: dict | None = None
    sent: set = field(default_factory=set)
    entries: count = field(default_factory=count)
    last_id: int = 0
    needs_complete: bool = False
    last_table: dict = field(default_factory=dict)
    spared: set = field(default_factory=set)  # whom a fault is about, so never purged

    def __post_init__(self):
        self.has_world_rows = self.system not in ("one-sided", "Pithy")
        self.config = {"checks": {"skew_minutes": 10}}
        if self.system == "one-sided":
            self.config["journal"] = {"one_sided": True}
        for n in range(14):
            self.sign_up(f"p{n}")
        self.starts_late = self.rng.random() < 0.4
        if self.starts_late:
            for _ in range(70):
                self.play(minutes=20)
            self.sent = {id(row) for row in self.rows}
            self.unexported = list(self.rows)
        else:
            self.unexported = []

    def post(self, ref, legs, seconds=1):
        self.now += timedelta(seconds=seconds)
        entry, is_transfer = next(self.entries), WORLD not in dict(legs)
        for account, delta in legs:
            self.balances[account] += delta
            if account != WORLD or self.has_world_rows:
                reused = self.system == "Pithy" and self.rows
                self.last_id = (self.rows[-1].id if reused else self.last_id) + 1
                balance = self.balances[account]
                row = Row(self.last_id, entry, ref, self.now, account, delta, balance, is_transfer)
                self.rows.append(row)

    def sign_up(self, name):
        self.post(f"signup:{name}", [(WORLD, -1000), (name, 1000)], seconds=600)
        self.created[name] = self.now

    def play(self, minutes=0, players=None):
        # The first three never play, so that some holdings are dormant.
        one, other = self.rng.sample(players or list(self.created)[3:], 2)
        amount, ref = self.rng.randint(1, 60), next(self.entries)
        kind, legs = self.rng.choice([
            ("quest", [(WORLD, -amount), (one, amount)]),
            ("shop", [(one, -amount), (WORLD, amount)]),
            ("gift", [(one, -amount), (other, amount)]),
        ])  # fmt: skip
        self.post(f"{kind}:{ref}", legs, seconds=minutes * 60 + self.rng.randint(1, 20))

    def purge(self):
        """Most often the holder of the newest row, whose id Pithy then gives out again."""
        name = self.rng.choice([self.rows[-1].account, self.rng.choice(list(self.created))])
        if name in self.spared or name == WORLD or (self.starts_late and self.system != "Pithy"):
            return
        erased = [row for row in self.rows if row.account == name]
        # Half of a double entry that no export has seen would be a lost leg like any other.
        if self.has_world_rows and not self.sent.issuperset(map(id, erased)):
            return
        self.unexported += erased  # kept, so that no later row has the identity of one
        self.rows = [row for row in self.rows if row.account != name]
        del self.balances[name], self.created[name]
        self.purged.append(name)
        self.needs_complete = self.system != "Pithy"

    def plant(self, fault):
        """Gives whether this game can have it."""
        busy = [row.account for row in self.rows[-6:] if row.account != WORLD]
        name = self.rng.choice([*busy, *self.spared, *list(self.created)[:3]])
        if fault == "ghost":
            name = self.purged.pop() if self.purged else "nobody"
        self.spared.add(name)
        if fault in ("drift", "ghost"):
            self.forged[name] += self.rng.choice([-2 * self.forged[name] or 7, 300, 9_000_000])
        elif fault == "repeat":
            self.post("prize:1", [(WORLD, -50), (name, 50)], seconds=60)
            self.post("prize:1", [(WORLD, -50), (name, 50)], seconds=60)
        elif fault == "frozen table":
            self.frozen = self.last_table
        if fault in ("drift", "repeat") and name not in self.created:
            self.created[name] = self.now

    def night(self, folder, may_purge, fault=None):
        """A day of play, and its export, around which the game is busy."""
        rng = self.rng
        if may_purge and rng.random() < 0.4:
            self.purge()
        self.now += timedelta(hours=2)
        if self.purged and rng.random() < 0.5:
            self.sign_up(self.purged.pop())
        if fault:
            self.plant(fault)
        for _ in range(12):
            self.play(minutes=100)
        moments = []
        for _ in range(7):
            self.play()
            moments.append((len(self.rows), self.table()))
        at = rng.randint(2, 4)
        table_at = at + rng.choice([0, 0, -2, -1, 1, 2])
        end, table = moments[at][0], self.frozen or moments[table_at][1]
        self.last_table = table
        visible, last = self.rows[:end], self.rows[end - 1]
        is_long = visible[-2].entry == last.entry
        if fault == "lost leg" and is_long:
            self.spared |= {last.account, visible[-2].account} - {WORLD}
            self.unexported.append(self.rows.pop(end - 1))
            visible.pop()
        elif is_long and rng.random() < 0.3:
            visible.pop()
        elif rng.random() < 0.4:
            visible, table = self.with_one_in_flight(visible, table, table_at - at)
        self.has_fault = bool(fault) and (fault != "lost leg" or (is_long and self.has_world_rows))

        complete, self.needs_complete = self.needs_complete, False
        overlap = {id(row) for row in visible[-rng.choice([1, 40, 1000]) :]}
        hidden = {id(row) for row in self.unexported}
        rows = [
            row
            for row in visible
            if id(row) not in hidden
            and (complete or id(row) in overlap or id(row) not in self.sent)
        ]
        self.sent |= set(map(id, rows))
        has_table = bool(fault or complete or self.system == "Pithy" or rng.random() < 0.9)
        has_table |= not may_purge
        self.write(folder, rows, table if has_table else None)
        return Export(folder, complete, has_table)

    def with_one_in_flight(self, visible, table, table_ahead):
        """The entry before the last has its ids, and is not yet committed."""
        entries = sorted({row.entry for row in visible})
        late = [row for row in visible if row.entry == entries[-2]]
        touched = {row.account for row in visible if row.entry == entries[-1]}
        if table_ahead < 0 or self.frozen or touched & {row.account for row in late}:
            return visible, table
        if not table_ahead:
            table = dict(table)
            for row in late:
                if row.account in table:
                    table[row.account] = (table[row.account][0] - row.delta, table[row.account][1])
        return [row for row in visible if row not in late], table

    def table(self):
        names = {*self.created, *self.forged}
        return {
            name: (self.balances[name] + self.forged[name], self.created.get(name, self.now))
            for name in sorted(names)
        }

    def write(self, folder, rows, table):
        journal, balances = WRITERS.get(self.system, plain)(self, rows, table or {})
        saved(folder / "journal.csv", journal)
        if table:
            saved(folder / "balances.csv", balances)


def plain(game, rows, table):
    journal = [
        {"seq": r.id, "time": r.time, "ref": r.ref, "account": r.account, "delta": r.delta}
        | ({} if game.system == "legs" else {"balance": r.balance})
        for r in rows
    ]
    return journal, [{"account": name, "balance": has} for name, (has, _) in table.items()]


def vixen(_, rows, table):
    def player(name):
        uuid = UUID(bytes=name.encode().ljust(16, b"a"))
        return name if name == WORLD else f"{uuid}/{uuid}"

    actor = player("server").partition("/")[0]
    journal = [
        {"sequence": r.id, "op_account": actor, "op_character": actor, "op_kind": "op"}
        | {"op_id": r.ref, "account": player(r.account), "asset": "currency/gold"}
        | {"delta": r.delta, "balance": r.balance, "recorded": r.time}
        for r in rows
    ]
    return journal, [
        {"account": player(name), "asset": "currency/gold", "quantity": has}
        for name, (has, _) in table.items()
    ]


def pithy(_, rows, table):
    def millis(time):
        return int((time - datetime(1970, 1, 1)).total_seconds() * 1000)

    def written(row):
        kind, ref, related = "credit" if row.delta > 0 else "debit", row.ref, ""
        if row.is_transfer:
            side, other = ("in", "out") if row.delta > 0 else ("out", "in")
            kind, ref, related = f"transfer_{side}", f"{row.ref}:{side}", f"{row.ref}:{other}"
        return {"id": row.id, "ref": ref, "user_id": row.account, "currency": "chips"} | {
            "kind": kind,
            "amount": abs(row.delta),
            "related_ref": related,
            "created_at": millis(row.time),
        }

    return list(map(written, rows)), [
        {
            "user_id": name,
            "currency": "chips",
            "balance": has,
            "held": 0,
            "created_at": millis(made),
        }
        for name, (has, made) in table.items()
    ]


WRITERS = {"Vixen": vixen, "Pithy": pithy}
