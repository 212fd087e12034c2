"""What a system declares, what it is given, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Raw
from ledgerlib.reading.schema import Table
from ledgerlib.sources.summaries import Summaries


class Excused(NamedTuple):
    """The legs that a table of balances may lack: those that are `lagging`, and the `purged`."""

    lagging: Raw
    purged: Raw


class Earlier(NamedTuple):
    """What an archive knows of the holders."""

    purges: Raw  # as in `Built`
    holders: Raw  # `account, time`: those who had something when the archive began
    has_new_table: bool  # tonight's table of balances is one that it has not judged before
    summaries: Summaries


@dataclass(frozen=True)
class Probe:
    """One way to fail a check.

    `offending` selects a row a finding. Its `message` is a template, filled from the row's other
    columns; docs/architecture.md lists the columns that have a meaning. `examined` is a count,
    or a query for one.
    """

    offending: str | Callable[[Excused], str]
    examined: str | int
    notes: Sequence[str] = ()  # what a reader of the report should know of the method
    records: Sequence[dict[str, Any]] = ()  # rows like those of `offending`, already fetched


class Step(NamedTuple):
    """One op of a key, and where it left things."""

    ref: str
    kind: str
    asked: Sequence[tuple[str, object]]
    verdict: str
    reason: str
    before: dict[str, Any]
    state: dict[str, Any]
    holdings: Mapping[str, Amount]
    held: Mapping[str, Amount] = {}  # the part of each that is on hold


class OpLog(NamedTuple):
    """A query for the keys that have ops, most instructive first, and each one's steps."""

    keys: str
    steps: Callable[[str], Iterable[Step]]


@dataclass(frozen=True)
class Export:
    """The recognised tables. Each is in `db` under its own name, with each row once."""

    db: Database
    config: Config
    reducer: Any
    tables: Mapping[str, Table]
    # Each log as it was sent, with its copies, which shows what each export had.
    sent: Mapping[str, Raw]
    # The logs that came as text, whose rows a person or another program may have left slips in.
    typed_in: Mapping[str, Raw]
    # The rows of each log that came under a key which an earlier, different row has.
    later: Mapping[str, Raw]
    earlier: Earlier | None = None

    def has(self, table: Table) -> bool:
        return table.name in self.tables


@dataclass(frozen=True, kw_only=True)
class Built:
    """What a system makes of its export. The strings that are not words are SQL."""

    system: str
    legs: str
    stated_balances: str | None = None
    stated_assets: str | None = None  # `asset`: those that the balances answer for, if not all
    names: str | None = None
    kept: Sequence[str] = ()  # further columns of `legs`, which the config asked for
    attributes: str | None = None  # `account`, and the kept columns of the table of players
    # `account, legs`: a purge erased this holder's first so many legs. None if it cannot tell.
    purges: str | None = None
    reissued: str | None = None  # `part, row` of the `later` rows whose keys a purge had freed
    lone_halves: str | None = None  # legs stored apart from a partner that is not there
    openings: str | None = None  # `account, asset, class, amount, held`, if they are known
    # `account, asset, amount, held`: openings that an archive took from its first table.
    confirmed: str | None = None
    supply_by_export: str | None = None  # `time, asset, supply`, where rows have few times
    op_log: OpLog | None = None  # for an export that says what was asked, refusals included
    # Further relations for `journal.sql`, such as `verdicts`.
    extras: Sequence[str] = ()
    probes: Mapping[str, Sequence[Probe]] = field(default_factory=dict)
    # Check: why its shared probes cannot run. The system's own probes still do.
    skipped: Mapping[str, str] = field(default_factory=dict)
    partly_skipped: Mapping[str, str] = field(default_factory=dict)  # so `require` is not met
    notes: Sequence[str] = ()
    order: str = "the journal's own numbers"
    numbered: bool = True  # `seq` is the export's own, so where it starts means something
    first_number: int | None = None  # if not, where the log that states balances begins its own
    from_zero: bool | None = None  # None: told from the stated balances
    # A condition on `account`, for a system that has world accounts beyond the config's.
    also_world: str = "false"
    # Columns of `legs` that tell refs and entries apart, if cheaper than the joined text.
    # The last column of `ref_columns` must end the ref.
    ref_columns: Sequence[str] = ("ref",)
    entry_columns: Sequence[str] = ("entry",)
    # The endings that the halves of one transfer add to the ref that they share.
    half_endings: tuple[str, ...] = ()
    long_ids: bool = False  # holders' ids are too long to type, so the start of a part will do
    # Set if later rows never change the legs of earlier ones, so that a screen can carry on.
    # It is a value that changes with anything else that would.
    stable_under: str | None = None
    # The exceptions: queries for the `seq` of each row that others shaped, and a hash of how.
    derived: Sequence[str] = ()
    in_parts: Sequence[Table] = ()  # the logs that may lack a file

    @property
    def kept_as(self) -> dict[str, str]:
        """Each kept column's name in `movements`, where a user's own could clash with ours."""
        return {name: f"kept_{at}" for at, name in enumerate(self.kept)}


@dataclass(frozen=True)
class System:
    """A kind of export. The first of its `tables` is its journal."""

    name: str
    tables: Sequence[Table]
    build: Callable[[Export], Built]
    reads: Sequence[str] = ()  # other systems, whose tables may come with its own
    folds: bool = False  # it works through the rows in Python


def with_probes(built: Built, probes: Mapping[str, Sequence[Probe]]) -> dict[str, list[Probe]]:
    """The probes of `built`, and these."""
    return {
        check: [*built.probes.get(check, ()), *probes.get(check, ())]
        for check in {*built.probes, *probes}
    }
