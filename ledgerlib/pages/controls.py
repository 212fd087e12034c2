"""The widgets of a page. Each sets one of its choices."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import ipywidgets as widgets


def _control(kind: Any, choice: str, label: str, **options: Any) -> widgets.Widget:
    control = kind(description=label, style={"description_width": "initial"}, **options)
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
