"""Controls that redraw a page in JupyterLab. Unattended, each section is simply shown once.

Sections are ordinary outputs that are updated in place, so a saved notebook keeps its charts.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import altair as alt
import ipywidgets as widgets
from IPython.display import DisplayHandle

from ledgerlib.errors import InputError
from ledgerlib.markup import Html, note
from ledgerlib.pages import blocks
from ledgerlib.pages.parameters import is_live

Draw = Callable[[], Iterable[object]]
Controls = Callable[[], Sequence[widgets.Widget]]
_MOST_BLOCKS = 4
_LOOK: dict[str, Any] = {"style": {"description_width": "initial"}}


@dataclass
class _Section:
    draw: Draw
    controls: Controls | None
    redraws_all: bool
    box: widgets.Box
    outputs: list[DisplayHandle]


class Board:
    """The choices of a page, by name, and the sections that follow them."""

    def __init__(self, choices: dict[str, str], on_change: Callable[[str], None]) -> None:
        self.choices, self._on_change = choices, on_change
        self._sections: dict[str, _Section] = {}

    def top(self, controls: Controls) -> None:
        """Show the controls that redraw every section."""
        if is_live():
            box = _box()
            box.children = self._wired(controls, partial(self._redraw_all, renew_controls=True))
            blocks.show(box)

    def show(
        self, name: str, draw: Draw, controls: Controls | None = None, redraws_all: bool = False
    ) -> None:
        """Show a section under its own controls, which by default redraw it alone."""
        if not is_live():
            blocks.show(*draw())
            return
        self._sections[name] = section = _Section(draw, controls, redraws_all, _box(), [])
        blocks.show(section.box if controls else None)
        for block in self._drawn(section, renew_controls=True):
            section.outputs.append(output := DisplayHandle())  # type: ignore[no-untyped-call]
            output.display(block)  # type: ignore[no-untyped-call]

    def _redraw_all(self, renew_controls: bool = False) -> None:
        for section in self._sections.values():
            self._redraw(section, renew_controls)

    def _redraw(self, section: _Section, renew_controls: bool = False) -> None:
        for output, block in zip(
            section.outputs, self._drawn(section, renew_controls), strict=True
        ):
            output.update(block)  # type: ignore[no-untyped-call]

    def _drawn(self, section: _Section, renew_controls: bool) -> list[object]:
        """Always as many blocks, because a cell that has run can gain no output."""
        try:
            if section.controls and renew_controls:
                own = self._redraw_all if section.redraws_all else partial(self._redraw, section)
                section.box.children = self._wired(section.controls, own)
            drawn = list(blocks.displayable(section.draw()))
        except InputError as error:
            drawn = [note(str(error))]
        return drawn + [Html("")] * (_MOST_BLOCKS - len(drawn))

    def _wired(self, controls: Controls, redraw: Callable[[], None]) -> list[widgets.Widget]:
        def changed(change: Any) -> None:
            self.choices[change.owner.choice] = "" if change.new is None else str(change.new)
            self._on_change(change.owner.choice)
            # JupyterLab draws charts itself, and their images take two thirds of the time.
            with alt.renderers.enable("ledgerlib", image=False):
                redraw()

        made = list(controls())
        for control in made:
            control.observe(changed, "value")
        return made


def _box() -> widgets.Box:
    return widgets.Box(layout={"flex_flow": "row wrap"})


def _control(kind: Any, choice: str, label: str, **options: Any) -> widgets.Widget:
    control = kind(description=label, **_LOOK, **options)
    control.choice = choice
    return control


def pick(choice: str, label: str, options: Sequence[str], value: str) -> widgets.Widget:
    options = options if value in options else [value, *options]
    return _control(widgets.Dropdown, choice, label, options=options, value=value)


def day(choice: str, label: str, value: date | None, days: tuple[date, date]) -> widgets.Widget:
    value = value and min(max(value, days[0]), days[1])
    return _control(widgets.DatePicker, choice, label, value=value, min=days[0], max=days[1])


def text(choice: str, label: str, suggestions: Sequence[str], value: str) -> widgets.Widget:
    options = {"options": list(suggestions), "value": value, "continuous_update": False}
    return _control(widgets.Combobox, choice, label, **options)


def share(choice: str, label: str, value: float, most: float, step: float) -> widgets.Widget:
    """A slider that reads as a percentage."""
    options = {"value": value, "max": max(most, value), "step": step, "readout_format": ".0%"}
    slider = _control(widgets.FloatSlider, choice, label, continuous_update=False, **options)
    slider.style.description_width, slider.layout.width = "140px", "400px"
    return slider
