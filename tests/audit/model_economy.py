"""What docs/economy.md and docs/what-if.md say, over the model's `Books`."""

import math
from collections import defaultdict
from dataclasses import replace
from datetime import date
from fractions import Fraction

from tests.audit.model import grouped, holding_of, period_of, totals, within

PERCENTILES = {"p10": 10, "p25": 25, "median": 50, "p75": 75, "p90": 90, "p99": 99}


def ratio(top, bottom):
    return float(top) / float(bottom) if bottom > 0 else None


def supply(books, asset, by, dormant_days, start=None, end=None):
    by_day = grouped(books.owned, lambda leg: leg.day)
    flows = books.flows(lambda leg: leg.day, lambda leg: leg.asset == asset)
    periods = books.periods(by, start, end)
    if any(leg.asset == asset for leg in by_day.get(None, [])) and not (start or end):
        periods = {"undated": [None], **periods}
    balances, last_seen, escrow = defaultdict(int), {}, 0

    def post(day):
        nonlocal escrow
        for leg in by_day.get(day, []):
            holder = books.holder(leg.account)
            if leg.account_class == "holder":
                last_seen[holder] = max(day or date.max, last_seen.get(holder, date.min))
            if leg.asset == asset and leg.account_class == "holder":
                balances[holder] += leg.delta
            elif leg.asset == asset:
                escrow += leg.delta
        return sum(balances.values()) + escrow

    closing, table = 0, {}
    if start or end:
        for day in [None, *(day for day in books.days if start and day < start)]:
            closing = post(day)
    for period, days in periods.items():
        opening, closings = closing, [post(day) for day in days]
        closing = closings[-1]
        faucet = sum(flows[day]["faucet"] for day in days if day in flows)
        sink = sum(flows[day]["sink"] for day in days if day in flows)
        moved = [
            leg
            for day in days
            for leg in by_day.get(day, [])
            if leg.asset == asset and leg.account_class == "holder"
        ]
        active = len({books.holder(leg.account) for leg in moved})
        dormant = sum(
            balance
            for holder, balance in balances.items()
            if days[-1] and (days[-1] - last_seen[holder]).days >= dormant_days
        )
        spent = -sum(leg.delta for leg in moved if leg.delta < 0)
        table[period] = {
            "opening": opening,
            "faucet": faucet,
            "sink": sink,
            "unseen": 0,
            "unexplained": closing - opening - faucet + sink,
            "closing": closing,
            "circulating": closing - dormant - escrow,
            "dormant": dormant,
            "escrow": escrow,
            "active_holders": active,
            "sink_ratio": ratio(sink, faucet),
            "velocity": ratio(spent * 30, sum(closings)) if days[-1] else None,
            "net_per_holder": ratio(faucet - sink, active),
        }
    return table


def holders_legs(legs, asset):
    return [leg for leg in legs if leg.asset == asset and leg.account_class == "holder"]


def fortunes(books, legs, asset):
    return totals(holders_legs(legs, asset), lambda leg: books.holder(leg.account))


def spread(balances):
    ranked = sorted(balances)
    count = len(ranked)
    floored = [max(balance, 0) for balance in ranked]
    # Each holder is the richer of a pair `rank` times, and the poorer in the rest of their pairs.
    differences = 2 * sum((2 * rank - count + 1) * x for rank, x in enumerate(floored))
    return {
        "holders": count,
        "total": sum(ranked),
        "mean": ratio(sum(ranked), count),
        **{name: ranked[math.ceil(count * p / 100) - 1] for name, p in PERCENTILES.items()},
        "richest": ranked[-1],
        "gini": ratio(differences, 2 * count * sum(floored)),
    }


def wealth_by(books, asset, group_of):
    balances = fortunes(books, books.owned, asset)
    groups = grouped(balances, group_of)
    return {group: spread(balances[x] for x in holders) for group, holders in groups.items()}


def wealth_history(books, legs, asset, by):
    by_day = grouped(holders_legs(legs, asset), lambda leg: leg.day)
    balances, table = fortunes(books, by_day.get(None, []), asset), {}
    for days in books.periods(by).values():
        for day in days:
            for leg in by_day.get(day, []):
                balances[books.holder(leg.account)] += leg.delta
        if balances:
            table[days[-1]] = spread(balances.values())
    return table


