"""A loaded export, as every later stage sees it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.sql import FEW, Raw, literal
from ledgerlib.core.text import count
from ledgerlib.sources.summaries import Summaries, extents
from ledgerlib.sources.system import Built

Opening = Literal["zero", "stated", "unknown"]

_OPENINGS = {"zero": "start from zero", "stated": "open as stated", "unknown": "are net changes"}


@dataclass(frozen=True)
class Reading:
    """All that was decided about an export. `rows` is `used + filtered + copies`."""

    files: Mapping[str, Path | None] = field(default_factory=dict)  # by the name in messages
    left_out: Mapping[str, str] = field(default_factory=dict)  # each with the reason
    used: int = 0
    filtered: int = 0
    copies: int = 0
    order: str = ""
    opening: Opening = "zero"
    notes: Sequence[str] = ()

    @property
    def rows(self) -> int:
        return self.used + self.filtered + self.copies

    def __str__(self) -> str:
        read = f"Read {count(self.rows, 'row')}"
        if self.files:
            read += f" from {count(len(self.files), 'file')}"
        if self.rows != self.used:
            read += f": {self.used:,} used, {self.filtered:,} filtered out, {self.copies:,} copies"
        return f"{read}. The order is by {self.order}, and balances {_OPENINGS[self.opening]}."

    def __repr__(self) -> str:
        return "\n".join([str(self), *self.notes])


@dataclass(frozen=True, kw_only=True)
class Source(Built):
    """What a system built, completed. `db` has the relations that docs/architecture.md lists."""

    db: Database
    config: Config
    reducer: Any
    reading: Reading
    given: Collection[str]  # the columns of `legs` that the system supplied
    amount_type: str
    tolerance: Decimal  # `[checks] tolerance`, to the places that amounts have
    purged_legs: Raw  # `seq, entry, ref, account, last_seq`, which is where that history ends
    size: int  # how many legs there are, up to 100,000, which is enough to tell a large journal
    unsent: Sequence[str] = ()  # `[tables]` that an archive has had, and its latest export lacks
    summaries: Summaries = field(default_factory=Summaries)

    @property
    def opening(self) -> Opening:
        return self.reading.opening

    @property
    def has_statements(self) -> bool:
        return self.stated_balances is not None

    @property
    def is_stated(self) -> Raw:
        """A condition on `asset`: the table of balances answers for it."""
        return Raw(f"asset in ({self.stated_assets})" if self.stated_assets else "true")

    @property
    def ref_key(self) -> Raw:
        return Raw(", ".join(self.ref_columns))

    @property
    def entry_key(self) -> Raw:
        return Raw(", ".join(self.entry_columns))

    @property
    def extents(self) -> Raw:
        """How many legs each day has, and their first and last time and `seq`."""
        return self.summaries.by_day(extents)

    @property
    def last_seq(self) -> int:
        return self.db.value(f"select max(last_seq) from {self.extents} as days") or 0

    @cached_property
    def player_names(self) -> dict[str, str]:
        """The name of each account that has one. It may be asked for while rows are being read."""
        return dict(self.db.sibling().rows("select account, name from names where name <> ''"))

    def name_of(self, account: str) -> str:
        return self.player_names.get(account, account)

    def ref_hint(self, endings: Collection[str]) -> Raw:
        """A cheap test that `movements` pass if their ref ends so, which spares joining it."""
        *others, last = self.ref_columns
        if not others or len(endings) > FEW:
            return Raw("true")
        text = literal(" ".join(endings))
        return Raw(f"(contains({text}, {last}) or contains({last}, {text}))")
