"""The sections of the `economy` page that are about holders and prices."""

from dataclasses import replace

from ledgerlib.charts import economy_wealth as charts
from ledgerlib.charts.shapes import dated
from ledgerlib.charts.style import exact
from ledgerlib.core.markup import table
from ledgerlib.economy import prices, wealth
from ledgerlib.pages import controls
from ledgerlib.pages.board import Blocks, Board, section

_NOBODY = "Nobody holds any {} at the end of this period."


class WealthSections(Board):
    @section()
    def wealth(self) -> Blocks:
        chosen = self.chosen
        if self.net_changes:
            yield "Opening balances are unknown, so each balance from here on is a net change."
        if (curve := wealth.lorenz(chosen)).empty:
            yield _NOBODY.format(chosen.asset)
            return
        if len(curve) == 2:
            yield f"One holder has all the {chosen.asset}, so there is no spread to show."
            return
        history = wealth.history(chosen)
        [now] = wealth.summary(chosen).to_dict("records")
        yield (
            f"Holders: {now['holders']:,}. The median one has {exact(now['median'])} "
            f"{chosen.asset}, the richest tenth have {now['top_tenth_share']:.0%} of it, and the "
            f"Gini coefficient is {now['gini']:.2f}."
        )
        yield self.no_timeline or charts.percentiles(history, chosen.asset, self.undated)
        yield charts.inequality(curve, history[:0] if self.no_timeline else history, chosen.asset)

    @section()
    def holders(self) -> Blocks:
        chosen, attributes = self.chosen, self.choices["attributes"] or None
        by = self.choices["group_by"]
        if (top := wealth.top(chosen)).empty:
            yield _NOBODY.format(chosen.asset)
            return
        yield charts.top_holders(top, chosen.asset)
        if attributes or by or (self.tables.db.local and len(top) > 1 and not self.no_timeline):
            groups = wealth.summary(chosen, None, by if attributes else by or "joined", attributes)
            yield charts.groups(groups, chosen.asset, by or "when the holder joined")

    def _player_control(self) -> list[object]:
        query = f"select distinct name from {self.tables.accounts} where holder is not null"
        names = [name for (name,) in self.tables.db.rows(f"{query} order by 1 limit 1000")]
        return [controls.text("player", "Player", names, self.choices["player"])]

    @section(_player_control)
    def player(self) -> Blocks:
        chosen, name = self.chosen, self.choices["player"]
        given = name
        if not name:
            if (top := wealth.top(chosen, most=1)).empty:
                yield _NOBODY.format(chosen.asset)
                return
            name, given = f"{top['holder'][0]} (the largest holder)", top["owner"][0]
        history = wealth.player(chosen, given)
        if history.empty:
            yield f"No {chosen.asset} of {name} moved in this period."
        elif self.no_timeline or dated(history).empty:
            yield table(history, f"The {chosen.asset} of {name}")
        else:
            yield charts.player(history, chosen.asset, name, self.undated)

    @section()
    def prices(self) -> Blocks:
        # The price of an item is in the currency, whichever of the two the page is about.
        item, money = self.chosen.asset, replace(self.chosen, asset=self.tables.asset(None))
        sales = prices.prices(money)
        sales = sales if item == money.asset else sales[sales["item"] == item]
        if sales.empty:
            sold = "one item" if item == money.asset else item
            yield f"No entry swaps {sold} for {money.asset} in this period, so there are no prices."
        elif dated(sales)["day"].nunique() < 2:
            yield table(sales.sort_values("trades", ascending=False), f"Prices in {money.asset}")
        else:
            if item == money.asset:
                yield charts.price_index(prices.index(sales), money.asset)
            yield charts.prices(sales, money.asset)
