"""The working tables under every analysis, and the asset and period that one asks about.

Postings may be views over files. These tables are made from them once, on first use, so that a
change of asset or period reads no file.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, time
from functools import cached_property

import pandas as pd

from ledgerlib.core import progress
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import Queries, Raw, fill, literal
from ledgerlib.core.text import moment
from ledgerlib.economy import flows
from ledgerlib.economy.refusals import Holdings
from ledgerlib.sources import lookup
from ledgerlib.sources.source import Source

sql = Queries(__file__)

Day = str | date | None
STEPS = {"day": "D", "week": "W", "month": "M", "year": "Y"}
_DAYS_IN = {"day": 1, "week": 7, "month": 30}
_KEPT = 8  # tables of one name


class NeedsOneMachine(InputError):
    """An analysis that Spark does not run. A page says so, and goes on to its next section."""


class Tables:
    """Each property makes its table, and gives the handle to put in a query."""

    def __init__(self, source: Source, db: Database) -> None:
        self.source, self.db, self.config = source, db, source.config
        self._made: dict[str, dict[str, Raw]] = defaultdict(dict)
        progress.step("Adding up the days")
        # Each day's totals by asset, kind and class, which answer most questions.
        self.days = self.once("days", flows.sql("days", rows=Raw("postings")))
        self.two_way_kinds = flows.two_way_kinds(source, self.days)
        self.first_day, self.last_day = db.rows(sql("extent", days=self.days))[0]

    def once(self, name: str, query: str) -> Raw:
        """A table of the query's rows. The last few of each name are kept."""
        made = self._made[name]
        if query not in made:
            made[query] = self.db.workspace().table(name, query)
        if len(made) > _KEPT:
            self.db.drop(made.pop(next(iter(made))))
        return made[query]

    @cached_property
    def flows(self) -> Raw:
        """`day, asset, kind, faucet, sink`."""
        return self.once("flows", flows.daily(self.source, self.days, self.two_way_kinds))

    def entry_flows(self, rows: str, one_way: bool) -> Raw:
        """The query for the faucets and sinks of some rows of `movements`."""
        return flows.entry_flows(self.source, rows, "cast(time as date)" if one_way else None)

    def each_kept(self, item: str) -> Raw:
        """More items for a select list: one for each kept column, which `$kept` stands for."""
        return Raw(
            "".join(f", {fill(item, kept=Raw(kept))}" for kept in self.source.kept_as.values())
        )

    @property
    def accounts(self) -> Raw:
        """Each account outside the world with its name, its number and its `holder`'s number."""
        return self.once("accounts", sql("accounts"))

    @property
    def names(self) -> Raw:
        """The query for each holder's `owner`, and the `name` that lists their characters."""
        return sql("names", accounts=self.accounts)

    @cached_property
    def moves(self) -> Raw:
        """The legs of those accounts, with numbers for long ids. An escrow leg has no `holder`."""
        progress.step("Adding up the holders")
        keys: dict[str, tuple[str, str]] = {
            "movements": (self.source.entry_key, self.source.ref_key)
        }
        if self.source.opening == "stated":
            keys["openings"] = "entry", "ref"
        parts = []
        for rows, (entry, ref) in keys.items():
            # Only the analyses that need one machine follow entries and refs.
            links = sql("links", entry=Raw(entry), ref=Raw(ref)) if self.db.local else Raw("")
            labels = [f", {as_label(kept)} as {kept}" for kept in self.source.kept_as.values()]
            parts.append(sql("legs", rows=Raw(rows), links=links, kept=Raw("".join(labels))))
        legs = Raw(" union all ".join(parts))
        return self.once("moves", sql("moves", accounts=self.accounts, legs=legs))

    @cached_property
    def by_holding(self) -> Holdings:
        """The `moves`, sorted for every what-if to replay."""
        return Holdings(self.db.arrow(sql("by_holding", moves=self.moves)))

    @property
    def entry(self) -> Raw:
        """The number that `moves` has for an entry of `movements`."""
        return Raw(f"hash({self.source.entry_key})")

    @cached_property
    def assets(self) -> pd.DataFrame:
        return self.db.frame(sql("assets", days=self.days, flows=self.flows))

    def asset(self, given: str | None) -> str:
        """The asset meant, whole or by its last part. By default the currency, or the busiest."""
        if self.assets.empty:
            raise InputError("The journal has no postings.")
        if given in (*STEPS, "all") and given not in map(lookup.last_part, self.assets["asset"]):
            raise InputError(f'There is no asset {given!r}. For a period, write by="{given}".')
        wanted = given or self.config.economy.currency or self.assets["asset"][0]
        return lookup.asset_among(self.assets["asset"].tolist(), wanted)

    def select(self, asset: str | None, start: Day = None, end: Day = None) -> "Selection":
        first, last = whole_day(start), whole_day(end)
        if first and last and first > last:
            raise InputError(f"The period starts on {first}, after its end on {last}.")
        if (first or last) and not self.first_day:
            raise InputError("No posting has a time, so a period cannot be chosen.")
        if (first and first > self.last_day) or (last and last < self.first_day):
            raise InputError(
                f"The period is outside the journal, which runs from {self.first_day} "
                f"to {self.last_day}."
            )
        return Selection(self, self.asset(asset), first, last)

    def need_one_machine(self, what: str) -> None:
        if not self.db.local:
            raise NeedsOneMachine(f"{what} needs one machine. Take a part with journal.slice().")


