"""What a system declares, and what it hands to the shared code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import duckdb

from ledgerlib.config import Config
from ledgerlib.database import TOO_MANY_BETWEEN_THEM, Database
from ledgerlib.errors import InputError
from ledgerlib.model import Leg
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.reading.typed import exact_type
from ledgerlib.sql import FEW, Raw, identifier, literal

if TYPE_CHECKING:
    from ledgerlib.sources.reading.parts import Part


@dataclass(frozen=True)
class Probe:
    """One way to fail a check.

    `offending` selects a row a finding. Its `message` is a template, filled from the row's other
    columns; docs/architecture.md lists the columns that have a meaning. `examined` is a count,
    or a query for one.
    """

    offending: str
    examined: str | int


@dataclass
class Source:
    """A loaded export: its relations in `db`, and what only its system can know."""

    db: Database
    config: Config
    reducer: Any = None
    system: str = ""
    parts: Sequence[Part] = ()
    parts_read: Sequence[Part] = ()  # less the files that are no known table
    probes: dict[str, list[Probe]] = field(default_factory=lambda: defaultdict(list))
    # Check: why its shared probes cannot run. The source's own probes still do.
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    opening: Literal["zero", "stated", "unknown"] | None = None
    # A condition on `account`, for a system that has world accounts beyond the config's.
    also_world: str = "false"
    # Columns of `legs` that tell refs and entries apart, if cheaper than the joined text.
    # The last column of `ref_key` must end the ref.
    ref_key: str = "ref"
    entry_key: str = "entry"
    has_statements: bool = False
    # Brings what an archive remembers to bear on the findings and results of a `verify`.
    recall: Callable[[list[Any], list[Any]], None] = lambda *_: None
    # True if later rows never change the legs of earlier ones, so a screen can carry on.
    append_only: bool = False

    @cached_property
    def first_legs(self) -> int:
        """How many legs there are, up to 100,000, which is enough to tell a large journal."""
        return int(self.db.value("select count(*) from (select 1 from legs limit 100000) as few"))

    def ref_hint(self, endings: Collection[str]) -> Raw:
        """A cheap test that `movements` pass if their ref ends so, which spares joining it."""
        *others, last = self.ref_key.split(", ")
        if not others or len(endings) > FEW:
            return Raw("true")
        text = literal(" ".join(endings))
        return Raw(f"(contains({text}, {last}) or contains({last}, {text}))")

    def put(self, name: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
        """Like `db.put`; columns of the type "amount" get one exact type that fits them all."""
        amounts = [identifier(column) for column, type_ in columns.items() if type_ == "amount"]
        as_text = {c: "varchar" if type_ == "amount" else type_ for c, type_ in columns.items()}
        self.db.put(name, as_text, rows)
        if amounts:
            type_ = exact_type(self.db, name, amounts)
            casts = ", ".join(f"cast({column} as {type_}) as {column}" for column in amounts)
            try:
                self.db.table(name, f"select * replace ({casts}) from {name}")
            except duckdb.ConversionException:
                raise InputError(TOO_MANY_BETWEEN_THEM) from None

    def put_legs(self, legs: Iterable[Leg], name: str = "legs") -> None:
        types = dict.fromkeys(Leg._fields, "varchar")
        types |= dict.fromkeys(["seq", "leg", "epoch"], "bigint") | {"time": "timestamp"}
        types |= dict.fromkeys(["delta", "held", "balance"], "amount")
        types |= dict.fromkeys(["implied", "paired", "reversal"], "boolean")
        self.put(name, types, legs)


@dataclass(frozen=True)
class System:
    """A kind of export. `build` runs once those of `tables` that were found are in the database.

    It makes `legs` if its journal is there, and may make `stated_balances`, `names` and
    `lone_halves`.
    """

    name: str
    tables: Sequence[Table]
    build: Callable[[Source], None]
