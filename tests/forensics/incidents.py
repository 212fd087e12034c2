"""Four kinds of dupe, played into a healthy simulated game, with the truth about each."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from random import Random

import pandas as pd

import ledgerlib

GOLD, MAIL = "gold", "world/mail"
COLUMNS = "time ref kind account asset delta balance related_ref actor"


@dataclass
class Game:
    """Entries are `(time, ref, kind, legs, actor, related_ref)`."""

    random: Random
    entries: list
    players: pd.DataFrame
    bad: dict = field(default_factory=dict)  # ref: the excess that it made
    makers: set = field(default_factory=set)
    mules: set = field(default_factory=set)
    unsaved: set = field(default_factory=set)  # refs whose sender's wallet sprang back
    numbers: count = field(default_factory=lambda: count(900_000))

    def __post_init__(self):
        self.now = self.random.choice(self.entries[len(self.entries) // 2 : -500])[0]

    def post(self, actor, kind, giver, taker, amount, after, related_ref=None):
        self.now += timedelta(seconds=self.random.randint(*after))
        ref = f"{kind}:{next(self.numbers)}"
        legs = [(giver, GOLD, -amount), (taker, GOLD, amount)]
        self.entries.append((self.now, ref, kind, legs, actor, related_ref))
        return ref

    def cast(self, size):
        """Players who are in the game by now."""
        here = sorted({actor for time, *_, actor, _ in self.entries if time < self.now})
        return self.random.sample(here, size)

    def stake(self, player):
        """Honest money to dupe, so that the player's later spending is still covered."""
        amount = self.random.randint(200, 3000)
        self.post(player, "top-up", "world/top-up", player, amount, (60, 600))
        return amount

    def journal(self):
        stated, rows = Counter(), []
        for time, ref, kind, legs, actor, related_ref in sorted(self.entries, key=lambda e: e[0]):
            for account, asset, delta in legs:
                stated[account, asset] += delta
                balance = None if account.startswith("world/") else stated[account, asset]
                rows.append((time, ref, kind, account, asset, delta, balance, related_ref, actor))
            if ref in self.unsaved:
                stated[legs[0][:2]] -= legs[0][2]
        postings = pd.DataFrame(rows, columns=COLUMNS.split(), dtype=object).convert_dtypes()
        table = [(*holding, balance) for holding, balance in stated.items()]
        balances = pd.DataFrame(table, columns=["account", "asset", "balance"])
        return ledgerlib.load(postings.assign(seq=postings.index), balances, self.players)


def healthy(seed, days=45, players=100):
    played = ledgerlib.simulate(seed, days, players, incident=False)
    entries = [
        (time, ref, kind, legs, actor, related_ref)
        for ref, legs, kind, time, _, actor, _, related_ref, _ in played.ledger.entries
    ]
    return Game(Random(seed), entries, played.players)


def refunded_twice(game):
    [duper] = game.cast(1)
    for _ in range(game.random.randint(1, 6)):
        amount = game.stake(duper)
        parcel = game.post(duper, "mail-send", duper, MAIL, amount, (30, 300))
        game.post(duper, "mail-return", MAIL, duper, amount, (30, 300), parcel)
        game.bad[game.post(duper, "mail-return", MAIL, duper, amount, (1, 600), parcel)] = amount
    game.makers.add(duper)


def springs_back(game):
    duper, friend = game.cast(2)
    for _ in range(game.random.randint(1, 6)):
        amount = game.stake(duper)
        ref = game.post(duper, "gift", duper, friend, amount, (30, 300))
        game.unsaved.add(ref)
        game.bad[ref] = amount
    game.makers.add(duper)


def runaway_faucet(game):
    """For up to two days, some of one kind's payouts are 20 to 200 times too large."""
    kind, times = game.random.choice(["quest", "bounty"]), game.random.choice([20, 50, 200])
    share, until = (
        game.random.choice([0.1, 0.5, 1]),
        game.now + timedelta(game.random.uniform(0.5, 2)),
    )
    for at, (time, ref, its_kind, legs, actor, _) in enumerate(game.entries):
        if its_kind == kind and game.now <= time < until and game.random.random() < share:
            larger = [(account, asset, delta * times) for account, asset, delta in legs]
            game.entries[at] = time, ref, kind, larger, actor, None
            game.bad[ref] = legs[1][2] * (times - 1)
            game.makers.add(actor)


def retry_storm(game):
    """A reward is retried every few seconds, and the gain is handed down a line of mules."""
    duper, *mules = game.cast(game.random.randint(3, 5))
    kind, gain = game.random.choice(["quest", "bounty"]), 0
    for _ in range(game.random.randint(1, 3)):
        reward = duper, kind, f"world/{kind}", duper, game.random.randint(20, 110)
        game.post(*reward, (600, 3000))
        for _ in range(game.random.randint(3, 25)):
            game.bad[game.post(*reward, (1, 5))] = reward[-1]
            gain += reward[-1]
    for giver, taker in zip([duper, *mules], mules, strict=False):
        game.post(giver, "gift", giver, taker, gain, (60, 900))
    game.makers.add(duper)
    game.mules |= set(mules)


INCIDENTS = refunded_twice, springs_back, runaway_faucet, retry_storm


def score(game, method="fifo"):
    """Counts of what a case over every lead got right and wrong."""
    forensics = game.journal().forensics
    case = forensics.case(finding=forensics.leads(), method=method)
    if game.unsaved:  # it shows at the wallet's next row, so it is known by its size
        found = Counter(each.units for each in (*case.excess.seeds, *case.excess.phantoms))
        truth = Counter(game.bad.values())
    else:
        found, truth = Counter({seed.row.ref for seed in case.excess.seeds}), Counter(set(game.bad))
    holders = case.holders()
    named = set(holders["account"][holders["role"].isin(["made it", "has it on paper"])])
    return Counter(
        ops=truth.total(),
        ops_named=found.total(),
        ops_right=(found & truth).total(),
        makers=len(game.makers),
        makers_named=len(named),
        makers_right=len(named & game.makers),
        mules=len(game.mules),
        mules_right=len(
            game.mules & set(holders["account"][holders["role"] == "got it for nothing"])
        ),
        excess=sum(game.bad.values()),
        traced=case.ends.total(),
        recovered=int(case.plan(unproved=True).recovery["recovered"].sum()),
    )
