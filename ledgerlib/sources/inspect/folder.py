"""Several tables: which are logs, which give balances or players, and the config of them all."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ledgerlib.core.config import COLUMN_NAMES, InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.text import count
from ledgerlib.reading.expressions import FILENAME
from ledgerlib.reading.parts import Part, Scan, matching
from ledgerlib.sources.inspect import entries, log
from ledgerlib.sources.inspect.amounts import listed, plain
from ledgerlib.sources.inspect.draft import Question, Section, ask, section
from ledgerlib.sources.inspect.log import Log
from ledgerlib.sources.inspect.names import series, suggests
from ledgerlib.sources.inspect.roles import keepable
from ledgerlib.sources.inspect.sample import Column, Sample, named


def draft(
    db: Database, parts: Sequence[Part], settings: InputSettings
) -> tuple[list[Section], list[Sample]]:
    """The config, and the tables that are its logs."""
    samples, left_out = _sampled(db, parts, settings)
    drafts = [each for each in map(log.draft, samples) if each]
    # Beside a surer log, a table has to earn its place.
    logs: list[Log] = []
    for each in sorted(
        drafts, key=lambda d: (not d.is_proved, not _has_account(d), -d.sample.size)
    ):
        if not logs or each.is_proved or _is_further(each, logs):
            logs.append(each)
    if not logs:
        reasons = [*left_out, *map(_why_no_amounts, samples)]
        raise InputError(" ".join(["No table here can be a journal.", *reasons]))
    others = [sample for sample in samples if all(sample is not each.sample for each in logs)]
    players = next((s for s in others if _is_players(s, logs)), None)
    sections: list[Section] = []
    for each in logs:
        closing = next((s for s in others if _closing(s, each)), None)
        others = [sample for sample in others if sample not in (closing, players)]
        sections += _of_log(each, closing, parts, logs)
    unplaced = "was not recognised. If it has balances or players, add [logs.balances] or [players]"
    left_out += [f"{_label(s)} {_repeats(s, logs) or unplaced}." for s in others]
    opening = next((each.opening for each in logs if each.opening and _is_likely(each, logs)), None)
    if opening and any("balance" in columns for each in logs for _, columns in each.blocks):
        opening = ask(opening.text, ["stated", "zero"])  # "unknown" would discard those balances
    return [
        *sections,
        *([_of_players(players, logs, parts)] if players else []),
        section("[accounts]", _accounts(logs, players)),
        section("[journal]", {"opening": opening}),
        section("[input]", _input(logs, settings)),
        section("", {}, [f"Left out: {reason}" for reason in left_out]),
    ], [each.sample for each in logs]


def _sampled(
    db: Database, parts: Sequence[Part], settings: InputSettings
) -> tuple[list[Sample], list[str]]:
    """A sample of each table, and why others cannot be read."""
    tables: list[list[Part]] = []
    unread = []
    for part in parts:
        if part.problem or not part.columns:
            problem = part.problem or f"{part.label} is empty."
            unread.append(f"{part.label} is no table." if part.foreign else problem)
        elif part.scan == Scan():
            unread.append(f"{part.label} has no rows, or no column with a likely name.")
        elif table := next((each for each in tables if _is_same_table(part, each[-1])), None):
            table.append(part)
        else:
            tables.append([part])
    samples = [Sample(db, alike, settings) for alike in tables]
    unread += [f"{_label(sample)} has no rows." for sample in samples if not sample.size]
    return [sample for sample in samples if sample.size], unread


def _why_no_amounts(sample: Sample) -> str:
    for column in named(sample.head, "delta") + named(sample.head, "amount"):
        return (
            f"In {_label(sample)}, {column.name} has {listed(column.values[:1]) or 'nothing'}. If "
            "that is an amount, map it with an expression that takes the number out of the text."
        )
    return f"{_label(sample)} has no column of amounts."


def _is_same_table(one: Part, other: Part) -> bool:
    """A series of files may gain or lose a column."""
    alike = len(one.columns.keys() & other.columns) / len(one.columns.keys() | other.columns)
    return alike == 1 or (alike >= 0.7 and series(one.label) == series(other.label))


def _label(sample: Sample) -> str:
    others = len(sample.parts) - 1
    return sample.parts[0].label + (f" with {count(others, 'more file')}" if others else "")


def _files(sample: Sample, parts: Sequence[Part]) -> Any:
    """A pattern that will take the next days' files too, if it takes no other table's."""
    labels = [part.label for part in sample.parts]
    own = set(map(series, labels))
    start = os.path.commonprefix([part.table for part in sample.parts])  # noqa: RUF071
    stem = re.sub(r"[_. -]*\d.*", "", start)
    folders = [] if stem not in ("", "part", "data") else labels[0].split("/")[:-1]
    for pattern in [*map(glob.escape, folders), f"{glob.escape(stem)}*", f"{glob.escape(start)}*"]:
        taken = {part.label for part in matching(parts, [pattern])}
        # A damaged file of the series must stop the load, so it is taken too.
        strangers = {p.label for p in parts if not p.problem and series(p.label) not in own}
        if taken >= set(labels) and not taken & strangers:
            return pattern
    return [glob.escape(part.label if part.origin else part.table) for part in sample.parts]


def _has_account(each: Log) -> bool:
    return "account" in each.roles or "from" in each.roles


def _is_further(each: Log, logs: Sequence[Log]) -> bool:
    is_side_table = _is_players(each.sample, logs) or any(_closing(each.sample, o) for o in logs)
    has_holders = _has_account(each) or _matching(each.sample, logs[0], "account")
    amounts = ("delta", "amount", "gain", *(("loss", "charge") if "account" in each.roles else ()))
    has_amounts = any(suggests(column.name, *amounts) for column in each.sample.head)
    # A log of items or of spending shares its refs with the wallet's, and is no outside record.
    is_record = _repeats(each.sample, logs, by_ref="account" not in each.roles)
    return bool(has_holders and has_amounts and not is_side_table and not is_record)


def _share(column: Column, other: Column) -> float:
    """How many of the shorter column's values the other has."""
    shared = set(column.values) & set(other.values)
    return len(shared) / max(min(len(column.values), len(other.values)), 1)


