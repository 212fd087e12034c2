"""From a delivery to a source: count each row once, let its system build, and say what was done."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ledgerlib.core import progress
from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.text import count
from ledgerlib.sources import outside, overlap, postings, rewritten, states, table
from ledgerlib.sources.delivery import Delivery
from ledgerlib.sources.overlap import Log
from ledgerlib.sources.source import Reading, Source
from ledgerlib.sources.system import Earlier, Export, System, with_probes
from ledgerlib.sources.table.sides import with_side_tables

_NAMED_IN_A_NOTE = 10


@dataclass(frozen=True)
class Tables:
    """The rows of each table that count. An archive adds its own to a delivery's."""

    logs: Mapping[str, Log]
    states: Mapping[str, str]  # queries
    superseded: Mapping[str, str] = field(default_factory=dict)  # file: why it is left out


def load(db: Database, config: Config, delivery: Delivery, reducer: Any = None) -> Source:
    logs = {
        name: overlap.merge(db, delivery, name, rows, config.journal.overlap)
        for name, rows in delivery.logs.items()
    }
    return build(db, config, delivery, Tables(logs, *states.latest(db, delivery)), reducer)


def build(
    db: Database,
    config: Config,
    delivery: Delivery,
    tables: Tables,
    reducer: Any,
    from_zero: bool | None = None,
    earlier: Earlier | None = None,
) -> Source:
    """`from_zero` is what an archive decided of the openings when it began."""
    progress.step("Building the postings")
    queries = {name: f"select * from {log.rows}" for name, log in tables.logs.items()}
    queries |= tables.states
    for name, query in queries.items():
        db.view(name, query)
    present = {name: each for name, each in delivery.tables.items() if name in queries}
    sent = {name: log.sent for name, log in tables.logs.items()}
    typed_in = {
        name: rows
        for name, rows in delivery.logs.items()
        if db.local and any(p.part.separator or p.part.document for p in delivery.parts[name])
    }
    _refuse_absent_logs(delivery, present)
    later = {name: log.later for name, log in tables.logs.items() if log.later}
    export = Export(db, config, reducer, present, sent, typed_in, later, earlier)
    built = with_side_tables(export, _system(delivery, export).build(export))
    logs = {name: rewritten.less(db, log, built.reissued) for name, log in tables.logs.items()}
    probes = {
        "rewritten-history": [rewritten.overlaps(present[name], logs[name]) for name in later],
    }
    built = replace(
        built,
        probes=with_probes(built, probes),
        extras=[*built.extras, *present],
        in_parts=[present[name] for name in logs if earlier or len(delivery.parts[name]) > 1],
    )
    reading = _reading(db, delivery, replace(tables, logs=logs))
    source = postings.complete(db, config, built, reading, reducer, from_zero)
    return outside.attach(source, delivery.outside)


def _refuse_absent_logs(delivery: Delivery, present: Collection[str]) -> None:
    for each in delivery.tables.values():
        if each.role == "log" and each.files and each.name not in present:
            labels = [p.part.label for parts in delivery.parts.values() for p in parts]
            labels += [part.label for part in delivery.strangers]
            raise InputError(
                f"No file fits [[logs]] files = {', '.join(map(repr, each.files))}. "
                f"The sources hold {', '.join(labels[:_NAMED_IN_A_NOTE]) or 'nothing'}."
            )


def _system(delivery: Delivery, export: Export) -> System:
    def is_present(system: System) -> bool:
        # Plain tables of names and balances may come with any system's journal.
        own = system.tables[:1] if system.name == table.NAME else system.tables
        return any(map(export.has, own))

    if not any(each.role == "log" for each in export.tables.values()):
        labels = [each.part.label for parts in delivery.parts.values() for each in parts]
        held = ", ".join(labels[:5]) or "no readable file"
        raise InputError(f"There is no journal among the sources, which hold {held}.")
    *others, last = filter(is_present, delivery.systems)
    if others and not (len(others) == 1 and others[0].name in last.reads):
        names = " and ".join(system.name for system in [*others, last])
        raise InputError(f"These are exports of {names}. Load one at a time.")
    if last.name != table.NAME and (export.config.journal.where or export.config.journal.keep):
        raise InputError(f"[journal] where and keep are for plain tables, and this is {last.name}.")
    return last


def _reading(db: Database, delivery: Delivery, tables: Tables) -> Reading:
    parts = [each.part for parts in delivery.parts.values() for each in parts]
    files = {part.label: part.origin for part in parts if part.label not in tables.superseded}
    # A database or a workbook that gave us a table was read, though it has others.
    strangers = [p for p in delivery.strangers if not p.origin or p.origin not in files.values()]
    unknown = {part.label: part.problem or "It is no known table." for part in strangers}
    logs = tables.logs.values()
    copies, changed = sum(log.copies for log in logs), sum(log.changed for log in logs)
    notes = []
    if unknown:
        is_by_name = all(each.files for each in delivery.tables.values())
        why = "that the config does not use" if is_by_name else "of no known table"
        notes.append(f"Left out {count(len(unknown), 'file')} {why}: {_few(unknown)}.")
    notes += [
        f"No file fits {', '.join(map(repr, each.files))}, which the config gives for its {name}."
        for name, each in delivery.tables.items()
        if each.files and delivery.parts and name not in delivery.parts
    ]
    if delivery.filtered:
        notes.append(f"`where` filtered out {count(delivery.filtered, 'row')}.")
    if tables.superseded:
        notes.append(f"Left out {_few(tables.superseded)}, since a later export has that table.")
    if copies:
        notes.append(f"Exports overlap, so {count(copies, 'copy')} of other rows went uncounted.")
    if changed:
        notes.append(
            f"{count(changed, 'row')} came again with other content, and the first version counts. "
            "See the check rewritten-history."
        )
    used = sum(log.used or db.value(f"select count(*) from {log.rows}") for log in logs)
    if delivery.filtered and not used:
        raise InputError(f"`where` filters out every row, of {delivery.filtered:,}.")
    left_out = unknown | dict(tables.superseded)
    return Reading(files, left_out, used, delivery.filtered, copies, notes=notes)


def _few(labels: Mapping[str, str]) -> str:
    shown = list(labels)[:_NAMED_IN_A_NOTE]
    if len(labels) > len(shown):
        shown.append("and the others in journal.reading.left_out")
    return ", ".join(shown)