@dataclass(frozen=True)
class Selection:
    """An asset and some whole UTC days. Undated postings count only if neither end is given."""

    tables: Tables
    asset: str
    start: date | None = None
    end: date | None = None

    @property
    def during(self) -> Raw:
        """A condition on `day`."""
        ends = (">=", self.start), ("<=", self.end)
        tests = [f"day {sign} cast({literal(day)} as date)" for sign, day in ends if day]
        return Raw(" and ".join(tests) or "true")

    @property
    def where(self) -> Raw:
        return fill("asset = $asset and $during", asset=self.asset, during=self.during)

    def through(self, at: Day = None) -> Raw:
        """A condition for all that came up to a moment, or else before the period's end."""
        dated = fill("time <= $at", at=moment(at)) if at else replace(self, start=None).during
        return Raw(f"(day is null or {dated})")

    @property
    def has_undated_step(self) -> bool:
        """Whether the first step is for postings with no time."""
        return not (self.start or self.end) and bool(self.undated_share or not self.days)

    @property
    def days(self) -> tuple[date, date] | None:
        """The first and last day that the journal has in the period, if it has times."""
        first, last = self.tables.first_day, self.tables.last_day
        return first and (max(first, self.start or first), min(last, self.end or last))

    @property
    def undated_share(self) -> float:
        query = sql("undated", days=self.tables.days, asset=self.asset)
        [(undated, postings)] = self.tables.db.rows(query)
        return float(undated / postings) if postings else 0.0

    def step(self, by: str | None = None, most: int = 125) -> str:
        """`by`, checked. By default, the finest step that cuts the period into at most `most`."""
        if by and by not in (*STEPS, "all"):
            raise unknown("period", by, [*STEPS, "all"])
        span = (self.days[1] - self.days[0]).days if self.days else 0
        return by or next((s for s, days in _DAYS_IN.items() if span < most * days), "year")

    def periods(self, by: str) -> list[tuple[str, date, date]]:
        """Each step's label, and its first and last day inside the selection."""
        if not self.days:
            return []
        first, last = self.days
        if by == "all":
            return [(by, first, last)]
        steps = pd.period_range(first, last, freq=STEPS[by])
        spans = zip(steps.start_time.date, steps.end_time.date, strict=True)
        return [(str(start), max(start, first), min(end, last)) for start, end in spans]


def as_label(column: str) -> str:
    """SQL for a value as text, or null if it is blank."""
    return f"nullif(trim(cast({column} as varchar)), '')"


def whole_day(given: Day) -> date | None:
    if not given:
        return None
    if (when := moment(given)).time() != time():
        raise InputError(f"A period is made of whole UTC days. Write {given} as {when.date()}.")
    return when.date()
