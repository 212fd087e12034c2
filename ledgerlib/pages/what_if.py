"""The `what_if` page. Each public method shows one section."""

import re
from functools import lru_cache
from typing import Any

from ledgerlib.charts import what_if as charts
from ledgerlib.core.errors import InputError
from ledgerlib.core.markup import heading, table
from ledgerlib.core.text import count, short
from ledgerlib.economy import kinds
from ledgerlib.economy.tables import Selection
from ledgerlib.economy.what_if import WhatIf, changeable, rate, what_if
from ledgerlib.pages import controls
from ledgerlib.pages.board import Blocks, Board, section

Rules = tuple[tuple[str, str], ...]
_RULE = r"\s*([^=\n]+?)\s*=\s*([^,\n=]+?)\s*(?:[,\n]|$)"
_UNCHANGED = {"scale": 1, "tax": 0}
_SLIDERS = 8


class Page(Board):
    """A rule is the choice `scale:KIND` or `tax:KIND`."""

    def __init__(self, notebook: dict[str, Any]) -> None:
        super().__init__(notebook)
        self._replay = lru_cache(1)(_replay)
        for verb in _UNCHANGED:
            given = str(notebook.get(verb) or "").strip()
            if re.sub(_RULE, "", given):
                raise InputError(f'`{verb}` is {given!r}. Write it as "bounty=0.5, repair=200%".')
            self.choices |= {f"{verb}:{kind}": value for kind, value in re.findall(_RULE, given)}
        self._suggest()

    def changed(self, choice: str) -> None:
        if choice == "asset":
            for rule in [name for name in self.choices if ":" in name]:
                del self.choices[rule]
            self._suggest()

    def _suggest(self) -> None:
        """With no rule given, halve the main faucet."""
        ruled = any(":" in name for name in self.choices)
        if not ruled and (main := kinds.main_faucet(self.tables.select(self.choices["asset"]))):
            self.choices[f"scale:{main}"] = "0.5"

    def _rules(self, verb: str) -> Rules:
        rules = ((name.partition(":"), value) for name, value in self.choices.items())
        return tuple(
            (kind, value)
            for (prefix, _, kind), value in rules
            if prefix == verb and rate(kind, value) != _UNCHANGED[verb]
        )

    @property
    def outcome(self) -> WhatIf:
        return self._replay(self.chosen, self._rules("scale"), self._rules("tax"))

    def _sliders(self) -> list[object]:
        sliders, able = [], changeable(self.chosen)
        for verb, label, most, step in ("scale", "{}", 3, 0.05), ("tax", "tax on {}", 0.5, 0.01):
            given = dict(self._rules(verb))
            offered = able["scaled"][:_SLIDERS] if verb == "scale" else able["transfers"][:4]
            for kind in dict.fromkeys([*given, *offered]):
                value = float(rate(kind, given.get(kind, _UNCHANGED[verb])))
                sliders.append(
                    controls.share(f"{verb}:{kind}", label.format(kind), value, most, step)
                )
        return sliders

    @section(_sliders, redraws_all=True)
    def rules(self) -> Blocks:
        chosen, outcome = self.chosen, self.outcome
        rules = [f"{kind} at {_percent(kind, value)}" for kind, value in self._rules("scale")]
        rules += [f"a {_percent(kind, value)} tax on {kind}" for kind, value in self._rules("tax")]
        when = f" from {chosen.start}" * bool(chosen.start) + f" to {chosen.end}" * bool(chosen.end)
        yield heading(f"{chosen.asset}, with {' and '.join(rules) or 'no change'}{when}")
        for last in outcome.supply.tail(1).to_dict("records"):
            what = "net change in supply" if self.net_changes else "supply"
            share = f" ({last['difference'] / last['actual']:+.1%})" if last["actual"] > 0 else ""
            yield (
                f"The {what} would end at {short(last['what_if'])}, "
                f"not {short(last['actual'])}{share}."
                if last["difference"]
                else f"The {what} would end where it did, at {short(last['actual'])}."
            ) + f" Entries refused: {outcome.unaffordable['entries'].sum():,}."
        yield " ".join(self.journal.notes) or None

    @section()
    def supply(self) -> Blocks:
        outcome = self.outcome
        yield self.no_timeline or charts.supply(
            outcome.supply, outcome.asset, self.undated, self.net_changes
        )
        if outcome.kinds["difference"].any():
            yield charts.kinds(outcome.kinds, outcome.asset)
        if len(moved := outcome.assets[outcome.assets["difference"] != 0]):
            yield table(moved, "The closing supply of each asset that would differ", limit=10)

    @section()
    def wealth(self) -> Blocks:
        outcome = self.outcome
        yield self.no_timeline or charts.wealth(outcome.wealth, outcome.asset)
        if len(moved := outcome.holders.query("difference != 0 or refused > 0")):
            yield table(moved, "The holders most affected", limit=10)

    @section()
    def refusals(self) -> Blocks:
        outcome = self.outcome
        if self.net_changes:
            yield "Opening balances are unknown, so the journal cannot say who would run short."
        elif outcome.refusals.empty:
            yield "Everyone could still afford everything that they did."
        else:
            caption = f"{count(int(outcome.unaffordable['entries'].sum()), 'entry')} refused"
            yield table(outcome.unaffordable, caption, limit=12)
            yield table(outcome.refusals.head(10), "The first refusals")


def _replay(chosen: Selection, scale: Rules, tax: Rules) -> WhatIf:
    return what_if(chosen, dict(scale), dict(tax))


def _percent(kind: str, value: str) -> str:
    return f"{float(rate(kind, value)) * 100:g}%"
