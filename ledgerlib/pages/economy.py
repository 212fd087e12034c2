"""What the `economy` page says in words and tables, from the frames of `journal.economy`."""

import pandas as pd

from ledgerlib.core.markup import Html, joined, note, table
from ledgerlib.core.text import cell, short
from ledgerlib.economy.analyses import Economy

_BRIDGE = {
    "opening": "Opening supply",
    "faucet": "+ faucets",
    "sink": "\N{MINUS SIGN} sinks",
    "unseen": "+ from accounts that are not in the export",
    "unexplained": "+ from entries that do not balance",
    "closing": "= Closing supply",
    "circulating": "of which circulating",
    "dormant": "of which dormant: no posting for {dormant_days} days",
    "escrow": "of which in escrow or on hold",
}
_NET_BRIDGE = {"opening": "Net change before this period", "closing": "= Net change in all"}


def headline(total: pd.DataFrame, ranking: pd.DataFrame, main_faucet: str | None) -> str:
    """`Economy.supply(by="all")` and `Economy.ranking`, in a few sentences."""
    [row] = total.to_dict("records")
    said = [f"Supply went from {short(row['opening'])} to {short(row['closing'])}."]
    # An opening of zero may be only where the log starts.
    if total.attrs["opening"] == "unknown" or not row["opening"]:
        said = [f"The net change in supply was {short(row['closing'] - row['opening'], '+')}."]
    if row["faucet"] > 0:
        said.append(f"Sinks took back {row['sink_ratio']:.0%} of what faucets paid.")
    sides = {"faucets": ranking[ranking["net"] > 0], "sinks": ranking[ranking["net"] < 0][::-1]}
    for side, ranked in sides.items():
        largest = ranked[["activity", "net"]].head(3).itertuples(index=False)
        if named := ", ".join(f"{name} ({short(net, '+')})" for name, net in largest):
            said.append(f"Largest net {side}: {named}.")
    if main_faucet and main_faucet != (top := ranking["activity"][0]):
        said.append(f"{top} pays about once a player; the largest that recurs is {main_faucet}.")
    return " ".join(said)


def bridge(total: pd.DataFrame, stated: object = None) -> Html:
    """`Economy.supply(by="all")` as an account, beside any `Economy.stated_supply`."""
    [row] = total.to_dict("records")
    labels = _BRIDGE | _NET_BRIDGE if total.attrs["opening"] == "unknown" else _BRIDGE
    lines = [(label.format_map(total.attrs), row[name]) for name, label in labels.items()]
    if stated is not None:
        lines.append(("Supply by the game's own table of balances", stated))
    account = table(pd.DataFrame(lines, columns=["", "amount"], dtype=object))
    warning = "Escrow is below zero: more came out than went in. See the reconcile page."
    return joined(account, note(warning) if row["escrow"] < 0 else None)


def largest_change(economy: Economy, changes: pd.DataFrame) -> Html | None:
    """The first row of `Economy.since`, with that activity's breakdown before and after."""
    if not changes["change_a_day"].any():
        return None
    top, asset = changes.iloc[0], changes.attrs["asset"]
    sentence = note(
        f"The largest change is in {top['activity']}: {short(top['change_a_day'], '+')} a day, as "
        f"its players went from {short(top['players_before'])} to {short(top['players_after'])} "
        "a day."
    )
    by = economy.breakdown(top["activity"], asset, by=None).columns[0]
    before, after = (
        economy.breakdown(top["activity"], asset, first, last, by, 50).set_index(by)["net"]
        for first, last in (changes.attrs["before"], changes.attrs["after"])
    )
    rows = [(p, before.get(p, 0), after.get(p, 0)) for p in before.index.union(after.index)]
    rows.sort(key=lambda row: -abs(float(row[2]) - float(row[1])))
    parts = pd.DataFrame(rows, columns=[by, "net before", "net after"], dtype=object)
    caption = f"{top['activity']}, by {by}"
    return joined(sentence, table(parts, caption, limit=8) if 1 < len(parts) <= 50 else None)


def spread(wealth: pd.DataFrame) -> str | None:
    """`Economy.wealth` in a sentence."""
    [now] = wealth.to_dict("records")
    if pd.isna(now["gini"]):
        return None
    has = "has gained" if wealth.attrs["opening"] == "unknown" else "has"
    return (
        f"Holders: {now['holders']:,}. The median one {has} {cell(now['median'])} "
        f"{wealth.attrs['asset']}, the richest tenth have {now['top_tenth_share']:.0%} of it, and "
        f"the Gini coefficient is {now['gini']:.2f}."
    )
