"""A user's TOML or mapping to a `Config`. Pydantic is imported only when there is one to check."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from decimal import Decimal
from pathlib import Path
from typing import Any

from ledgerlib.core.config import (
    COLUMN_NAMES,
    TIME_UNITS,
    BalanceSettings,
    Config,
    ConfigLike,
    InputSettings,
    LogSettings,
    PlayerSettings,
    Rule,
)
from ledgerlib.core.errors import InputError, unknown

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1251", "latin-1", "shift_jis", "gbk", "euc-kr")
_LONGEST_SPAN = 1_000_000
# The settings of the tables that have no default to show them.
_INNER_KEYS = {
    "columns": [*COLUMN_NAMES],
    "notify": ["urls"],
    "players": [each.name for each in fields(PlayerSettings)],
    "logs": [each.name for each in fields(LogSettings)],
    "rules": [each.name for each in fields(Rule)],
    "logs.columns": [*COLUMN_NAMES],
    "logs.balances": [each.name for each in fields(BalanceSettings)],
    "logs.balances.columns": ["account", "asset", "balance", "time"],
}


def read_config(given: ConfigLike) -> Config:
    """The config from a TOML file or a mapping of the same shape."""
    if given is None or isinstance(given, Config):
        return given or Config()
    if isinstance(given, Mapping):
        return _validated(given, "The config")
    path = Path(given)
    return _validated(read_toml(path), path.name, path.read_text("utf-8-sig"))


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


def _validated(settings: Mapping[str, Any], label: str, text: str = "") -> Config:
    from pydantic import TypeAdapter, ValidationError

    notify_addresses(settings)
    settings = {section: keys for section, keys in settings.items() if section != "notify"}
    _refuse_unknown_keys(settings)
    _refuse_questions(settings, label, text)
    try:
        config = TypeAdapter(Config).validate_python(_with_logs_filled_in(settings, label))
        re.compile(config.checks.parcel_pattern or "")
    except ValidationError as error:
        problem = error.errors()[0]
        section, *keys = _place(settings, problem["loc"])
        reason = problem["msg"].replace("valid tuple", "list, in square brackets")
        place = " ".join([f"[{section}]", *map(str, keys)])
        if section == "rules" and len(problem["loc"]) > 2:
            name = settings["rules"][problem["loc"][1]].get("name", "with no name")
            place = " ".join([f"the rule {name}", *map(str, keys)])
        if problem["type"] == "missing":
            raise InputError(f"{label}: {place} needs `{problem['loc'][-1]}`.") from None
        if "columns" in (section, *keys[:-1]):
            reason = 'Give a header in quotes, a list of them, or { sql = "..." }'
        raise InputError(f"{label}: {place} is {problem['input']!r}. {reason}.") from None
    except re.error as error:
        raise InputError(f"{label}: [checks] parcel_pattern is not a pattern: {error}.") from None
    memory = config.engine.memory
    if memory and not re.fullmatch(r"\d+(\.\d+)? ?[KMGT]i?B", memory, re.IGNORECASE):
        raise InputError(f'{label}: [engine] memory is {memory!r}. Write it as "4GB".')
    _refuse_bad_input_settings(config.input, label)
    _refuse_bad_names([rule.name for rule in config.rules], "rules", label)
    _refuse_bad_names(list(config.tables), "tables", label)
    for section in ("checks", "economy", "archive"):
        for key, value in vars(getattr(config, section)).items():
            if isinstance(value, int | float | Decimal) and not 0 <= value <= _LONGEST_SPAN:
                raise InputError(
                    f"{label}: [{section}] {key} is {value}. Give from 0 to {_LONGEST_SPAN:,}."
                )
    return config


def _place(settings: Any, path: Sequence[Any]) -> Iterator[Any]:
    """The keys in pydantic's path to a problem, less its names for types and list items."""
    for key in path:
        if isinstance(settings, Mapping) and key in settings:
            yield key
        elif not (isinstance(settings, list | tuple) and isinstance(key, int)):
            return
        settings = settings[key]


def _with_logs_filled_in(settings: Mapping[str, Any], label: str) -> Mapping[str, Any]:
    """Each log takes what it does not say from `[journal]`, and all have one `opening`."""
    if not (logs := settings.get("logs")):
        return settings
    if not isinstance(logs, list | tuple) or not all(isinstance(log, Mapping) for log in logs):
        raise InputError(f"{label}: begin each log with [[logs]], in double brackets.")
    if settings.get("columns"):
        raise InputError(f"{label}: beside [[logs]], write [columns] as [logs.columns].")
    if not isinstance(journal := settings.get("journal", {}), Mapping):
        return settings
    every_file = {"files": "*"} if len(logs) > 1 else {}
    logs = [{**every_file, **journal, **log} for log in logs]
    opening, *others = [log["opening"] for log in logs if log.get("opening")] or [None]
    if any(other != opening for other in others):
        raise InputError(f"{label}: the logs differ in `opening`. Set one for all, in [journal].")
    return {**settings, "logs": logs, "journal": {**journal, "opening": opening}}


def _refuse_questions(settings: Mapping[str, Any], label: str, text: str) -> None:
    """`inspect` leaves "?" for what it could not decide, under a comment that asks."""
    if not (unanswered := list(_questions(settings, ""))):
        return
    asked = re.findall(r"""(?:^[ \t]*#.*\n)*^(?!nulls)[^#\n]*["']\?["'].*""", text, re.MULTILINE)
    opening = f'{label} still has "?" for {", ".join(unanswered)}. Put the answer in its place.'
    raise InputError("\n\n".join([opening, *asked]))


def _questions(value: Any, setting: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _questions(inner, f"{setting} {key}" if setting else f"[{key}]")
    elif isinstance(value, list | tuple) and setting != "[input] nulls":
        for inner in value:
            yield from _questions(inner, setting)
    elif value == "?":
        yield setting


def _refuse_bad_names(names: Sequence[str], what: str, label: str) -> None:
    """They go into command lines, file names and messages as they are."""
    for name in names:
        if not re.fullmatch(r"[^\W_][\w-]{0,59}", name):
            raise InputError(
                f"{label}: name {what} with up to 60 letters, digits, - and _, not {name!r}."
            )
        if [other.lower() for other in names].count(name.lower()) > 1:
            raise InputError(f"{label} has two {what} named {name}.")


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
    } | {name: keys for name, keys in _INNER_KEYS.items() if "." not in name}
    for section, keys in settings.items():
        if section not in sections:
            homes = [home for home, valid in sections.items() if section in valid]
            if homes:
                raise InputError(f"In the config, {section} belongs under [{homes[0]}].")
            raise unknown("config section", str(section), sections)
        _refuse_unknown_settings(keys, section, sections[section])


def _refuse_unknown_settings(settings: Any, section: str, valid: Sequence[str]) -> None:
    for table in settings if isinstance(settings, list | tuple) else [settings]:
        for key in table if isinstance(table, Mapping) and valid else ():
            if key not in valid:
                raise unknown(f"[{section}] setting", str(key), valid)
            inner = f"{section}.{key}"
            _refuse_unknown_settings(table[key], inner, _INNER_KEYS.get(inner, ["sql"]))
