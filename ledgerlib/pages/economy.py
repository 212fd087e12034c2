"""What the `economy` page says in words and tables, from the frames of `journal.economy`."""

from datetime import date

import pandas as pd

from ledgerlib.charts import shapes
from ledgerlib.core.markup import Html, joined, note, table
from ledgerlib.core.text import cell, count, short
from ledgerlib.economy.analyses import Economy
from ledgerlib.economy.tables import Day, whole_day
from ledgerlib.pages.conclusions import parts_of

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


def bridge(total: pd.DataFrame, stated: object = None) -> Html:
    """`Economy.supply(by="all")` as an account, beside any `Economy.stated_supply`."""
    [row] = total.to_dict("records")
    labels = _BRIDGE | _NET_BRIDGE if total.attrs["opening"] == "unknown" else _BRIDGE
    lines = [
        (label.format_map(total.attrs), row[name])
        for name, label in labels.items()
        if row[name] or name not in ("unseen", "unexplained")
    ]
    if stated is not None:
        lines.append(("Supply by the game's own table of balances", stated))
    account = table(pd.DataFrame(lines, columns=["", "amount"], dtype=object))
    warning = "Escrow is below zero: more came out than went in. See the reconcile page."
    return joined(account, note(warning) if row["escrow"] < 0 else None)


def marks(shifts: pd.DataFrame, patch: Day) -> dict[date, str]:
    """The day to mark on the charts: the patch, or else the largest of the shifts that lasted."""
    if day := whole_day(patch):
        return {day: "patch"}
    lasting = shifts[shifts["shift"] != "burst"].head(1)
    return {row["day"]: shapes.shift_name(row) for row in lasting.to_dict("records")}


def largest_change(economy: Economy, changes: pd.DataFrame) -> Html | None:
    """The first row of `Economy.since`, with that activity's breakdown before and after."""
    if not changes["change_a_day"].any():
        return None
    top = changes.iloc[0]
    sentence = note(
        f"The largest change is in {top['activity']}: {short(top['change_a_day'], '+')} a day. Of "
        f"that, {short(top['from_per_player'], '+')} is a change for each player, and "
        f"{short(top['from_players'], '+')} is from its players going from "
        f"{short(top['players_before'])} to {short(top['players_after'])} a day."
    )
    parts = parts_of(economy, changes, top["activity"])
    caption = f"{top['activity']}, by {parts.columns[0]}"
    return joined(sentence, table(parts, caption, limit=8) if 1 < len(parts) <= 50 else None)


def spread(everyone: pd.DataFrame, active: pd.DataFrame) -> str | None:
    """`Economy.wealth` in words: of all holders, and of those that it finds with `active_days`."""
    [now], [still] = everyone.to_dict("records"), active.to_dict("records")
    if pd.isna(now["gini"]):
        return None
    has = "has gained" if everyone.attrs["opening"] == "unknown" else "has"
    text = (
        f"Of all {count(now['holders'], 'holder')}, the median one {has} {cell(now['median'])} "
        f"{everyone.attrs['asset']}, the richest tenth have {now['top_tenth_share']:.0%} of it, "
        f"and the Gini coefficient is {now['gini']:.2f}."
    )
    if 0 < still["holders"] < now["holders"]:
        text += (
            f" That counts those who left. Of the {still['holders']:,} who played in the last "
            f"{active.attrs['active_days']} days, the median one {has} {cell(still['median'])}."
        )
    return text
