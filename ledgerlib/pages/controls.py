"""Controls that set a notebook's variables, and run again the cells that take them.

A cell's outputs are ordinary ones that are updated in place, so a saved notebook keeps its charts.
Unattended, there are no controls and each cell is shown once.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from functools import partial, wraps
from inspect import signature
from itertools import chain, repeat
from typing import Any

import ipywidgets as widgets
from IPython.display import DisplayHandle

from ledgerlib.charts.display import without_images
from ledgerlib.core.errors import InputError
from ledgerlib.core.markup import Html, heading, note
from ledgerlib.economy.tables import NeedsOneMachine, whole_day
from ledgerlib.economy.what_if import Rates, rate
from ledgerlib.pages.blocks import displayable, show
from ledgerlib.pages.choices import exported
from ledgerlib.pages.parameters import live_request
from ledgerlib.sources.inspect.draft import Question

Cell = Callable[..., Any]
_OUTPUTS = 4  # a cell that has run can gain no output, so some are kept in reserve
_RATES = {"scale": (1, 300), "tax": (0, 50)}  # no change, and the slider's end in percent
_SLIDERS = 12  # the rest are folded away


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

    def attempt(self, function: Cell) -> Cell:
        """A `cell` whose question not every journal can answer. A refusal fails no run."""

        @wraps(function)
        def answer(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except InputError as refusal:
                return str(refusal)

        return self.cell(answer)

    def value(self, function: Cell) -> Any:
        """Keep the variable of a function's name set to its result, for several cells to take."""
        self._cells[function.__name__] = function, []
        return self._result(function)

    def pick(self, name: str, options: Iterable[str], default: str = "") -> object:
        value = self._start(name, default)
        options = list(dict.fromkeys([*options, value]))
        return self._control(widgets.Dropdown, name, options=options, value=value)

    def text(self, name: str, suggestions: Iterable[str], default: str = "") -> object:
        options = {"options": list(suggestions), "value": self._start(name, default)}
        return self._control(widgets.Combobox, name, continuous_update=False, **options)

    def day(self, name: str, days: tuple[date, date] | None) -> object:
        """A calendar, if the journal has any `days`."""
        if not days:
            return None
        # With limits, the box would jump to one as soon as the year's first digit is typed.
        return self._control(widgets.DatePicker, name, value=whole_day(self._start(name, "")))

    def number(self, name: str, most: int) -> object:
        value = self._variables[name] = most
        return self._control(widgets.IntSlider, name, value=value, min=min(most, 1), max=most)

    def rates(self, name: str, kinds: Iterable[str], default: Rates | None = None) -> object:
        """A slider a kind, for the `scale` or the `tax` of a what-if."""
        given, (unchanged, end) = self._start(name, default or {}), _RATES[name]
        if not live_request():
            return None

        def moved(kind: str, percent: float) -> None:
            self._set(name, self._variables[name] | {kind: f"{percent:g}%"})

        sliders = [
            _percent_slider(
                f"{name} {kind}",
                float(100 * rate(kind, given.get(kind, unchanged))),
                end,
                partial(moved, kind),
            )
            for kind in dict.fromkeys([*given, *kinds])
        ]
        first, rest = (
            widgets.Box(some, layout={"flex_flow": "row wrap"})
            for some in (sliders[:_SLIDERS], sliders[_SLIDERS:])
        )
        more = widgets.Accordion([rest], titles=[f"{len(rest.children)} smaller kinds"])
        return widgets.VBox([first, more]) if rest.children else first

    def export(self, notebook: str, sample: str = "game") -> object:
        """A button that runs `ledgerlib report` with what the controls have set.

        It runs this notebook as last saved or, where that is not known, the bundled one named.
        `sample` is what `open_journal` was given.
        """
        if not live_request():
            return None
        button, status = widgets.Button(description="Export this page"), widgets.HTML()

        def run(_: object) -> None:
            status.value = "Exporting..."
            status.value = exported(notebook, self._variables, sample).markup

        button.on_click(run)
        return widgets.VBox([button, status])

    def withdraw(self, reason: str) -> None:
        """Take down all that the cells show, and leave the controls nothing to draw again."""
        for _, outputs in self._cells.values():
            _fill(outputs, [note(reason)])
        self._cells.clear()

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

        def changed(change: Any) -> None:
            # A date box reports the years 2, 20 and 202 on the way to 2026.
            if not (isinstance(change.new, date) and change.new.year < 1000):
                self._set(name, change.new)

        control.observe(changed, "value")
        return control

    def _set(self, name: str, value: object) -> None:
        self._variables[name], changed, self._redrawing = value, {name}, True
        try:
            with without_images():
                for function, outputs in self._cells.values():
                    if changed.isdisjoint(signature(function).parameters):
                        continue
                    if not outputs:
                        self._variables[function.__name__] = self._result(function)
                        changed.add(function.__name__)
                        continue
                    _fill(outputs, self._blocks(function))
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


def _fill(outputs: list[Any], blocks: list[object]) -> None:
    for output, block in zip(outputs, chain(blocks, repeat(Html(""))), strict=False):
        output.update(block)


def _percent_slider(label: str, percent: float, end: int, moved: Callable[[float], None]) -> object:
    """A slider with a box to type in. Its own readout would take 5% for 500%, and stop at `end`."""
    slider = widgets.FloatSlider(percent, max=max(end, percent), step=1, readout=False)
    slider.description, slider.tooltip, slider.continuous_update = label, label, False
    slider.style.description_width, slider.layout.width = "160px", "340px"
    box = widgets.Text(f"{percent:g}%", continuous_update=False, layout={"width": "70px"})

    def typed(change: Any) -> None:
        with suppress(InputError):
            number = float(rate(label, change.new.strip().removesuffix("%")))
            slider.max = max(slider.max, number)
            slider.value = number
        box.value = f"{slider.value:g}%"

    def slid(change: Any) -> None:
        box.value = f"{change.new:g}%"
        moved(change.new)

    box.observe(typed, "value")
    slider.observe(slid, "value")
    return widgets.HBox([slider, box])
