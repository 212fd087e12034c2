"""The config: one dataclass a section."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from os import PathLike
from typing import Any, Literal, TypeVar

COLUMN_NAMES = (
    *("ref", "seq", "time", "account", "delta", "from", "to", "amount", "asset", "kind"),
    *("balance", "entry", "related_ref", "epoch", "actor", "memo", "label", "against", "parcel"),
)
TIME_UNITS = ("seconds", "milliseconds", "spreadsheet")


@dataclass(frozen=True)
class Sql:
    sql: str


Value = str | Sql | tuple[str | Sql, ...]  # a header, an expression, or several joined
Patterns = str | tuple[str, ...]
_Item = TypeVar("_Item")


def as_tuple(value: _Item | tuple[_Item, ...]) -> tuple[_Item, ...]:
    return value if isinstance(value, tuple) else (value,)


@dataclass(frozen=True)
class JournalSettings:
    one_sided: bool = False
    opening: Literal["zero", "stated", "unknown"] | None = None  # None: told from the first rows
    asset: str = "units"  # for a table with no asset column
    overlap: bool | None = None  # whether equal rows in two files are copies; None: if proved
    where: str | None = None
    keep: tuple[str, ...] = ()


@dataclass(frozen=True)
class BalanceSettings:
    files: Patterns
    columns: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class LogSettings(JournalSettings):
    files: Patterns = ()  # with none, its files are those that have its columns
    columns: Mapping[str, Value] = field(default_factory=dict)
    balances: BalanceSettings | None = None


@dataclass(frozen=True)
class PlayerSettings:
    files: Patterns
    account: Value = "account"
    name: Value | None = None
    owner: Value | None = None
    keep: tuple[str, ...] = ()


@dataclass(frozen=True)
class InputSettings:
    format: Literal["csv", "json", "parquet"] | None = None  # of files whose names do not say
    header: tuple[str, ...] | None = None  # of CSV files that have none
    separator: str | None = None
    escape: Literal['"', "\\"] = '"'  # what comes before a quote inside a quoted cell
    encoding: str = "utf-8"
    decimal_mark: Literal[".", ","] | None = None
    time_format: str | None = None
    timezone: str = "UTC"  # of times written without an offset
    sheet: str | None = None
    nulls: tuple[str, ...] | None = None  # texts that stand for no value; None if it was not said

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")


@dataclass(frozen=True)
class AccountSettings:
    world: tuple[str, ...] = ("world/*",)
    escrow: tuple[str, ...] = ("world/escrow", "world/mail")
    holders: tuple[str, ...] = ()  # exceptions to `world`, such as a guild bank in Vixen


@dataclass(frozen=True)
class CheckSettings:
    tolerance: Decimal = Decimal(0)  # the largest gap between two amounts that is no finding
    hold_hours: float = 24
    parcel_days: float = 7
    parcel_pattern: str | None = None  # its first group finds a parcel's id in a ref
    twin_seconds: float = 120
    skew_minutes: float | None = None  # how long after the journal its tables may be exported


@dataclass(frozen=True)
class Rule:
    name: str
    sql: str
    severity: Literal["error", "warning"] = "error"
    key: tuple[str, ...] = ()  # the columns that make a finding's id
    message: str | None = None


@dataclass(frozen=True)
class EconomySettings:
    currency: str | None = None  # what prices are quoted in
    currencies: tuple[str, ...] = ()  # other money, which is exchanged and has no price
    dormant_days: int = 30


@dataclass(frozen=True)
class ArchiveSettings:
    max_age_hours: float | None = None


@dataclass(frozen=True)
class EngineSettings:
    memory: str | None = None


@dataclass(frozen=True)
class Config:
    columns: Mapping[str, Value] = field(default_factory=dict)
    journal: JournalSettings = JournalSettings()
    logs: tuple[LogSettings, ...] = ()
    players: PlayerSettings | None = None
    input: InputSettings = InputSettings()
    accounts: AccountSettings = AccountSettings()
    checks: CheckSettings = CheckSettings()
    caps: Mapping[str, Decimal] = field(default_factory=dict)  # asset pattern: most that may exist
    rules: tuple[Rule, ...] = ()
    tables: Mapping[str, Patterns] = field(default_factory=dict)  # outside records, by name
    exempt: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # check: kind patterns
    activities: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # name: kind patterns
    economy: EconomySettings = EconomySettings()
    archive: ArchiveSettings = ArchiveSettings()
    engine: EngineSettings = EngineSettings()

    @property
    def all_logs(self) -> tuple[LogSettings, ...]:
        """`[columns]` and `[journal]` are the short form of one log."""
        return self.logs or (LogSettings(**vars(self.journal), columns=self.columns),)

    def section(self, log: int, inner: str = "") -> str:
        """What a message calls a log's settings, or a table among them."""
        if not self.logs:
            return f"[{inner or 'journal'}]"
        name = f"[logs.{inner}]" if inner else "[[logs]]"
        return f"log {log + 1}'s {name}" if len(self.logs) > 1 else name


ConfigLike = Config | Mapping[str, Any] | str | PathLike[str] | None
