"""The `economy` page. Each public method shows one section."""

from functools import lru_cache
from typing import Any

import pandas as pd

from ledgerlib.charts import economy as charts
from ledgerlib.core.markup import Html, heading, table
from ledgerlib.core.text import short
from ledgerlib.economy import kinds, supply
from ledgerlib.economy.flows import UNDATED
from ledgerlib.economy.tables import Selection, whole_day
from ledgerlib.pages import blocks, controls
from ledgerlib.pages.board import Blocks, section
from ledgerlib.pages.economy_wealth import WealthSections

_BRIDGE = {
    "opening": "Opening supply",
    "faucet": "+ faucets",
    "sink": "\N{MINUS SIGN} sinks",
    "unseen": "+ unseen: the other side is not in the export",
    "unexplained": "+ unexplained: entries that do not balance",
    "closing": "= Closing supply",
    "circulating": "of which circulating",
    "dormant": "of which dormant: no posting for {days} days",
    "escrow": "of which in escrow or on hold",
}


class Page(WealthSections):
    own_choices = ("kind", "split", "patch", "player", "attributes", "group_by")

    def __init__(self, notebook: dict[str, Any]) -> None:
        super().__init__(notebook)
        self._bridge = lru_cache(4)(supply.bridge)

    def changed(self, choice: str) -> None:
        if choice == "asset":
            self.choices["kind"] = ""

    @section()
    def headline(self) -> Blocks:
        chosen = self.chosen
        [total] = self._bridge(chosen, "all").to_dict("records")
        period = ", {} to {}".format(*chosen.days) if chosen.days else ""
        yield heading(f"{chosen.asset}{period}")
        ranked = kinds.ranking(chosen)
        text = f"Supply went from {short(total['opening'])} to {short(total['closing'])}."
        if self.net_changes:
            text = f"Supply changed by {short(total['closing'] - total['opening'], '+')}."
        if total["faucet"] > 0:
            text += f" Sinks took back {total['sink_ratio']:.0%} of what faucets paid."
        text += _leaders("faucets", ranked[ranked["net"] > 0])
        if (main := kinds.main_faucet(chosen)) and main != (top := ranked["activity"][0]):
            text += f" {top} pays about once a player, so the largest that recurs is {main}."
        yield text + _leaders("sinks", ranked[ranked["net"] < 0][::-1])
        yield " ".join(self.journal.notes) or None

    @section()
    def flows(self) -> Blocks:
        chosen = self.chosen
        if (ranked := kinds.ranking(chosen)).empty:
            yield f"Nothing created or destroyed any {chosen.asset} in this period."
            return
        flows = kinds.flows(chosen, by := chosen.step())
        size = flows["faucet"].astype(float).abs() + flows["sink"].astype(float).abs()
        left_out = size[flows["period"] == UNDATED].sum() / (size.sum() or 1)
        if not size.sum():
            yield f"Every faucet and sink of {chosen.asset} was reversed within the {by}."
            return
        if left_out > 0.9:
            yield f"{left_out:.1%} of the flow has no time, too much for a chart over time."
        else:
            note = f"{left_out:.1%} of the flow has no time, and is left out." * bool(left_out)
            yield charts.flows(flows, chosen.asset, by, note)
        yield charts.ranking(ranked, chosen.asset)

    def _kind(self) -> str:
        kind = self.choices["kind"] or kinds.main_faucet(self.chosen)
        return kind or next(iter(kinds.ranking(self.chosen)["activity"][::-1]), "")

    def _split_controls(self) -> list[object]:
        return [
            controls.pick("kind", "Split", sorted(kinds.names(self.chosen)), self._kind()),
            controls.pick("split", "by", ["", *kinds.SPLITS], self.choices["split"]),
        ]

    @section(_split_controls)
    def breakdown(self) -> Blocks:
        chosen, kind, asked = self.chosen, self._kind(), self.choices["split"]
        if not kind:
            yield "There is no faucet or sink to split."
            return
        for by in [asked] if asked else kinds.splits(chosen, kind):
            if len(parts := kinds.breakdown(chosen, kind, by, 20)) > 1:
                yield charts.ranking(parts, chosen.asset, f"{kind}, by {by}")
                return
        yield f"The entries of {kind} do not differ by {asked or 'memo or label'}."

    @section()
    def supply(self) -> Blocks:
        chosen = self.chosen
        [total] = self._bridge(chosen, "all").to_dict("records")
        days = self.tables.config.economy.dormant_days
        lines = [(label.format(days=days), total[name]) for name, label in _BRIDGE.items()]
        if self.net_changes:
            lines[0] = ("Net change before this period", total["opening"])
            lines[5] = ("= Net change since the journal began", total["closing"])
            del lines[6:8]
        stated = None if chosen.end else supply.stated(chosen)
        if stated is not None:
            lines.append(("Supply by the game's own table of balances", stated))
        yield pd.DataFrame(lines, columns=["", "amount"], dtype=object)
        if total["escrow"] < 0:
            yield "Escrow is below zero: more came out than went in. See the reconcile page."
        yield self.no_timeline or charts.supply(
            self._bridge(chosen, chosen.step()), chosen.asset, self.undated, net=self.net_changes
        )
        if len(exports := supply.by_export(chosen)) > 1:
            yield charts.supply_by_export(exports, chosen.asset)

    @section()
    def pace(self) -> Blocks:
        chosen = self.chosen
        by = chosen.step()
        yield self.no_timeline or charts.pace(
            self._bridge(chosen, by), chosen.asset, by, self.undated
        )

    def _patch_control(self) -> list[object]:
        days, patch = self.chosen.days, whole_day(self.choices["patch"])
        return [controls.day("patch", "Patch day", patch, days)] if days else []

    @section(_patch_control)
    def patch(self) -> Blocks:
        chosen, given = self.chosen, whole_day(self.choices["patch"])
        patch = None if self.no_timeline else given or kinds.turning_point(chosen)
        if not patch:
            yield self.no_timeline or "There are too few days of flow to compare."
            return
        before, after = kinds.around(chosen, patch)
        if not (compared := kinds.compare(before, after))["change_a_day"].any():
            yield f"No flow of {chosen.asset} changed around {patch}."
            return
        top = compared.iloc[0]
        yield (
            ("" if given else f"No patch day was given; the net flow turned most on {patch}. ")
            + f"The largest change is in {top['activity']}: "
            f"{short(top['change_a_day'], '+')} a day, "
            f"as its players went from {short(top['players_before'])} to "
            f"{short(top['players_after'])} a day."
        )
        note = f"{after.start} to {after.end}, against {before.start} to {before.end}."
        yield charts.changes(compared, chosen.asset, note)
        yield self._before_and_after(top["activity"], before, after)

    def assets(self) -> None:
        blocks.show(self.tables.assets)

    def _before_and_after(self, kind: str, *periods: Selection) -> Html | None:
        if not (by := next(iter(kinds.splits(self.chosen, kind)), None)):
            return None
        before, after = (
            kinds.breakdown(each, kind, by, 50).set_index(by)["net"] for each in periods
        )
        rows = [(p, before.get(p, 0), after.get(p, 0)) for p in before.index.union(after.index)]
        if not 1 < len(rows) <= 50:
            return None
        rows.sort(key=lambda row: -abs(float(row[2]) - float(row[1])))
        frame = pd.DataFrame(rows, columns=[by, "net before", "net after"], dtype=object)
        return table(frame, f"{kind}, by {by}", limit=8)


def _leaders(side: str, ranked: pd.DataFrame) -> str:
    top = zip(ranked["activity"][:3], ranked["net"], strict=False)
    named = ", ".join(f"{name} ({short(net, '+')})" for name, net in top)
    return f" Largest net {side}: {named}." * bool(named)