def _repeats(sample: Sample, logs: Sequence[Log], by_ref: bool = True) -> str | None:
    """An outside record, such as a receipt, has ids that a log has already."""
    ids = [c for c in sample.head if c.is_unique and c.numbers is None and c.times is None]
    for each in logs:
        for role in each.roles.keys() & {"memo", "related_ref", *(["ref"] if by_ref else [])}:
            for column in ids:
                if len(set(column.values) & set(each.roles[role].values)) > len(column.values) / 50:
                    return f"repeats {_label(each.sample)}, which has its {column.name}"
    return None


def _matching(sample: Sample, each: Log, role: str) -> Column | None:
    """The table's column for the accounts or assets of a log."""
    if not (own := each.roles.get(role) or (each.roles.get("to") if role == "account" else None)):
        return None
    columns = [c for c in sample.head if c.name == own.name] + named(sample.head, role)
    columns += [c for c in sample.head if c.name.lower() == "id" or c.numbers is None]
    return next((column for column in columns if _share(column, own) > 0.5), None)


def _closing(sample: Sample, each: Log) -> dict[str, Any] | None:
    """The columns of a table that has one balance for each holding."""
    roles = ["account", *each.roles.keys() & {"asset"}]
    key = {role: column for role in roles if (column := _matching(sample, each, role))}
    balances = [column for column in named(sample.head, "balance") if column.numbers is not None]
    if len(key) < len(roles) or len(balances) != 1 or len(each.blocks) > 1:
        return None
    if pd.concat([column.texts for column in key.values()], axis=1).duplicated().any():
        return None
    return {role: column.setting for role, column in key.items()} | {"balance": plain(balances[0])}


def _is_players(sample: Sample, logs: Sequence[Log]) -> bool:
    account = _matching(sample, logs[0], "account")
    has_figures = any(suggests(c.name, "balance", "delta") for c in sample.head)
    is_event = any(c.name.lower() == "amount" for c in sample.head)
    return bool(account and account.is_unique and not is_event and not has_figures)


def _twin(each: Log, logs: Sequence[Log]) -> Log | None:
    """An earlier log of the same asset, which this one may only sum up or copy."""

    def assets(log: Log) -> set[str]:
        of_rows = log.roles["asset"].values if "asset" in log.roles else []
        return {*of_rows, *(settings["asset"] for settings, _ in log.blocks if settings["asset"])}

    return next((other for other in logs[: logs.index(each)] if assets(other) & assets(each)), None)


