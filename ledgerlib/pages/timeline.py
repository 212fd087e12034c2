"""What the `forensics` page says of one player, from their timeline."""

import pandas as pd

from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.markup import Html, banner, joined, table
from ledgerlib.core.text import cell, count
from ledgerlib.pages.blocks import trimmed

_SHOWN = [
    *("time", "kind", "delta", "asset", "counterparty", "same_owner"),
    *("balance", "held", "ref", "memo"),
]


def headline(timeline: pd.DataFrame, losses: pd.DataFrame, start: str, end: str) -> Html:
    """The player's name, what became of their busiest asset, and their part of `Case.losses`."""
    bounds = [f"{word} {time}" for word, time in (("from", start), ("before", end)) if time]
    text = f"{count(len(timeline), 'posting')} {' and '.join(bounds) or 'in the journal'}."
    if len(timeline):
        asset = timeline["asset"].mode()[0]
        own = timeline[timeline["asset"] == asset].astype(object)
        first, last, largest = own.iloc[0], own.iloc[-1], _largest_first(own).iloc[0]
        with exact_decimals():
            before, size = first["balance"] - first["delta"], abs(largest["delta"])
        way = "to" if largest["delta"] < 0 else "from"
        other = largest["counterparty"] or "nobody on record"
        text += (
            f" By its rows, their {asset} went from {cell(before)} to {cell(last['balance'])}. The "
            f"largest change was {cell(size)} {way} {other} in {largest['ref']}."
        )
    short = losses[losses["account"] == timeline.attrs["account"]].head(3)
    for asset, amount, how in short[["asset", "short", "how"]].to_numpy():
        text += f" By a finding, they are {cell(amount)} {asset} short. {how}"
    return banner(timeline.attrs["name"], text, "warn" if len(short) else "quiet")


def changes(timeline: pd.DataFrame, kind: str = "") -> Html:
    """The largest changes, the totals with each counterparty, and the postings in order."""
    rows = timeline[timeline["kind"] == kind] if kind else timeline
    deltas = rows["delta"].astype(object)
    with exact_decimals():
        sides = rows.assign(got=deltas.where(deltas > 0, 0), gave=-deltas.where(deltas < 0, 0))
        totals = sides.groupby(["counterparty", "asset"], as_index=False)[["got", "gave"]].sum()
        totals["delta"] = totals["got"] - totals["gave"]
    parties = _largest_first(totals).rename(columns={"delta": "net"})
    none = f"None of their postings is of the kind {kind}." if kind else ""
    return joined(
        table(trimmed(_largest_first(rows)[_SHOWN]), "The largest changes", 10, empty=none),
        table(parties, "With whom", limit=10),
        table(trimmed(rows[_SHOWN][::-1]), "Latest first", 50) if len(rows) > 10 else None,
    )


def _largest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("delta", key=lambda deltas: -deltas.astype(float).abs(), kind="stable")
