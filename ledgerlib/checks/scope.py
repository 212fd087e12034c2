"""The rows that the checks look at: all of them, or the groups that a screen could not clear."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ledgerlib.checks import skew
from ledgerlib.sources.system import Source
from ledgerlib.sql import Queries, Raw

if TYPE_CHECKING:
    from ledgerlib.checks.screen.suspects import Suspects

sql = Queries(__file__)


class Scope:
    """Each property is the name of a relation, made when a check first asks for it."""

    def __init__(self, source: Source, screen: Callable[[Scope], Suspects] | None = None) -> None:
        self.source = source
        self.db = source.db
        self.config = source.config
        self.from_zero = source.opening == "zero"
        self.given = source.db.columns("legs")
        self.amount_type = source.db.columns("movements")["delta"]
        self.has_statements = source.has_statements
        self.twin_print = ""  # SQL for the screen's one scan, if `retry-twin` is to run
        self._screen = screen
        self._examined: dict[str, int] = {}
        self._narrowed: dict[str, Raw] = {}

    @cached_property
    def suspects(self) -> Suspects | None:
        return self._screen(self) if self._screen else None

    @cached_property
    def extent(self) -> tuple[Any, ...]:
        """The first and last time, whether most rows have one, and the first and last `seq`."""
        return self.db.rows(sql("extent"))[0]

    @cached_property
    def has_escrow(self) -> bool:
        if self.suspects:
            return bool(self.suspects.examined["escrow"])
        return bool(self.db.rows("select 1 from movements where class = 'escrow' limit 1"))

    @cached_property
    def states_world(self) -> bool:
        """Whether the table of balances covers world accounts too, and can be held to them."""
        if self.suspects:
            return self.suspects.states_world
        return all(self.db.rows(sql(query)) for query in ("world_statement", "world_leg"))

    @cached_property
    def replayed(self) -> Raw:
        """Each holding's rows with their running balance."""
        rows = self.narrowed("holding")
        self.db.table("replayed", sql("replayed", rows=rows, from_zero=self.from_zero))
        return Raw("replayed")

    @cached_property
    def drift(self) -> Raw:
        """The holdings that differ from the stated, less the rows in `lagging`, which it makes."""
        stated = self.suspects.statements(self) if self.suspects else Raw("statements")
        values = {"from_zero": self.from_zero, "states_world": self.states_world}
        gaps = sql("gaps", replayed=self.replayed, stated=stated, **values)
        self.db.table("gaps", gaps if self.has_statements else f"select * from ({gaps}) limit 0")
        skew.find_lagging(self.db, self.states_world)
        self.db.table("drift", sql("drift", states_world=self.states_world))
        return Raw("drift")

    @cached_property
    def halves(self) -> Raw:
        """The lone halves, each with the holding, if any, that drifts by just its missing leg."""
        self.db.table("halves", sql("halves", drift=self.drift))
        return Raw("halves")

    def examined(self, what: str) -> int:
        """A count from the screen, or else from its query."""
        if self.suspects:
            return self.suspects.examined[what]
        if what not in self._examined:
            if what in ("compared", "guarded", "stated_rows"):
                _ = self.replayed
            query = sql(what, from_zero=self.from_zero, states_world=self.states_world)
            self._examined[what] = self.db.value(query)
        return self._examined[what]

    def key(self, columns: str) -> Raw:
        """One value that tells groups apart. Where screens are used, it is a hash like theirs."""
        return Raw(f"hash({columns})" if self._screen else f"concat_ws(chr(31), {columns})")

    def narrowed(self, group: str) -> Raw:
        """The rows of each suspect "entry", "ref", "holding" or "twin" holding."""
        if group not in self._narrowed:
            whole = f"({sql('none_skipped')})" if group == "holding" else "recorded_legs"
            self._narrowed[group] = self.suspects.rows(self, group) if self.suspects else Raw(whole)
        return self._narrowed[group]
