"""The rows that the checks look at: all of them, or the groups that a screen could not clear."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ledgerlib.checks import parcels, skew
from ledgerlib.core.database import Database
from ledgerlib.core.model import so_far
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources.source import Source
from ledgerlib.sources.system import Excused

if TYPE_CHECKING:
    from ledgerlib.checks.screen.suspects import Suspects

sql = Queries(__file__)

RECENT_LEGS = 200_000  # before tonight's, which are enough to show the habits of ordinary play


class Recent(NamedTuple):
    condition: Raw
    length: timedelta | None  # None if they are the whole journal


class Comparison(NamedTuple):
    """The journal against the table of balances."""

    drift: Raw  # the holdings that differ, once `lagging` is allowed for
    lagging: Raw  # the journal's last legs, which the table was exported too early to have


class Scope:
    """What several checks share. Each property is worked out when a check first asks for it."""

    def __init__(
        self,
        db: Database,
        source: Source,
        screen: Callable[[str], Suspects] | None,
        settled: int | None = None,
        unjudged: Mapping[str, int] | None = None,
    ) -> None:
        """`settled` is the last `seq` that an earlier table of balances was allowed to lack.

        `unjudged` is the first that each statistical check has yet to see, if it has seen any.
        """
        self._settled, self.unjudged = settled, unjudged or {}
        self.db, self.source, self.config = db, source, source.config
        self.tolerance = source.tolerance
        self.from_zero = source.opening == "zero"
        self._screen = screen
        self._examined: dict[str, int] = {}
        self._narrowed: dict[str, Raw] = {}

    @cached_property
    def suspects(self) -> Suspects | None:
        return self._screen(self.recent.condition) if self._screen else None

    @cached_property
    def extent(self) -> tuple[Any, ...]:
        """The first and last time, whether most rows have one, and the first and last `seq`."""
        return self.db.rows(sql("extent", days=self.source.extents))[0]

    @cached_property
    def recent(self) -> Recent:
        """The legs among which twins are looked for."""
        if (unjudged := self.unjudged.get("retry-twin")) is not None:
            query = sql("recent", days=self.source.extents, unjudged=unjudged, enough=RECENT_LEGS)
            ended, days = self.db.rows(query)[0]
            if days:
                return Recent(Raw(f"seq > {ended}"), timedelta(days))
        return Recent(Raw("true"), None)

    @cached_property
    def parcels(self) -> parcels.Parcels | None:
        """None if nothing is ever in escrow."""
        if self.suspects:
            has_escrow = bool(self.suspects.examined["escrow"])
        else:
            has_escrow = bool(
                self.db.rows("select 1 from movements where class = 'escrow' limit 1")
            )
        return parcels.match(self.db, self.source) if has_escrow else None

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
        in_block = so_far("account, asset, block")
        query = sql("replayed", rows=rows, from_zero=self.from_zero, so_far=in_block)
        return self.db.table("replayed", query)

    @cached_property
    def comparison(self) -> Comparison:
        db = self.db
        stated = self.suspects.statements(db) if self.suspects else Raw("statements")
        values = {
            "from_zero": self.from_zero,
            "states_world": self.states_world,
            "tolerance": self.tolerance,
        }
        query = sql(
            "gaps", replayed=self.replayed, stated=stated, is_stated=self.source.is_stated, **values
        )
        if not self.source.has_statements:
            query = Raw(f"select * from ({query}) limit 0")
        gaps = db.table("gaps", query)
        lagging = skew.lagging(
            db, gaps, self.replayed, self.states_world, self._settled, self.tolerance
        )
        query = sql("drift", gaps=gaps, lagging=lagging, **values)
        return Comparison(db.table("drift", query), lagging)

    @property
    def excused(self) -> Excused:
        return Excused(self.comparison.lagging, self.source.purged_legs)

    @cached_property
    def halves(self) -> Raw:
        """The lone halves, each with the holding, if any, that drifts by just its missing leg."""
        query = sql("halves", lone=Raw(self.source.lone_halves), drift=self.comparison.drift)
        return self.db.table("halves", query)

    def examined(self, what: str) -> int:
        """A count from the screen, or else from its query."""
        if self.suspects:
            return self.suspects.examined[what]
        if what not in self._examined:
            values: dict[str, Any] = {"from_zero": self.from_zero}
            if what not in ("entry", "ref"):
                values |= {"replayed": self.replayed, "states_world": self.states_world}
                values["is_stated"] = self.source.is_stated
            self._examined[what] = self.db.value(sql(what, **values))
        return self._examined[what]

    def key(self, columns: str) -> Raw:
        """One value that tells groups apart. Where screens are used, it is a hash like theirs."""
        return Raw(f"hash({columns})" if self._screen else f"concat_ws(chr(31), {columns})")

    @property
    def entry(self) -> Raw:
        """The `key` of a leg's entry, which is quicker to make and compare than its text."""
        return self.key(self.source.entry_key)

    def narrowed(self, group: str) -> Raw:
        """The rows of each suspect "entry", "ref", "holding" or "twin" holding."""
        if not self.suspects:
            return Raw(f"({sql('none_skipped')})" if group == "holding" else "recorded_legs")
        if group not in self._narrowed:
            self._narrowed[group] = self.suspects.rows(self.db, self.source, group, self._fetched)
        return self._narrowed[group]

    @cached_property
    def _fetched(self) -> Raw:
        assert self.suspects
        return self.suspects.fetch(self.db)
