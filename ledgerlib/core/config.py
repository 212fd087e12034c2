"""The config: one dataclass a section, checked by pydantic only when a user gives one."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from ledgerlib.core.errors import InputError, unknown

COLUMN_NAMES = (
    *("ref", "seq", "time", "account", "delta", "from", "to", "amount", "asset", "kind"),
    *("balance", "entry", "related_ref", "epoch", "actor", "memo", "label"),
)
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1251", "latin-1", "shift_jis", "gbk", "euc-kr")
_LONGEST_SPAN = 1_000_000
TIME_UNITS = ("seconds", "milliseconds", "spreadsheet")


@dataclass(frozen=True)
class JournalSettings:
    one_sided: bool = False
    opening: Literal["zero", "stated", "unknown"] | None = None  # None: told from the first rows
    asset: str = "units"  # for a table with no asset column
    overlap: bool | None = None  # whether equal rows in two files are copies; None: if proved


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
    hold_hours: float = 24
    parcel_days: float = 7
    parcel_pattern: str | None = None  # its first group finds a parcel's id in a ref
    twin_seconds: float = 120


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
    columns: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    journal: JournalSettings = JournalSettings()
    input: InputSettings = InputSettings()
    accounts: AccountSettings = AccountSettings()
    checks: CheckSettings = CheckSettings()
    caps: Mapping[str, Decimal] = field(default_factory=dict)  # asset pattern: most that may exist
    activities: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # name: kind patterns
    economy: EconomySettings = EconomySettings()
    archive: ArchiveSettings = ArchiveSettings()
    engine: EngineSettings = EngineSettings()


ConfigLike = Config | Mapping[str, Any] | str | PathLike[str] | None


def read_config(given: ConfigLike) -> Config:
    """The config from a TOML file or a mapping of the same shape."""
    if given is None or isinstance(given, Config):
        return given or Config()
    if isinstance(given, Mapping):
        return _validated(given, "The config")
    return _validated(read_toml(Path(given)), Path(given).name)


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from None


def notify_addresses(settings: Mapping[str, Any]) -> Sequence[str]:
    """They are secrets, so no error quotes them and no `Config` holds them."""
    match settings.get("notify", {}):
        case {"urls": [*urls], **others} if not others and all(type(u) is str for u in urls):
            return urls
        case {**others} if not others:
            return []
    raise InputError('[notify] takes one setting, a list such as urls = ["env:TEAM_CHAT"].')


def _validated(settings: Mapping[str, Any], label: str) -> Config:
    from pydantic import TypeAdapter, ValidationError

    notify_addresses(settings)
    settings = {section: keys for section, keys in settings.items() if section != "notify"}
    _refuse_unknown_keys(settings)
    try:
        config = TypeAdapter(Config).validate_python(settings)
        re.compile(config.checks.parcel_pattern or "")
    except ValidationError as error:
        problem = error.errors()[0]
        section, *keys = problem["loc"][:2]
        reason = problem["msg"].replace("valid tuple", "list, in square brackets")
        place = " ".join([f"[{section}]", *map(str, keys)])
        raise InputError(f"{label}: {place} is {problem['input']!r}. {reason}.") from None
    except re.error as error:
        raise InputError(f"{label}: [checks] parcel_pattern is not a pattern: {error}.") from None
    memory = config.engine.memory
    if memory and not re.fullmatch(r"\d+(\.\d+)? ?[KMGT]i?B", memory, re.IGNORECASE):
        raise InputError(f'{label}: [engine] memory is {memory!r}. Write it as "4GB".')
    _refuse_bad_input_settings(config.input, label)
    for section in ("checks", "economy", "archive"):
        for key, value in vars(getattr(config, section)).items():
            if isinstance(value, int | float) and not 0 <= value <= _LONGEST_SPAN:
                raise InputError(
                    f"{label}: [{section}] {key} is {value}. Give from 0 to {_LONGEST_SPAN:,}."
                )
    return config


def _refuse_bad_input_settings(settings: InputSettings, label: str) -> None:
    if settings.separator is not None and not re.fullmatch(r'[^"\w\r\n\0]', settings.separator):
        raise InputError(
            f"{label}: [input] separator is {settings.separator!r}. It must be one character, "
            'such as ";", or "\\t" for a tab.'
        )
    try:
        "a".encode(settings.encoding)
    except (LookupError, ValueError):
        raise unknown("encoding", settings.encoding, _ENCODINGS) from None
    format_ = settings.time_format
    if format_ is not None and "%" not in format_ and format_ not in TIME_UNITS:
        raise InputError(
            f"{label}: [input] time_format is {format_!r}. Write a pattern such as "
            f'"%d/%m/%Y %H:%M", or one of {", ".join(TIME_UNITS)}.'
        )
    if settings.timezone != "UTC":
        import duckdb

        with duckdb.connect() as db:
            zones = [name for (name,) in db.sql("select name from pg_timezone_names()").fetchall()]
        if settings.timezone not in zones:
            raise unknown("time zone", settings.timezone, zones)


def _refuse_unknown_keys(settings: Mapping[str, Any]) -> None:
    sections = {
        section.name: [*getattr(section.default, "__dataclass_fields__", ())]
        for section in fields(Config)
    } | {"columns": [*COLUMN_NAMES], "notify": ["urls"]}
    for section, keys in settings.items():
        if section not in sections:
            homes = [home for home, valid in sections.items() if section in valid]
            if homes:
                raise InputError(f"In the config, {section} belongs under [{homes[0]}].")
            raise unknown("config section", str(section), sections)
        for key in keys if isinstance(keys, Mapping) and sections[section] else ():
            if key not in sections[section]:
                raise unknown(f"[{section}] setting", str(key), sections[section])
