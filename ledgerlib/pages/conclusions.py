"""What the `economy` page leads with: a few figures, then sentences that link to their charts."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import pandas as pd

from ledgerlib.core.markup import Html, figures, linked
from ledgerlib.core.text import count, day_name, short
from ledgerlib.economy.analyses import Economy
from ledgerlib.economy.tables import Day, NeedsOneMachine

Period = tuple[date, date]
_MOST_SENTENCES, _MOST_SHIFTS = 5, 3


def recent(economy: Economy, start: Day, end: Day) -> tuple[Period, Period] | None:
    """The last days of a period and as many before them, in whole weeks where there is room.

    A period with a `start` is taken whole, if the journal has as many days before it.
    """
    if not (days := economy.days(start, end)) or not (known := economy.days(None, end)):
        return None
    asked, room = (days[1] - days[0]).days + 1, ((known[1] - known[0]).days + 1) // 2
    length = asked if asked <= room else min(room // 7 * 7 or room, 28)
    span, one, last = timedelta(length), timedelta(1), days[1]
    return ((last - 2 * span + one, last - span), (last - span + one, last)) if length else None


def key_figures(economy: Economy, asset: str, start: Day, end: Day) -> Html:
    """Supply, faucets, sinks and players, each against the period before."""
    total = economy.supply(asset, start, end, by="all")
    now, before, caption = total.iloc[0], None, f"All {asset}, with no earlier period to compare"
    if total.attrs["undated"] <= 0.5 and (periods := recent(economy, start, end)):
        before, now = (economy.supply(asset, *period, by="all").iloc[0] for period in periods)
        first, last = periods[1]
        length = count((last - first).days + 1, "day")
        caption = f"{asset}: {length} to {day_name(last)} {last.year}, against the {length} before"
    names = {
        "closing": "Net change in all" if total.attrs["opening"] == "unknown" else "Supply",
        "faucet": "Paid by faucets",
        "sink": "Taken by sinks",
        "active_holders": "Active players",
    }
    tiles = [
        (name, short(now[column]), "" if before is None else _growth(before[column], now[column]))
        for column, name in names.items()
    ]
    return figures(caption, tiles)


def _growth(before: Any, now: Any) -> str:
    if before <= 0 or now < 0:
        return f"was {short(before)}"
    change = float(now) / float(before) - 1
    return f"{'▲' if change > 0 else '▼'} {abs(change):.0%}" if round(change, 2) else "no change"


def conclusions(economy: Economy, shifts: pd.DataFrame, start: Day, end: Day) -> Html:
    """Up to five sentences. `shifts` is `Economy.shifts` for the same period."""
    asset = shifts.attrs["asset"]
    # An activity's first row is its most important.
    news = shifts.drop_duplicates("activity").to_dict("records")
    if len(news) > _MOST_SHIFTS:  # one that came or went is news whatever its size
        news[1:] = sorted(news[1:], key=lambda row: row["shift"] not in ("new", "stopped"))
    news = news[:_MOST_SHIFTS]
    said = [(_shift(economy, asset, row, start, end), "What changed") for row in news]
    days = economy.days(start, end)
    span = f" from {day_name(days[0])} to {day_name(days[1])}" if days else ""
    with suppress(NeedsOneMachine):
        index = economy.price_index(asset, start, end)
        said += [(f"{text}{span}.", "Prices") for text in _prices(index)]
    said += _balance(economy, asset, start, end, span)
    with suppress(NeedsOneMachine):
        said += [(text, "Who holds it") for text in _spread(economy.wealth(asset, end=end))]
    return linked(said[:_MOST_SENTENCES])


def _shift(economy: Economy, asset: str, shift: dict[Any, Any], start: Day, end: Day) -> str:
    name, day = shift["activity"], day_name(shift["day"])
    before, after = shift["net_a_day_before"], shift["net_a_day_after"]
    is_faucet = before + after > 0
    side, paid = ("faucet", "paid") if is_faucet else ("sink", "taken")
    if shift["shift"] == "new":
        return f"A new {side}, {name}, has {paid} {_about(after)} {asset} a day since {day}."
    if shift["shift"] == "stopped":
        return f"The {side} {name} died on {day}. It had {paid} {_about(before)} {asset} a day."
    if shift["shift"] == "burst":
        when = f"from {day} to {day_name(shift['until'])}"
        when = f"on {day}" if shift["until"] == shift["day"] else when
        is_over = (days := economy.days(start, end)) and shift["until"] < days[1]
        return (
            f"The {side} {name} {'paid' if is_faucet else 'took'} {_about(after)} {asset} a day "
            f"{when}, against a usual {_about(before).removeprefix('about ')}. "
            + ("That did not last." if is_over else "It is too soon to say if that will last.")
        )
    changes = economy.since(shift["day"], asset, start, end)
    change = changes.set_index("activity").loc[name].to_dict()
    total, each = change["change_a_day"], "more" if shift["shift"] == "rose" else "less"
    more = "more" if (total > 0) == is_faucet else "less"
    reasons = [f"mostly in {part}" for part in _main_part(parts_of(economy, changes, name))]
    if total and change["from_per_player"] / total > 0.5:
        reasons.append(f"mostly as {each} {'for' if is_faucet else 'from'} each player")
    else:
        players = "more" if change["players_after"] > change["players_before"] else "fewer"
        reasons.append(f"with {players} players and {each} for each")
    amount = f"{_about(total)} {more} {asset} a day"
    return f"The {side} {name} has {paid} {amount} since {day}, {' and '.join(reasons)}."


def _about(amount: float) -> str:
    rounded = float(f"{abs(amount):.2g}")
    return f"about {rounded:,.0f}" if 10 <= rounded < 1e6 else f"about {short(rounded)}"


def parts_of(economy: Economy, changes: pd.DataFrame, activity: str) -> pd.DataFrame:
    """An activity's breakdown in both periods of `Economy.compare`, largest change first."""
    asset, periods = changes.attrs["asset"], (changes.attrs["before"], changes.attrs["after"])
    by = economy.breakdown(activity, asset, by=None).columns[0]
    before, after = (
        economy.breakdown(activity, asset, first, last, by, 50).set_index(by)["net"]
        for first, last in periods
    )
    rows = [(p, before.get(p, 0), after.get(p, 0)) for p in before.index.union(after.index)]
    rows.sort(key=lambda row: -abs(float(row[2]) - float(row[1])))
    return pd.DataFrame(rows, columns=[by, "net before", "net after"], dtype=object)


