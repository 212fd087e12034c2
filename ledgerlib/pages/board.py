"""A page about one asset and period, which controls redraw in JupyterLab.

Sections are ordinary outputs that are updated in place, so a saved notebook keeps its charts.
Unattended, each is simply shown once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any

import altair as alt
import ipywidgets as widgets
from IPython.display import DisplayHandle

from ledgerlib.core.errors import InputError
from ledgerlib.core.markup import Html, note
from ledgerlib.economy.tables import NeedsOneMachine, Selection
from ledgerlib.pages import blocks, controls
from ledgerlib.pages.parameters import is_live, open_journal, read_parameters

Blocks = Iterator[object]
Draw = Callable[[Any], Blocks]
Controls = Callable[[Any], list[widgets.Widget]]
_MOST_BLOCKS = 4
_row = partial(widgets.Box, layout={"flex_flow": "row wrap"})


@dataclass
class _Section:
    controls: Controls | None
    redraws_all: bool
    box: widgets.Box = field(default_factory=_row)
    outputs: list[Any] = field(default_factory=list)


def section(
    controls: Controls | None = None, redraws_all: bool = False
) -> Callable[[Draw], Callable[[Any], None]]:
    """Have a method that yields blocks show them, under controls that by default redraw it."""
    return lambda draw: wraps(draw)(lambda board: board._show(draw, controls, redraws_all))


class Board:
    """Made from a notebook's `globals()`, where its parameters are."""

    own_choices: tuple[str, ...] = ()

    def __init__(self, notebook: dict[str, Any]) -> None:
        read_parameters(notebook)
        self.journal = open_journal(notebook)
        self.tables = self.journal.economy.tables
        names = ("asset", "start", "end", *self.own_choices)
        self.choices = {name: str(notebook.get(name) or "").strip() for name in names}
        self._sections: dict[Draw, _Section] = {}
        chosen, days = self.chosen, (self.tables.first_day, self.tables.last_day)
        if is_live():
            top = [controls.pick("asset", "Asset", list(self.tables.assets["asset"]), chosen.asset)]
            if chosen.days:
                top.append(controls.day("start", "From", chosen.start, days))
                top.append(controls.day("end", "To", chosen.end, days))
            blocks.show(_row(self._wired(top, renew_controls=True)))

    def changed(self, choice: str) -> None:
        """Forget the choices that depended on this one."""

    @property
    def chosen(self) -> Selection:
        return self.tables.select(*(self.choices[name] for name in ("asset", "start", "end")))

    @property
    def net_changes(self) -> bool:
        """Whether opening balances are unknown, so that a balance is only a change."""
        return self.tables.source.opening == "unknown"

    @property
    def undated(self) -> str:
        """What a chart over time must admit."""
        share = self.chosen.undated_share
        percent = f"{share:.0%}" if 0.01 <= share <= 0.99 or share == 1 else f"{share:.2%}"
        return f"{percent} of postings have no time, and count before the first day." * (share > 0)

    @property
    def no_timeline(self) -> str:
        """Why balances cannot be drawn over time, if they cannot."""
        chosen = self.chosen
        if not chosen.days or chosen.undated_share == 1:
            return f"No posting of {chosen.asset} has a time, so there is no chart over time."
        if chosen.undated_share > 0.5:
            return (
                f"{chosen.undated_share:.0%} of the postings of {chosen.asset} have no time, "
                "too many for a chart over time."
            )
        return ""

    def _show(self, draw: Draw, controls: Controls | None, redraws_all: bool) -> None:
        if not is_live():
            try:
                blocks.show(*draw(self))
            except NeedsOneMachine as refusal:
                blocks.show(str(refusal))
            return
        self._sections[draw] = section = _Section(controls, redraws_all)
        blocks.show(section.box if controls else None)
        for block in self._drawn(draw, renew_controls=True):
            section.outputs.append(DisplayHandle())  # type: ignore[no-untyped-call]
            section.outputs[-1].display(block)

    def _drawn(self, draw: Draw, renew_controls: bool) -> list[object]:
        """Always as many blocks, because a cell that has run can gain no output."""
        section = self._sections[draw]
        try:
            if section.controls and renew_controls:
                only = None if section.redraws_all else draw
                section.box.children = self._wired(section.controls(self), only)
            drawn = list(blocks.displayable(draw(self)))
        except InputError as error:
            drawn = [note(str(error))]
        return drawn + [Html("")] * (_MOST_BLOCKS - len(drawn))

    def _wired(
        self, made: list[widgets.Widget], only: Draw | None = None, renew_controls: bool = False
    ) -> list[widgets.Widget]:
        """The controls, each set to redraw every section, or `only` one."""

        def changed(change: Any) -> None:
            self.choices[change.owner.choice] = "" if change.new is None else str(change.new)
            self.changed(change.owner.choice)
            # JupyterLab draws charts itself, and their images take two thirds of the time.
            with alt.renderers.enable("ledgerlib", image=False):
                for draw in [only] if only else self._sections:
                    drawn = self._drawn(draw, renew_controls)
                    for output, block in zip(self._sections[draw].outputs, drawn, strict=True):
                        output.update(block)

        for control in made:
            control.observe(changed, "value")
        return made
