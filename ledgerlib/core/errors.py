"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

TOO_MANY_DIGITS = "A sum has more than 38 digits, which is the most that can be kept exactly."


class InputError(Exception):
    """The work could not be done with this input. The message says why and what to change."""

    def __init__(self, message: str, *, in_notebook: str = "") -> None:
        super().__init__(message)
        self.in_notebook = in_notebook  # other words, where the message names a command

    def _render_traceback_(self) -> list[str]:
        """What IPython and papermill show in place of a traceback."""
        return [self.in_notebook or str(self)]


def unknown(what: str, given: str, valid: Iterable[str]) -> InputError:
    """Refuse a name, offering the nearest valid one, and all of them where they are few."""
    names = sorted(valid)
    folded = {name.casefold(): name for name in names}
    message = f"There is no {what} {given!r}."
    if nearest := get_close_matches(given.casefold(), folded, n=1, cutoff=0.4):
        message += f" Did you mean {folded[nearest[0]]!r}?"
    if 0 < len(names) <= 20:
        message += f" The choices are: {', '.join(names)}."
    return InputError(message)
