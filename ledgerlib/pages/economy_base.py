"""What the `economy` and `what_if` pages share: a journal, an asset and a period."""

from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any

from ledgerlib.economy.tables import NeedsOneMachine, Selection
from ledgerlib.pages import controls
from ledgerlib.pages.parameters import open_journal, read_parameters

Blocks = Iterator[object]


def section(
    own_controls: Callable[[Any], list[object]] | None = None, redraws_all: bool = False
) -> Callable[[Callable[[Any], Blocks]], Callable[[Any], None]]:
    """Make a method that yields blocks into one that shows them, and redraws them on a change."""

    def decorate(draw: Callable[[Any], Blocks]) -> Callable[[Any], None]:
        def drawn(page: Base) -> Blocks:
            try:
                yield from draw(page)
            except NeedsOneMachine as refusal:
                yield str(refusal)

        @wraps(draw)
        def show(page: Base) -> None:
            own = partial(own_controls, page) if own_controls else None
            page.board.show(draw.__name__, partial(drawn, page), own, redraws_all)

        return show

    return decorate


class Base:
    """Made from a notebook's `globals()`, where its parameters are."""

    own_choices: tuple[str, ...] = ()

    def __init__(self, notebook: dict[str, Any]) -> None:
        read_parameters(notebook)
        self.journal = open_journal(notebook)
        self.tables = self.journal.economy.tables
        names = ("asset", "start", "end", *self.own_choices)
        self.choices = {name: str(notebook.get(name) or "").strip() for name in names}
        self.board = controls.Board(self.choices, self.changed)
        chosen, assets = self.chosen, self.tables.assets["asset"].tolist()
        days = self.tables.first_day, self.tables.last_day

        def top() -> list[object]:
            asset = controls.pick("asset", "Asset", assets, chosen.asset)
            if not chosen.days:
                return [asset]
            start = controls.day("start", "From", chosen.start, days)
            return [asset, start, controls.day("end", "To", chosen.end, days)]

        self.board.top(top)

    def changed(self, choice: str) -> None:
        """Forget the choices that depended on this one."""

    @property
    def chosen(self) -> Selection:
        return self.tables.select(*(self.choices[name] for name in ("asset", "start", "end")))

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
