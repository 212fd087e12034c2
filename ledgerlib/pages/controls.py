"""Controls that set a notebook's variables, and run again the cells that take them.

A cell's outputs are ordinary ones that are updated in place, so a saved notebook keeps its charts.
Unattended, there are no controls and each cell is shown once.
"""

from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from inspect import signature
from typing import Any

import altair as alt
import ipywidgets as widgets
from IPython.display import DisplayHandle

from ledgerlib.core.errors import InputError
from ledgerlib.core.markup import Html, heading
from ledgerlib.economy.tables import NeedsOneMachine, whole_day
from ledgerlib.economy.what_if import Rates, rate
from ledgerlib.pages.blocks import displayable, show
from ledgerlib.pages.parameters import live_request
from ledgerlib.sources.inspect.draft import Question

Cell = Callable[..., Any]
_OUTPUTS = 4  # a cell that has run can gain no output, so some are kept in reserve
_RATES = {"scale": (1, 3, 0.05), "tax": (0, 0.5, 0.01)}  # no change, the slider's end, its step


class Controls:
    """Made from a notebook's `globals()`. Each control sets the variable that it is named for."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self._variables, self._redrawing = variables, False
        self._cells: dict[object, tuple[Cell, list[Any]]] = {}

    def cell(self, function: Cell) -> Cell:
        """Show what a function returns, and again whenever a variable that it takes is set."""
        blocks = self._blocks(function)
        if not (request := live_request()):
            show(*blocks)
            return function
        outputs: list[Any] = []
        for block in blocks + [Html("")] * (_OUTPUTS - len(blocks)):
            outputs.append(DisplayHandle())  # type: ignore[no-untyped-call]
            outputs[-1].display(block)
        # A cell that is run again takes the place of its earlier self, and a copy of it does not.
        self._cells[request["metadata"].get("cellId"), function.__name__] = function, outputs
        return function

    def value(self, function: Cell) -> Any:
        """Keep the variable of a function's name set to its result, for several cells to take."""
        self._cells[function.__name__] = function, []
        return self._result(function)

    def pick(self, name: str, options: Iterable[str], default: str = "") -> object:
        value = self._start(name, default)
        options = list(dict.fromkeys([*options, value]))
        return self._control(widgets.Dropdown, name, options=options, value=value)

    def text(self, name: str, suggestions: Iterable[str]) -> object:
        options = {"options": list(suggestions), "value": self._start(name, "")}
        return self._control(widgets.Combobox, name, continuous_update=False, **options)

    def day(self, name: str, days: tuple[date, date] | None) -> object:
        """A calendar from the first to the last of the `days`, if the journal has any."""
        if not days:
            return None
        value = whole_day(self._start(name, ""))
        value = value and min(max(value, days[0]), days[1])
        return self._control(widgets.DatePicker, name, value=value, min=days[0], max=days[1])

    def number(self, name: str, most: int) -> object:
        value = self._variables[name] = most
        return self._control(widgets.IntSlider, name, value=value, min=min(most, 1), max=most)

    def rates(self, name: str, kinds: Iterable[str], default: Rates | None = None) -> object:
        """A slider a kind, for the `scale` or the `tax` of a what-if."""
        given, (unchanged, end, step) = self._start(name, default or {}), _RATES[name]
        if not live_request():
            return None

        def moved(kind: str, change: Any) -> None:
            rates = self._variables[name] | {kind: round(change.new, 4)}
            self._set(name, {kind: value for kind, value in rates.items() if value != unchanged})

        sliders = []
        for kind in dict.fromkeys([*given, *kinds]):
            value = float(rate(kind, given.get(kind, unchanged)))
            slider = widgets.FloatSlider(
                value, max=max(end, value), step=step, readout_format=".0%"
            )
            slider.description, slider.continuous_update = f"{name} {kind}", False
            slider.style.description_width, slider.layout.width = "160px", "420px"
            slider.observe(partial(moved, kind), "value")
            sliders.append(slider)
        return widgets.Box(sliders, layout={"flex_flow": "row wrap"})

    def answers(self, name: str, questions: Iterable[Question]) -> object:
        """Each of `inspect`'s questions with its likely answers, of which none is chosen yet."""
        if not live_request():
            return None

        def chose(question: Question, change: Any) -> None:
            self._set(name, self._variables[name] | {question: question.answers[change.new]})

        shown = []
        for question in questions:
            choices = widgets.RadioButtons(options=question.lines, index=None)
            choices.layout.width = "auto"
            choices.observe(partial(chose, question), "index")
            shown += [widgets.HTML(heading(question.title, 4)._repr_html_()), choices]
        return widgets.VBox(shown)

    def _start(self, name: str, default: Any) -> Any:
        """A control starts at its variable's value. Drawn again, with new options, it is reset."""
        if self._redrawing or not self._variables.get(name):
            self._variables[name] = default
        return self._variables[name]

    def _control(self, kind: Any, name: str, **options: Any) -> object:
        if not live_request():
            return None
        control = kind(description=name, **options)
        control.observe(lambda change: self._set(name, change.new), "value")
        return control

    def _set(self, name: str, value: object) -> None:
        self._variables[name], changed, self._redrawing = value, {name}, True
        try:
            # JupyterLab draws charts itself, and their images take two thirds of the time.
            with alt.renderers.enable("ledgerlib", image=False):
                for function, outputs in self._cells.values():
                    if changed.isdisjoint(signature(function).parameters):
                        continue
                    if not outputs:
                        self._variables[function.__name__] = self._result(function)
                        changed.add(function.__name__)
                        continue
                    blocks = iter(self._blocks(function))
                    for output in outputs:
                        output.update(next(blocks, Html("")))
        finally:
            self._redrawing = False

    def _result(self, function: Cell) -> Any:
        """The result or, if someone is there to mend it, the refusal."""
        arguments = [self._variables[name] for name in signature(function).parameters]
        refusals = [each for each in arguments if isinstance(each, InputError)]
        shown = InputError if live_request() else NeedsOneMachine
        try:
            return refusals[0] if refusals else function(*arguments)
        except shown as refusal:
            return refusal

    def _blocks(self, function: Cell) -> list[object]:
        if isinstance(result := self._result(function), InputError):
            result = str(result)
        return list(displayable(result if isinstance(result, tuple) else [result]))
