"""What docs/players.md says of segments, progress and experiments, over the model's `Books`."""

import math
import statistics
from collections import defaultdict

from tests.audit.model import grouped, within

NONE = "(none)"


class Players:
    """A journal's gold by segment. `levels` gives each exported leg's kept value, by its `id`."""

    def __init__(self, books, levels, styles):
        self.books, self.levels, self.styles = books, levels, styles
        self.legs = [leg for leg in books.exported if leg.account_class != "world"]
        self.first_day = {}
        for leg in self.legs:
            if leg.account_class == "holder":
                holder = books.holder(leg.account)
                self.first_day[holder] = min(leg.day, self.first_day.get(holder, leg.day))
        self.shares = list(self.share_out())

    def holder(self, leg):
        return self.books.holder(leg.account) if leg.account_class == "holder" else None

    def value(self, column, leg, day=None):
        if leg is None:
            return NONE
        if column == "age":
            holder = self.holder(leg)
            return ((day or leg.day) - self.first_day[holder]).days if holder else NONE
        found = self.levels[id(leg)] if column == "level" else self.styles.get(leg.account)
        return NONE if found is None else found

    def share_out(self):
        """(the world's leg, the leg that bears a part of its flow, faucet, sink)."""
        for world, faucet, sink in self.books.world_flows:
            left = abs(faucet + sink)
            if world.asset != "gold" or not left:
                continue
            legs = self.books.entries[world.entry]
            parties = [x for x in legs if x.asset == "gold" and x.account_class != "world"]
            parties.sort(
                key=lambda x, size=left, paid=faucet > sink, kind=world.kind: (
                    x.account_class != "holder",
                    (x.delta > 0) != paid,
                    x.kind != kind,
                    abs(x.delta) != size,
                    -abs(x.delta),
                )
            )
            for party in parties or [None]:
                is_last = party is None or party is parties[-1]
                share = left if is_last else min(left, abs(party.delta))
                left -= share
                signed = share if faucet + sink > 0 else -share
                if share:
                    yield world, party, signed if faucet else 0, signed if sink else 0

    def flows(self, key, column):
        table = defaultdict(lambda: {"faucet": 0, "sink": 0})
        for world, party, faucet, sink in self.shares:
            row = table[*key(world), self.value(column, party)]
            row["faucet"] += faucet
            row["sink"] += sink
        return dict(table)

    def standings(self, column, day):
        """Each account's value, holder and gold at the end of a day, and the holder's days away."""
        legs = [leg for leg in self.legs if leg.day <= day]
        seen = {h: max(x.day for x in own) for h, own in grouped(legs, self.holder).items()}
        for own in grouped(legs, lambda leg: leg.account).values():
            known = [x for leg in own if (x := self.value(column, leg, day)) != NONE]
            if gold := [leg.delta for leg in own if leg.asset == "gold"]:
                holder = self.holder(own[0])
                yield known[-1] if known else NONE, holder, sum(gold), (day - seen[holder]).days

    def fortunes(self, column, day, active_days=math.inf):
        table = defaultdict(lambda: defaultdict(int))
        for value, holder, gold, away in self.standings(column, day):
            if holder and away < active_days:
                table[value][holder] += gold
        return table

    def wallets(self):
        """Each leg of a holder's gold, with what they had once its entry was done."""
        had = defaultdict(int)
        for legs in self.books.entries.values():
            own = [leg for leg in legs if leg.asset == "gold" and self.holder(leg)]
            for leg in own:
                had[self.holder(leg)] += leg.delta
            yield from ((leg, had[self.holder(leg)]) for leg in own)

    def progress(self, column):
        stages = defaultdict(dict)
        for leg, wallet in self.wallets():
            stages[self.value(column, leg)][self.holder(leg)] = wallet
        shares = [share for share in self.shares if share[1] and self.holder(share[1])]
        by_stage, table = grouped(shares, lambda share: self.value(column, share[1])), {}
        for stage, wallets in stages.items():
            ranked, count = sorted(wallets.values()), len(wallets)
            ranks = {"p25": 0.25, "median": 0.5, "p75": 0.75}
            table[stage] = {name: ranked[math.ceil(count * p) - 1] for name, p in ranks.items()}
            table[stage] |= {
                "players": count,
                "faucet": float(sum(faucet for *_, faucet, _ in by_stage[stage])) / count,
                "sink": float(sum(sink for *_, sink in by_stage[stage])) / count,
            }
        return table

    def time_to_afford(self, price):
        reached, last = {}, self.books.days[-1]
        for leg, wallet in self.wallets():
            if wallet >= price:
                reached.setdefault(self.holder(leg), self.value("age", leg))
        seen_for = {holder: (last - first).days for holder, first in self.first_day.items()}
        short, table = 1.0, {}
        for age in range(max(seen_for.values()) + 1):
            trying = [h for h, days in seen_for.items() if reached.get(h, days) >= age]
            if trying:
                short *= 1 - sum(reached.get(holder) == age for holder in trying) / len(trying)
            table[age] = {"share": 1 - short}
        return table

    def experiment(self, column, activity_of, start, end):
        """Each group's size, mean and variance, by activity."""
        groups = {}
        for leg in self.legs:
            if self.holder(leg) and within(leg.day, start, end):
                groups.setdefault(self.holder(leg), self.value(column, leg))
        members = grouped((h for h in groups if groups[h] != NONE), groups.get)
        nets = defaultdict(lambda: defaultdict(int))
        for world, party, faucet, sink in self.shares:
            is_member = party and groups.get(self.holder(party), NONE) != NONE
            if is_member and within(world.day, start, end):
                nets[activity_of(world.kind)][self.holder(party)] += faucet - sink
        return {
            (activity, group): (len(each), statistics.mean(each), statistics.variance(each))
            for activity, net in nets.items()
            for group, holders in members.items()
            if (each := [float(net[holder]) for holder in holders])
        }
