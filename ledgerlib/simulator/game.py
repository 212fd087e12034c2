"""The players, their actions, a patch and a dupe, all played through `Ledger`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count, product
from random import Random

from ledgerlib.core.errors import InputError
from ledgerlib.fold.core import Movement
from ledgerlib.ledger import Ledger
from ledgerlib.simulator.gems import GemShop
from ledgerlib.simulator.simulation import Simulation

START = datetime(2026, 6, 1, tzinfo=UTC)
GOLD, MAIL, BLADE = "gold", "world/mail", "dragon-blade"
VALUES = {"herb": 6, "iron-ore": 14, "silk": 30, "potion": 25, "rune": 120, BLADE: 2500}
DROPS = {"herb": 50, "iron-ore": 30, "silk": 14, "rune": 5, BLADE: 0.6}
ZONES = {"Mirewood": 30, "Salt Flats": 45, "Ember Pass": 60}
ACTIONS = ("hunt", "gather", "quest", "sell", "shop", "craft", "trade", "dice", "mail")
# The share of players, the chance of playing on a day, actions a session, and a taste for each.
STYLES = {
    "casual": (55, 0.25, 4, (3, 2, 4, 2, 2, 0.5, 1, 1, 0.4)),
    "grinder": (20, 0.6, 8, (9, 4, 1, 2, 2, 0.5, 1, 0.3, 0.3)),
    "trader": (13, 0.6, 5, (1, 1, 2, 1, 1, 2, 7, 0.3, 0.8)),
    "gambler": (12, 0.4, 6, (3, 1, 2, 1, 1, 0, 1, 7, 0.3)),
}
PLATFORMS = ("pc", "phone", "console")
_STARTS = "Al Bry Cor Dun El Fen Gar Hal Is Jor Kes Lun Mor Nim Or Per Ros Syl Tam Vel"
_ENDS = "a dric wen ric ith mar ys ton ira vek"

Action = tuple[datetime, Callable[[], object]]


@dataclass(eq=False)
class Player:
    account: str
    name: str
    owner: str
    style: str
    days: range
    hour: float
    inbox: list[tuple[datetime, str, str, str, int]] = field(default_factory=list)


def simulate(
    seed: int = 1, days: int = 90, players: int = 150, incident: bool = True
) -> Simulation:
    """Play a small fantasy game. The same arguments give the same journal.

    Six tenths of the way in, a patch triples one zone's bounties and brings new players. With
    `incident`, someone later finds that mail can be both claimed and recalled.
    """
    if days < 10 or players < 10:
        raise InputError("A simulation needs at least 10 days and 10 players.")
    game = _Game(Random(seed), days, players)
    for day in range(days):
        actions = [action for player in game.players for action in game.session(player, day)]
        if incident and day == days * 5 // 6:
            actions += game.incident(START + timedelta(day, hours=20))
        for game.now, act in sorted(actions, key=lambda action: action[0]):
            act()
    # An owner's characters share a platform and a variant. Neither bears on the play for gold.
    draw = Random(f"owners {seed}")
    traits = {p.owner: (draw.choice(PLATFORMS), draw.choice("AB")) for p in game.players}
    rows = [(p.account, p.name, p.owner, p.style, *traits[p.owner]) for p in game.players]
    shop = GemShop(draw, {p.account: traits[p.owner][1] for p in game.players}, game.patch)
    return Simulation(game.ledger, rows, game.patch, game.duped, shop.play(game.logins))


class _Game:
    def __init__(self, random: Random, days: int, players: int) -> None:
        self.random, self.ledger, self.now, self.numbers = random, Ledger(), START, count(1)
        self.patch = START + timedelta(days * 6 // 10)
        self.duped: list[str] = []
        self.logins: list[tuple[datetime, str]] = []
        self.players: list[Player] = []
        names = ["".join(parts) for parts in product(_STARTS.split(), _ENDS.split())]
        random.shuffle(names)
        for n in range(players):
            [joins] = random.choices([0, days * 6 // 10, random.randrange(days)], [4, 2, 4])
            joins = 0 if n < 6 else min(days - 1, joins + random.randrange(3))
            stays = days if n < 6 else 4 + int(random.expovariate(1 / days))
            [style] = random.choices(list(STYLES), [share for share, *_ in STYLES.values()])
            name = names[n % len(names)] + str(n // len(names) or "")
            owner = f"user-{n - (n % 7 == 1):03}"  # every seventh is the previous one's alt
            stay, hour = range(joins, joins + stays), random.triangular(0, 21, 18)
            self.players.append(Player(f"p{n:03}", name, owner, style, stay, hour))

    def session(self, player: Player, day: int) -> Iterator[Action]:
        random, midnight = self.random, START + timedelta(day)
        _, keenness, length, tastes = STYLES[player.style]
        yield midnight, partial(self.return_mail, player)
        plays = random.random() < keenness * (1.3 if midnight.weekday() >= 5 else 1)
        if day not in player.days or not (plays or day == player.days[0]):
            return
        time = midnight + timedelta(seconds=int(3600 * (player.hour + random.random())))
        if day == player.days[0]:
            yield time, partial(self.world, player, "starter-pack", {GOLD: 300, "potion": 2})
        yield time, partial(self.log_in, player)
        for name in random.choices(ACTIONS, tastes, k=random.randint(1, length * 3 // 2)):
            time += timedelta(seconds=random.randint(20, 540))
            yield time, partial(getattr(self, name), player)

    def post(
        self,
        actor: str,
        kind: str,
        legs: Sequence[Movement],
        memo: str | None = None,
        related_ref: str | None = None,
    ) -> str | None:
        """The entry's ref, or None if someone could not afford it."""
        ref, legs = f"{kind}:{next(self.numbers)}", [leg for leg in legs if leg[2]]
        done = self.ledger.apply(ref, legs, kind, self.now, (), actor, None, related_ref, memo)
        return ref if done else None

    def world(
        self, player: Player, kind: str, changes: dict[str, int], memo: str | None = None
    ) -> str | None:
        legs = [_move(f"world/{kind}", player.account, *change) for change in changes.items()]
        return self.post(player.account, kind, [leg for pair in legs for leg in pair], memo)

    def has(self, player: Player, asset: str) -> int:
        return int(self.ledger.balance(player.account, asset))

    def about(self, amount: float, spread: float = 0.25) -> int:
        return max(1, round(amount * self.random.lognormvariate(0, spread)))

    def others(self, player: Player) -> list[Player]:
        today = (self.now - START).days
        here = [p for p in self.players if today - 1 in p.days and p is not player]
        return self.random.sample(here, len(here))

    def price(self, item: str) -> float:
        """What players pay each other. It creeps up, and faster once the patch adds gold."""
        drift = 0.002 * (self.now - START).days + 0.012 * max(0, (self.now - self.patch).days)
        return VALUES[item] * (1 + drift)

    def log_in(self, player: Player) -> None:
        self.world(player, "daily-login", {GOLD: 20})
        self.logins.append((self.now, player.account))
        while player.inbox:
            _, ref, _, asset, amount = player.inbox.pop(0)
            legs = _move(MAIL, player.account, asset, amount)
            self.post(player.account, "mail-claim", legs, None, ref)

    def return_mail(self, player: Player) -> None:
        while player.inbox and (self.now - player.inbox[0][0]).days >= 4:
            _, ref, sender, asset, amount = player.inbox.pop(0)
            self.post(sender, "mail-return", _move(MAIL, sender, asset, amount), "unclaimed", ref)

    def hunt(self, player: Player) -> None:
        zone = self.random.choice(list(ZONES))
        boost = 3 if zone == "Ember Pass" and self.now >= self.patch else 1
        self.world(player, "bounty", {GOLD: self.about(ZONES[zone] * boost)}, zone)
        if self.random.random() < 0.3:
            self.world(player, "repair", {GOLD: -self.about(85)})

    def gather(self, player: Player) -> None:
        [item] = self.random.choices(list(DROPS), list(DROPS.values()))
        self.world(player, "loot", {item: self.random.randint(1, 6 if VALUES[item] < 100 else 1)})

    def quest(self, player: Player) -> None:
        tier, reward = self.random.choice([("errand", 25), ("errand", 25), ("story", 70)])
        self.world(player, "quest", {GOLD: self.about(reward, 0.15)}, tier)

    def sell(self, player: Player) -> None:
        item = self.random.choice(["herb", "iron-ore", "silk"])
        if spare := min(self.has(player, item) // 2, 8):
            self.world(player, "vendor-sell", {item: -spare, GOLD: spare * VALUES[item] // 2}, item)

    def shop(self, player: Player) -> None:
        if self.has(player, GOLD) > 1500 and self.random.random() < 0.3:
            self.world(player, "housing", {GOLD: -self.random.choice([400, 600, 900])})
        elif self.has(player, "potion") > 3:
            self.world(player, "consume", {"potion": -self.random.randint(2, 4)})
        else:
            potions = self.random.randint(1, 4)
            self.world(player, "vendor-buy", {"potion": potions, GOLD: -30 * potions}, "potion")

    def craft(self, player: Player) -> None:
        recipes = [{"herb": -3, "potion": 1, GOLD: -5}, {"iron-ore": -4, "rune": 1, GOLD: -40}]
        self.world(player, "craft", self.random.choice(recipes))

    def trade(self, buyer: Player, item: str | None = None, markup: float = 1) -> None:
        item = item or self.random.choice(list(VALUES))
        for seller in self.others(buyer):
            if (stock := self.has(seller, item)) and seller.owner != buyer.owner:
                amount = self.random.randint(1, min(stock, 5))
                self.swap(buyer, seller, item, amount, markup)
                return

    def swap(self, buyer: Player, seller: Player, item: str, amount: int, markup: float) -> None:
        paid = self.about(amount * markup * self.price(item), 0.08)
        legs = _move(seller.account, buyer.account, item, amount)
        legs += [(buyer.account, GOLD, -paid), (seller.account, GOLD, paid - paid // 20)]
        self.post(buyer.account, "trade", [*legs, ("world/market-fee", GOLD, paid // 20)], item)

    def dice(self, player: Player) -> None:
        stake = min(self.has(player, GOLD) // 40 * 10, self.random.choice([50, 100, 200]))
        if self.world(player, "dice", {GOLD: -stake}, "stake") and self.random.random() < 0.46:
            self.world(player, "dice", {GOLD: 2 * stake}, "winnings")

    def mail(self, sender: Player) -> None:
        asset = self.random.choice([GOLD, GOLD, "herb", "potion"])
        others = self.others(sender)
        alts = [other for other in others if other.owner == sender.owner]
        amount = self.has(sender, asset) // self.random.randint(3, 12)
        if amount and others and (ref := self.send(sender, asset, amount)):
            (alts or others)[0].inbox.append((self.now, ref, sender.account, asset, amount))

    def send(self, sender: Player, asset: str, amount: int) -> str | None:
        postage = _move(sender.account, "world/postage", GOLD, 3)
        legs = [*_move(sender.account, MAIL, asset, amount), *postage]
        return self.post(sender.account, "mail-send", legs)

    def incident(self, time: datetime) -> Iterator[Action]:
        """A player and their alt double their gold three times. A mule then spends some."""
        duper, alt, mule = self.players[:3]
        steps: list[Callable[[], object]] = []
        parcels: list[tuple[str | None, int]] = []

        def send() -> None:
            amount = self.has(duper, GOLD) * 9 // 10
            parcels.append((self.send(duper, GOLD, amount), amount))

        def release(player: Player, kind: str, memo: str | None) -> None:
            ref, amount = parcels[-1]
            legs = _move(MAIL, player.account, GOLD, amount)
            if ref and (done := self.post(player.account, kind, legs, memo, ref)) and memo:
                self.duped.append(done)

        def give(giver: Player, taker: Player, amount: Callable[[], int]) -> None:
            self.post(giver.account, "gift", _move(giver.account, taker.account, GOLD, amount()))

        for _ in range(3):
            steps += [send, partial(release, alt, "mail-claim", None)]
            steps += [partial(release, duper, "mail-return", "recalled")]
            steps += [partial(give, alt, duper, lambda: parcels[-1][1])]
        steps += [partial(give, duper, mule, lambda: self.has(duper, GOLD) * 3 // 4)]
        steps += [partial(self.trade, mule, item, 1.1) for item in (BLADE, "rune", "silk") * 2]
        steps += [partial(self.world, mule, "housing", {GOLD: -900})]
        for step in steps:
            time += timedelta(seconds=self.random.randint(40, 400))
            yield time, step


def _move(giver: str, taker: str, asset: str, amount: int) -> list[Movement]:
    return [(giver, asset, -amount), (taker, asset, amount)]
