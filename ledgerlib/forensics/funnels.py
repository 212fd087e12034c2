"""Rings in which many accounts send most of what they earn, for nothing, to a few."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from ledgerlib.checks import parcels
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.frames import frame
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import cell, count
from ledgerlib.sources.source import Source

sql = Queries(__file__)

ROLES = FEEDER, RELAY, COLLECTOR = "feeder", "relay", "collector"
LEAST_SHARE = 0.1  # of the giver's income, for a taker to be one of their few
FEWEST_FEEDERS, FEEDERS_PER_COLLECTOR = 5, 3


class Link(NamedTuple):
    giver: str
    taker: str
    gifts: int
    amount: Amount
    giver_income: Amount
    taker_income: Amount


class Member(NamedTuple):
    account: str
    role: str
    amount: Amount
    evidence: str


def funnels(source: Source, asset: str) -> pd.DataFrame:
    """`ring, account, role, amount, evidence`. `attrs` has the links, for the chart."""
    with source.db.scratch() as db:
        parcel_legs = sql("no_parcels")
        if db.rows("select 1 from movements where class = 'escrow' limit 1"):
            parcel_legs = Raw(f"select * from {parcels.match(db, source).paired_legs}")
        gifts = db.table("gifts", sql("gifts", asset=asset, parcel_legs=parcel_legs))
        incomes = db.table("incomes", sql("incomes", asset=asset))
        query = sql("links", gifts=gifts, incomes=incomes, least_share=LEAST_SHARE)
        links = [Link(*row) for row in db.rows(query)]
    sent, received = defaultdict(list), defaultdict(list)
    for link in links:
        sent[link.giver].append(link)
        received[link.taker].append(link)
    with exact_decimals():
        groups = [
            [_member(account, sent[account], received[account]) for account in sorted(group)]
            for group in _connected(links)
        ]
        rings = sorted(filter(_is_ring, groups), key=lambda ring: -sum(m.amount for m in ring))
        rows = [
            (number, *member)
            for number, ring in enumerate(rings, 1)
            for member in sorted(ring, key=lambda m: (-ROLES.index(m.role), -m.amount))
        ]
    table = frame(rows, "ring account role amount evidence")
    names = {account: source.name_of(account) for account in table["account"]}
    drawn = [(link.giver, link.taker, link.amount) for link in links if link.giver in names]
    table.attrs = {"asset": asset, "names": names, "links": drawn}
    return table


def _connected(links: Sequence[Link]) -> Iterator[set[str]]:
    neighbours = defaultdict(list)
    for link in links:
        neighbours[link.giver].append(link.taker)
        neighbours[link.taker].append(link.giver)
    for first in list(neighbours):
        group, waiting = set(), [first]
        while waiting:
            if (account := waiting.pop()) in neighbours:
                group.add(account)
                waiting += neighbours.pop(account)
        if group:
            yield group


def _member(account: str, sent: Sequence[Link], received: Sequence[Link]) -> Member:
    income = sent[0].giver_income if sent else received[0].taker_income
    evidence, amount = [], income
    for verb, way, links in ("Received", "from", received), ("Sent", "to", sent):
        if links:
            amount, gifts = sum(link.amount for link in links), sum(link.gifts for link in links)
            evidence.append(
                f"{verb} {cell(amount)} ({100 * amount // income}% of its income) {way} "
                f"{count(len(links), 'account')} in {count(gifts, 'transfer')}."
            )
    role = COLLECTOR if not sent else RELAY if received else FEEDER
    return Member(account, role, amount, " ".join([*evidence, "The journal shows no payment."]))


def _is_ring(members: Sequence[Member]) -> bool:
    roles = [member.role for member in members]
    fewest = max(FEWEST_FEEDERS, FEEDERS_PER_COLLECTOR * roles.count(COLLECTOR))
    return roles.count(FEEDER) >= fewest
