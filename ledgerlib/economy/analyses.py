"""`journal.economy`: the designer's questions, each answered with a frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.economy import kinds, prices, supply, wealth
from ledgerlib.economy.tables import Day, Tables, whole_day
from ledgerlib.economy.what_if import Rates, WhatIf, what_if

if TYPE_CHECKING:
    from ledgerlib.journal import Journal


class Economy:
    """Every method takes an `asset`: by default the config's currency, or else the busiest.

    `start` and `end` are whole UTC days, both included. `by` is "day", "week", "month", "year" or
    "all", and by default suits the period's length. A holder is an owner with all their characters.
    """

    def __init__(self, journal: Journal) -> None:
        self.tables = Tables(journal.source, journal.db)
        self._select = self.tables.select

    def assets(self) -> pd.DataFrame:
        """`asset, postings, faucet, sink, supply`, busiest first."""
        return self.tables.assets.copy()

    def flows(
        self, asset: str | None = None, start: Day = None, end: Day = None, by: str | None = None
    ) -> pd.DataFrame:
        """`period, activity, kind, faucet, sink, net`."""
        return kinds.flows(self._select(asset, start, end), by)

    def ranking(self, asset: str | None = None, start: Day = None, end: Day = None) -> pd.DataFrame:
        """`activity, faucet, sink, net`, by net. A kind in no activity is its own."""
        return kinds.ranking(self._select(asset, start, end))

    def breakdown(
        self,
        kind: str,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str = "memo",
        most: int = 20,
    ) -> pd.DataFrame:
        """A kind or activity split by "memo", "label" or "kind": the `most` largest and "other"."""
        return kinds.breakdown(self._select(asset, start, end), kind, by, most)

    def supply(
        self, asset: str | None = None, start: Day = None, end: Day = None, by: str | None = None
    ) -> pd.DataFrame:
        """The bridge, and the ratios that go with it.

        opening + faucet - sink + unseen + unexplained = closing = circulating + dormant + escrow
        """
        return supply.bridge(self._select(asset, start, end), by)

    def wealth(
        self,
        asset: str | None = None,
        at: Day = None,
        by: str | None = None,
        attributes: Any = None,
    ) -> pd.DataFrame:
        """Percentiles and Gini, now or at a moment, as one row or a row a group.

        `by` is "joined", or a column of `attributes`: a file or frame with a row a player.
        """
        return wealth.summary(self._select(asset), at, by, attributes)

    def wealth_history(
        self, asset: str | None = None, start: Day = None, end: Day = None, by: str | None = None
    ) -> pd.DataFrame:
        """`wealth` at the end of each period, with that period's last `day`."""
        return wealth.history(self._select(asset, start, end), by)

    def lorenz(self, asset: str | None = None, at: Day = None) -> pd.DataFrame:
        """`holders_share, wealth_share`: what the poorest part of the holders has."""
        return wealth.lorenz(self._select(asset), at)

    def top_holders(self, asset: str | None = None, at: Day = None, most: int = 15) -> pd.DataFrame:
        """`holder, owner, balance, share`, richest first."""
        return wealth.top(self._select(asset), at, most)

    def player(
        self,
        player: str,
        asset: str | None = None,
        start: Day = None,
        end: Day = None,
        by: str | None = None,
    ) -> pd.DataFrame:
        """`period, received, spent, balance` for the holder with this name, account or owner."""
        return wealth.player(self._select(asset, start, end), player, by)

    def prices(
        self, asset: str | None = None, start: Day = None, end: Day = None, by: str | None = None
    ) -> pd.DataFrame:
        """`period, item, market, trades, quantity, value, price`, in units of `asset`."""
        return prices.prices(self._select(asset, start, end), by)

    def price_index(
        self, asset: str | None = None, start: Day = None, end: Day = None, by: str | None = None
    ) -> pd.DataFrame:
        """`period, market, index, items`: a chained Fisher index, from 100."""
        return prices.index(self.prices(asset, start, end, by))

    def compare(
        self, before: tuple[Day, Day], after: tuple[Day, Day], asset: str | None = None
    ) -> pd.DataFrame:
        """The change in each activity's net flow a day between two periods, largest first."""
        return kinds.compare(self._select(asset, *before), self._select(asset, *after))

    def since(self, patch: Day, asset: str | None = None) -> pd.DataFrame:
        """`compare` for equal periods of up to four weeks, before and from the day of a patch."""
        if not (day := whole_day(patch)):
            raise InputError("Give the day of the patch, as 2026-09-10.")
        return kinds.compare(*kinds.around(self._select(asset), day))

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
        return what_if(self._select(asset, start, end), scale or {}, tax or {})