def swap_in(books, legs, currency):
    """The (item, market, quantity, value) of an entry that gives a price."""
    assets = {leg.asset for leg in legs}
    if len(assets) != 2 or currency not in assets:
        return None
    if any(leg.account_class == "escrow" or leg.reversal for leg in legs):
        return None
    [item] = assets - {currency}
    goods = totals(holders_legs(legs, item), lambda leg: leg.account)
    money = totals(holders_legs(legs, currency), lambda leg: leg.account)
    buyers = [account for account, quantity in goods.items() if quantity > 0]
    sellers = [account for account, quantity in goods.items() if quantity < 0]
    if len(buyers) == 1 and len(sellers) <= 1 and money[buyers[0]] < 0:
        return item, "players" if sellers else "vendor sells", goods[buyers[0]], -money[buyers[0]]
    if not buyers and len(sellers) == 1 and money[sellers[0]] > 0:
        return item, "vendor buys", -goods[sellers[0]], money[sellers[0]]
    return None


def prices(books, currency, by):
    table = defaultdict(lambda: {"trades": 0, "quantity": 0, "value": 0})
    for legs in books.entries.values():
        if swap := swap_in(books, legs, currency):
            item, market, quantity, value = swap
            row = table[period_of(legs[0].day, by), item, market]
            row["trades"] += 1
            row["quantity"] += quantity
            row["value"] += value
    return {
        key: row | {"price": ratio(row["value"], row["quantity"])} for key, row in table.items()
    }


def price_index(price_table):
    baskets = defaultdict(dict)
    for (period, item, market), row in sorted(price_table.items()):
        if period != "undated":
            baskets[period, market][item] = row
    table, latest = {}, {}
    for (period, market), now in baskets.items():
        index, before = latest.get(market, (100.0, now))
        shared = now.keys() & before.keys()
        if not shared:
            continue

        def cost(priced, bought, items=shared):
            return sum(priced[item]["price"] * float(bought[item]["quantity"]) for item in items)

        laspeyres = cost(now, before) / cost(before, before)
        paasche = cost(now, now) / cost(before, now)
        index *= math.sqrt(laspeyres * paasche)
        latest[market] = index, now
        table[period, market] = {"index": index, "items": len(shared)}
    return table


def part_of(amount, rate, unit):
    """A share of an amount, rounded towards zero at the journal's precision."""
    return math.trunc(Fraction(amount) * Fraction(rate) / Fraction(unit)) * unit


def under_rules(legs, asset, scale, tax, unit):
    """An entry's legs with the rules' adjustments. A scaled entry must have one holder."""
    kind = next((leg for leg in legs if leg.account_class == "world"), legs[0]).kind
    changes = []
    if kind in scale:
        taken = -sum(x.delta for x in legs if x.asset == asset and x.account_class == "world")
        if taken:
            [payer] = (x for x in legs if x.asset == asset and x.account_class != "world")
            changes.append((replace(payer, kind=kind), part_of(taken, scale[kind], unit) - taken))
    for leg in holders_legs(legs, asset):
        if leg.kind in tax and leg.delta > 0:
            changes.append((leg, -part_of(leg.delta, tax[leg.kind], unit)))
    adjusted = list(legs)
    for leg, change in changes:
        adjusted.append(replace(leg, delta=change))
        adjusted.append(replace(leg, account="world/rule", account_class="world", delta=-change))
    return adjusted


def what_if(books, asset, unit, scale, tax, start=None, end=None):
    """The legs that would have been applied, and a row for each entry that would not."""
    actual, imagined = defaultdict(int), defaultdict(int)
    applied, refusals, refused_refs = [], [], set()
    for legs in books.entries.values():
        first = legs[0]
        for leg in legs:
            actual[holding_of(leg)] += leg.delta
        if within(first.day, start, end):
            legs = under_rules(legs, asset, scale, tax, unit)
        changes = totals((leg for leg in legs if leg.account_class != "world"), holding_of)
        short = [
            holding
            for holding, change in changes.items()
            if change < 0 and imagined[holding] + change < min(0, actual[holding])
        ]
        falls = first.related_ref in refused_refs
        if short or falls:
            if first.ref:
                refused_refs.add(first.ref)
            reasons = [(*holding, -changes[holding], imagined[holding]) for holding in short]
            refusals.append(
                {
                    "leg": first,
                    "kinds": {leg.kind for leg in legs},
                    "falls": falls,
                    "short": reasons,
                }
            )
            continue
        for holding, change in changes.items():
            imagined[holding] += change
        applied += legs
    return applied, refusals