def _is_likely(each: Log, logs: Sequence[Log]) -> bool:
    """Whether it is more likely a log of its own than a copy or a snapshot of another."""
    return each is logs[0] or ("time" in each.roles and not _twin(each, logs))


def _whether_it_counts(each: Log, logs: Sequence[Log], where: Any) -> Question:
    text = "Does this table only repeat another, or list what players have? If so, no row counts."
    if twin := _twin(each, logs):
        text = f"{_label(twin.sample)} has the same currency. {text}"
    own = where.answers if isinstance(where, Question) else [where]
    return ask(text, [*own, "false"] if _is_likely(each, logs) else ["false", *own])


def _of_log(
    each: Log, closing: Sample | None, parts: Sequence[Part], logs: Sequence[Log]
) -> Iterator[Section]:
    sample, is_alone = each.sample, len(logs) == 1
    used = {FILENAME, *(column.name for column in each.used)}
    evidence = [f"{_label(sample)} has {count(sample.size, 'row')}.", *each.evidence]
    if unused := [column.name for column in sample.head if column.name not in used]:
        evidence.append(f"Columns left unused: {', '.join(unused)}.")
    table = "" if is_alone else _label(sample)
    for settings, columns in each.blocks:
        if not is_alone and not settings["asset"] and not columns.get("asset"):
            text = "What is the currency? Logs that name the same one add up."
            settings = settings | {"asset": ask(text, ["units", sample.parts[0].table])}
        if _twin(each, logs) or not (each.is_proved or each is logs[0]):
            settings = settings | {"where": _whether_it_counts(each, logs, settings["where"])}
        yield section("[[logs]]", {"files": _files(sample, parts)} | settings, evidence, table)
        in_order = dict.fromkeys(COLUMN_NAMES) | columns
        yield section("[logs.columns]", in_order, (), table)
        evidence = []
    if closing:
        settings = {"files": _files(closing, parts), "columns": _closing(closing, each)}
        yield section("[logs.balances]", settings, [f"{_label(closing)} has a row a holding."])


def _of_players(sample: Sample, logs: Sequence[Log], parts: Sequence[Part]) -> Section:
    account = _matching(sample, logs[0], "account")
    taken = {column.name for each in logs for column in each.used}
    roles = {"account": [account] if account else [], "name": named(sample.head, "name")}
    roles["owner"] = [column for column in sample.head if column.name == "owner"]
    settings: dict[str, Any] = {role: own[0].name for role, own in roles.items() if own}
    kept = [c.name for c in keepable(sample.head) if c.name not in {*taken, *settings.values()}]
    settings = {"files": _files(sample, parts)} | settings | {"keep": kept}
    return section("[players]", settings, [f"{_label(sample)} has a row an account."])


def _accounts(logs: Sequence[Log], players: Sample | None) -> dict[str, Any]:
    sure = ["world/*", *dict.fromkeys(n for each in logs if each.is_world_sure for n in each.world)]
    doubts = [each.world for each in logs if not each.is_world_sure]
    if players and (account := _matching(players, logs[0], "account")):
        for flag in named(players.head, "test"):
            is_set = flag.texts.str.lower().isin(["true", "t", "1", "yes"])
            if testers := list(account.texts[is_set]):
                doubts.append(testers)
    world: Any = sure if sure[1:] else None
    if doubts:
        likely = list(dict.fromkeys(name for names in doubts for name in names))
        text = (
            "Which accounts are not players, but the game itself or its testers? What they pay out "
            "is a faucet, and what they take is a sink. List them after world/*."
        )
        world = ask(text, [sure + likely, sure + likely[:1], world])
    has_escrow = any("against" in columns for each in logs for _, columns in each.blocks)
    return {"world": world, "escrow": [entries.ESCROW] if has_escrow else None}


def _input(logs: Sequence[Log], given: InputSettings) -> dict[str, Any]:
    """The settings that were given, and what more is needed to read the columns in use."""
    settings = {k: v for k, v in vars(given).items() if v != getattr(InputSettings(), k)}
    nulls = {word for each in logs for column in each.used for word in column.nulls} - {"\\N"}
    found: dict[str, Any] = {"nulls": sorted(nulls)}
    for each in logs:
        if (time := each.roles.get("time")) and time.formats:
            text = f"How are times such as {time.values[0]} in {time.name} to be read?"
            found["time_format"] = ask(text, time.formats) if time.formats[1:] else time.formats[0]
    return found | settings
