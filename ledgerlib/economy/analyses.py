"""`journal.economy`: the designer's questions, each answered with a frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from numbers import Number
from typing import TYPE_CHECKING, Any

import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.core.model import Amount
from ledgerlib.economy import kinds, players, prices, supply, wealth
from ledgerlib.economy.attributes import read_attribute
from ledgerlib.economy.forecast import Forecast
from ledgerlib.economy.segments import Segment, Where, named
from ledgerlib.economy.shifts import shifts
from ledgerlib.economy.solve import solve
from ledgerlib.economy.tables import Day, Selection, Tables, whole_day
from ledgerlib.economy.what_if import Rates, WhatIf, changeable, what_if

if TYPE_CHECKING:
    from ledgerlib.journal import Journal


class Economy:
    """Every method takes an `asset`: by default the config's currency, or else the busiest.

    `start` and `end` are whole UTC days, both included. `by` is "day", "week", "month", "year" or
    "all", and by default suits the period's length. A holder is an owner with all their characters.
    `split` names a kept column, a player attribute, "age" or "joined", and adds it to the frame.
    `where` maps such columns to a value or to several. `active_days` leaves out the holders who
    have had no posting for that long.

    Each frame's `attrs` say what it is about, so that its chart needs no other argument.
    """

    def __init__(self, journal: Journal) -> None:
        self.tables = Tables(journal.source, journal.db)

    def _select(
        self,
        asset: str | None,
        start: Day = None,
        end: Day = None,
        split: str | None = None,
        where: Where = None,
        active_days: int | None = None,
    ) -> Selection:
        chosen = self.tables.select(asset, start, end)
        if not (split or where or active_days is not None):
            return chosen
        return replace(chosen, tables=Segment(self.tables, chosen.asset, split, where, active_days))

    def assets(self) -> pd.DataFrame:
        """`asset, postings, faucet, sink, supply`, busiest first."""
        return self.tables.assets.copy()

    def asset(self, given: str | None = None) -> str:
        """The whole name of the asset meant."""
        return self.tables.asset(given)

    def columns(self) -> pd.DataFrame:
        """`column, values, numeric`: all that `split` and `where` can name."""
        return Segment(self.tables, None).overview()

    def days(self, start: Day = None, end: Day = None) -> tuple[date, date] | None:
        """The first and last day that the journal has in a period, if its postings have times."""
        return self._select(None, start, end).days

    def flows(
        self,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`period, activity, kind, faucet, sink, net`."""
        chosen = self._select(asset, start, end, split, where)
        about = {"by": chosen.step(by), "activities": kinds.by_size(self._select(asset))}
        return _answer(chosen, lambda part: kinds.flows(part, by), **about)

    def ranking(
        self,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`activity, faucet, sink, net`, by net. A kind in no activity is its own."""
        return _answer(self._select(asset, start, end, split, where), kinds.ranking)

    def main_faucet(
        self, asset: str | None = None, start: Day = None, end: Day = None
    ) -> str | None:
        """The largest net faucet that pays a player more than once, if there is any faucet."""
        return kinds.main_faucet(self._select(asset, start, end))

    def breakdown(
        self,
        kind: str,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = "memo",
        most: int = 20,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """A kind or activity split by "memo", "label" or "kind": the `most` largest and "other".

        With `by=None`, it is by the first of those in which the entries differ.
        """
        chosen = self._select(asset, start, end)
        *earlier, last = [by] if by else kinds.splits(chosen, kind) or ["memo"]
        column = next((c for c in earlier if len(kinds.breakdown(chosen, kind, c, most)) > 1), last)
        chosen = self._select(asset, start, end, split, where)
        return _answer(chosen, lambda part: kinds.breakdown(part, kind, column, most), name=kind)

    def supply(
        self,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """The bridge, and the ratios that go with it.

        opening + faucet - sink + unseen + unexplained = closing = circulating + dormant + escrow

        A segment's has `transferred` for `unseen` and `unexplained`, and an empty `velocity`.
        """
        chosen = self._select(asset, start, end, split, where)
        about = {"by": chosen.step(by), "dormant_days": self.tables.config.economy.dormant_days}
        return _answer(chosen, lambda part: supply.bridge(part, by), **about)

    def stated_supply(self, asset: str | None = None) -> Amount | None:
        """The supply by the game's own table of balances, if the export has one."""
        return supply.stated(self._select(asset))

    def supply_by_export(self, asset: str | None = None) -> pd.DataFrame:
        """`time, supply` as each export of Roblox records found it. Other systems give no rows."""
        chosen = self._select(asset)
        return _labelled(supply.by_export(chosen), chosen)

    def wealth(
        self,
        asset: str | None = None,
        at: Day = None,
        by: str | None = None,
        attributes: Any = None,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
        active_days: int | None = None,
    ) -> pd.DataFrame:
        """Percentiles and Gini, now, at a moment or at the `end` of a day, whole or by group.

        `by` is a `split` whose column is named `group`. Either may name a column of `attributes`:
        a file or frame with a row a player.
        """
        if by and split:
            raise InputError("Give either `by` or `split`: both name the column to group by.")
        column, chosen = by or split, self._select(asset, end=end)
        with self.tables.db.scratch() as db:
            if attributes is None:
                chosen = self._select(asset, None, end, column, where, active_days)
            elif column:
                given = read_attribute(db, self.tables, attributes, column)
                segment = Segment(self.tables, chosen.asset, column, where, active_days, given)
                chosen = replace(chosen, tables=segment)
            else:
                raise InputError("Name the column of the attributes to group by.")
            frame = wealth.summary(chosen, at)
        if column:
            frame = named(frame, split or "group")
        return _labelled(frame.astype({"group": str}) if by else frame, chosen, by=by)

    def wealth_history(
        self,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = None,
        *,
        split: str | None = None,
        where: Where = None,
        active_days: int | None = None,
    ) -> pd.DataFrame:
        """`wealth` at the end of each period, with that period's last `day`."""
        chosen = self._select(asset, start, end, split, where, active_days)
        frame = wealth.history(chosen, by)
        return _labelled(named(frame, split) if split else frame, chosen)

    def lorenz(
        self,
        asset: str | None = None,
        at: Day = None,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
        active_days: int | None = None,
    ) -> pd.DataFrame:
        """`holders_share, wealth_share`: what the poorest part of the holders has."""
        chosen = self._select(asset, None, end, split, where, active_days)
        return _answer(chosen, lambda part: wealth.lorenz(part, at))

    def top_holders(
        self,
        asset: str | None = None,
        at: Day = None,
        most: int = 15,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
        active_days: int | None = None,
    ) -> pd.DataFrame:
        """`holder, owner, balance, share`, richest first."""
        chosen = self._select(asset, None, end, split, where, active_days)
        return _answer(chosen, lambda part: wealth.top(part, at, most))

    def progress(
        self,
        asset: str | None = None,
        over: str = "age",
        start: Day = None,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """For each value of `over`: `players, p25, median, p75`, and `faucet, sink` a player."""
        chosen = self._select(asset, start, end, split, where)
        return _answer(chosen, lambda part: players.progress(part, over), over=over)

    def time_to_afford(
        self,
        price: Amount | float | str,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`age, share`: how many of those who began in the period had held that much by then."""
        chosen = self._select(asset, start, end, split, where)
        amount = players.amount_of(price)
        return _answer(chosen, lambda part: players.time_to_afford(part, amount), price=amount)

    def experiment(
        self,
        column: str,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`activity, group, players, per_player, difference, low, high`.

        Each group's net a player is set against the first group's, with a 95% interval.
        """
        chosen = self._select(asset, start, end, split, where)
        return _answer(chosen, lambda part: players.experiment(part, column), column=column)

    def player(
        self,
        player: str | None = None,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = None,
    ) -> pd.DataFrame:
        """`period, received, spent, balance` for the holder with this name, account or owner.

        By default it is for the largest holder.
        """
        chosen, name = self._select(asset, start, end), player
        if not player:
            if (top := wealth.top(chosen, most=1)).empty:
                nobody = pd.DataFrame(columns=["period", "received", "spent", "balance"])
                return _labelled(nobody, chosen, name="any player")
            player, name = top["owner"][0], f"{top['holder'][0]} (the largest holder)"
        return _labelled(wealth.player(chosen, player, by), chosen, name=name)

    def prices(
        self,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`period, item, market, trades, quantity, value, price`, in units of `asset`."""
        chosen = self._select(asset, start, end, split, where)
        return _answer(chosen, lambda part: prices.prices(part, by))

    def price_index(
        self,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`period, market, index, items`: a chained Fisher index, from 100."""
        chosen = self._select(asset, start, end, split, where)
        return _answer(chosen, lambda part: prices.index(prices.prices(part, by)))

    def compare(
        self,
        before: tuple[Day, Day],
        after: tuple[Day, Day],
        asset: str | None = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """The change in each activity's net flow a day between two periods, largest first."""
        return _compared(self._select(asset, *before), self._select(asset, *after, split, where))

    def since(
        self,
        patch: Day,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`compare` for equal periods of up to four weeks, before and from the day of a patch."""
        if not (day := whole_day(patch)):
            raise InputError("Give the day of the patch, as 2026-09-10.")
        return _compared(*kinds.around(self._select(asset, start, end, split, where), day))

    def shifts(self, asset: str | None = None, start: Day = None, end: Day = None) -> pd.DataFrame:
        """`day, until, activity, shift, net_a_day_before, net_a_day_after`: what changed, and when.

        A `shift` is "new", "stopped", "rose" or "fell" or, last, a "burst" that ran `until` a day.
        """
        chosen = self._select(asset, start, end)
        return _labelled(shifts(chosen), chosen)

    def turning_point(
        self, asset: str | None = None, start: Day = None, end: Day = None
    ) -> date | None:
        """The day of the largest of the `shifts` that lasted, if any did."""
        return next(iter(self.shifts(asset, start, end).query("shift != 'burst'")["day"]), None)

    def changeable(self, asset: str | None = None) -> dict[str, list[str]]:
        """The kinds that can be `scaled` or `taxed`, and the `transfers`, largest first."""
        return changeable(self._select(asset))

    def what_if(
        self,
        scale: Rates | None = None,
        tax: Rates | None = None,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
    ) -> WhatIf:
        """Replay history with faucets or sinks scaled, or receipts taxed, from `start` to `end`.

        >>> economy.what_if(scale={"bounty": 0.5, "repair": 0}, tax={"trade": "5%"})
        """
        chosen = self._select(asset, start, end)
        outcome = what_if(chosen, scale or {}, tax or {})
        for frame in outcome.supply, outcome.wealth, outcome.kinds:
            _labelled(frame, chosen)
        return outcome

    def solve(
        self,
        kind: str,
        asset: str | None = None,
        sink_ratio: float | str = 1,
        start: Day = None,
        end: Day = None,
    ) -> float:
        """The `scale` of a kind or activity at which `what_if` has this `sink_ratio`."""
        return solve(self._select(asset, start, end), kind, sink_ratio)

    def forecast(
        self,
        asset: str | None = None,
        days: int = 60,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`day, supply, low, high` for the days after `end`, with an 80% band."""
        chosen = self._select(asset, None, end, split, where)
        return _answer(chosen, lambda part: Forecast(part, days).coming())

    def backtest(
        self,
        asset: str | None = None,
        days: int = 60,
        end: Day = None,
        *,
        split: str | None = None,
        where: Where = None,
    ) -> pd.DataFrame:
        """`day, method, forecast, actual, error`: the trials by which `forecast` chose a method.

        `attrs` has the `method` chosen, and `tested_days`: how long before its day each was made.
        """
        chosen = self._select(asset, None, end, split, where)
        return _answer(chosen, lambda part: Forecast(part, days).backtest())


def _answer(
    chosen: Selection, question: Callable[[Selection], pd.DataFrame], **more: object
) -> pd.DataFrame:
    """The answer, or with a split, the answers of the parts that have anything to show."""
    segment = chosen.tables
    if not (isinstance(segment, Segment) and segment.split):
        return _labelled(question(chosen), chosen, **more)
    answers = [
        question(replace(chosen, tables=part)).assign(_segment=value)
        for value, part in segment.parts()
    ]
    shown = [frame for frame in answers if _has_figures(frame)] or [answers[0].iloc[:0]]
    frame = named(pd.concat(shown, ignore_index=True), segment.split, "_segment")
    return _labelled(frame, chosen, **more)


def _has_figures(frame: pd.DataFrame) -> bool:
    return any(isinstance(cell, Number) and pd.notna(cell) and cell for cell in frame.values.flat)


def _labelled(frame: pd.DataFrame, chosen: Selection, **more: object) -> pd.DataFrame:
    frame.attrs |= {
        "asset": chosen.asset,
        "undated": chosen.undated_share,
        "opening": chosen.tables.source.opening,
    }
    if isinstance(segment := chosen.tables, Segment):
        more |= segment.about
    frame.attrs.update(more.items())
    return frame


def _compared(before: Selection, after: Selection) -> pd.DataFrame:
    days = [[str(day) for day in period.days or ()] for period in (before, after)]

    def compare(part: Selection) -> pd.DataFrame:
        return kinds.compare(replace(before, tables=part.tables), part)

    return _answer(after, compare, before=days[0], after=days[1])
