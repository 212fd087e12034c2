"""The sections of the `economy` page that are about holders and prices."""

from dataclasses import replace

from ledgerlib.charts import economy_wealth as charts
from ledgerlib.charts.shapes import dated
from ledgerlib.charts.style import exact
from ledgerlib.economy import prices, wealth
from ledgerlib.pages import blocks, controls
from ledgerlib.pages.economy_base import Base, Blocks

_NOBODY = "Nobody holds any {} at the end of this period."
_ONE_MACHINE = "This section needs one machine. Take a part of the journal with journal.slice()."


class WealthSections(Base):
    def wealth(self) -> None:
        self.board.show("wealth", self._wealth)

    def holders(self) -> None:
        self.board.show("holders", self._holders)

    def player(self) -> None:
        def own() -> list[object]:
            query = f"select distinct name from {self.tables.accounts} where holder is not null"
            names = [name for (name,) in self.tables.db.rows(f"{query} order by 1 limit 1000")]
            return [controls.text("player", "Player", names, self.choices["player"])]

        self.board.show("player", self._player, own)

    def prices(self) -> None:
        self.board.show("prices", self._prices)

    def _wealth(self) -> Blocks:
        chosen = self.chosen
        if not self.tables.db.local:
            yield _ONE_MACHINE
            return
        rows = wealth.holdings(chosen)
        if (curve := wealth.lorenz(chosen, rows)).empty:
            yield _NOBODY.format(chosen.asset)
            return
        if len(curve) == 2:
            yield f"One holder has all the {chosen.asset}, so there is no spread to show."
            return
        history = wealth.history(chosen, chosen.step(None, most=30))
        [now] = (history.tail(1) if len(history) else self.economy.wealth(chosen.asset)).to_dict(
            "records"
        )
        yield (
            f"Holders: {now['holders']:,}. The median one has {exact(now['median'])} "
            f"{chosen.asset}, the richest tenth have {now['top_tenth_share']:.0%} of it, and the "
            f"Gini coefficient is {now['gini']:.2f}."
        )
        yield self.no_timeline or charts.percentiles(history, chosen.asset, self.undated)
        yield charts.inequality(curve, history[:0] if self.no_timeline else history, chosen.asset)

    def _holders(self) -> Blocks:
        chosen, attributes = self.chosen, self.choices["attributes"] or None
        rows, by = wealth.holdings(chosen), self.choices["group_by"]
        if (top := wealth.top(chosen, rows, 15)).empty:
            yield _NOBODY.format(chosen.asset)
            return
        yield charts.top_holders(top, chosen.asset)
        if attributes or by or (self.tables.db.local and len(top) > 1 and not self.no_timeline):
            groups = wealth.summary(chosen, rows, by if attributes else by or "joined", attributes)
            yield charts.groups(groups, chosen.asset, by or "when the holder joined")

    def _player(self) -> Blocks:
        chosen, name = self.chosen, self.choices["player"]
        given = name
        if not self.tables.db.local:
            yield _ONE_MACHINE
            return
        if not name:
            if (top := wealth.top(chosen, wealth.holdings(chosen), 1)).empty:
                yield _NOBODY.format(chosen.asset)
                return
            name, given = f"{top['holder'][0]} (the largest holder)", top["owner"][0]
        history = wealth.player(chosen, given, chosen.step(None))
        if history.empty:
            yield f"No {chosen.asset} of {name} moved in this period."
        elif self.no_timeline or dated(history).empty:
            yield blocks.table(history, f"The {chosen.asset} of {name}")
        else:
            yield charts.player(history, chosen.asset, name, self.undated)

    def _prices(self) -> Blocks:
        if not self.tables.db.local:
            yield _ONE_MACHINE
            return
        # The price of an item is in the currency, whichever of the two the page is about.
        item, money = self.chosen.asset, replace(self.chosen, asset=self.tables.asset(None))
        sales = prices.prices(money, money.step(None, most=30))
        sales = sales if item == money.asset else sales[sales["item"] == item]
        if sales.empty:
            sold = "one item" if item == money.asset else item
            yield f"No entry swaps {sold} for {money.asset} in this period, so there are no prices."
        elif dated(sales)["day"].nunique() < 2:
            yield blocks.table(
                sales.sort_values("trades", ascending=False), f"Prices in {money.asset}"
            )
        else:
            if item == money.asset:
                yield charts.price_index(prices.index(sales), money.asset)
            yield charts.prices(sales, money.asset)