def _main_part(parts: pd.DataFrame) -> Iterator[str]:
    moved = parts["net after"].astype(float) - parts["net before"].astype(float)
    is_most = len(parts) > 1 and moved[0] * moved.sum() > moved.sum() ** 2 / 2
    if is_most and parts.iloc[0, 0] not in ("other", "(none)"):
        yield str(parts.iloc[0, 0])


def _prices(index: pd.DataFrame) -> Iterator[str]:
    for market, where in ("players", "between players"), ("vendor sells", "at vendors"):
        if len(line := index[index["market"] == market]) > 1:
            change = line["index"].iloc[-1] / 100 - 1
            moved = f"{'rose' if change > 0 else 'fell'} {abs(change):.0%}"
            steps = line["index"].pct_change().dropna()
            if abs(change) < 0.02:
                moved = "held steady"
            elif abs(change) < 3 * (steps - steps.median()).abs().median():  # as chance gives
                moved = "showed no clear trend"
            yield f"Prices {where} {moved}"
            return


def _balance(
    economy: Economy, asset: str, start: Day, end: Day, span: str
) -> Iterator[tuple[str, str]]:
    total, ranking = economy.supply(asset, start, end, "all"), economy.ranking(asset, start, end)
    [row] = total.to_dict("records")
    change = row["closing"] - row["opening"]
    moved = f"{'grew' if change > 0 else 'shrank'} by {short(abs(change))}"
    text = f"The supply {moved if change else 'did not change'}{span}"
    if row["faucet"] > 0:
        text += f", and sinks took back {row['sink_ratio']:.0%} of what faucets paid"
    yield f"{text}.", "Supply"
    sides = {"faucet": ranking[ranking["net"] > 0], "sink": ranking[ranking["net"] < 0][::-1]}
    largest = [
        f"largest {side} is {name} ({short(abs(net))})"
        for side, ranked in sides.items()
        for name, net in ranked[["activity", "net"]].head(1).itertuples(index=False)
    ]
    if largest:
        yield f"The {', and the '.join(largest)}.", "Faucets and sinks"


def _spread(wealth: pd.DataFrame) -> Iterator[str]:
    if wealth.attrs["opening"] != "unknown" and pd.notna(
        share := wealth["top_tenth_share"].iloc[0]
    ):
        yield f"The richest tenth of all holders have {share:.0%} of the {wealth.attrs['asset']}."
