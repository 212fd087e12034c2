"""The archive and any new exports, as one source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ledgerlib.archive import outside, recovery, tables, vanished
from ledgerlib.archive.folder import Folder
from ledgerlib.archive.memory import Past
from ledgerlib.archive.tables import Growth
from ledgerlib.core.config import Config, ConfigLike, read_config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.journal import Journal
from ledgerlib.sources import loading
from ledgerlib.sources.delivery import Delivery, receive
from ledgerlib.sources.source import Source


class Joined(NamedTuple):
    source: Source
    delivery: Delivery
    growths: Mapping[str, Growth]  # by log, the journal first
    past: Past


def open_archive(path: Any, others: Sequence[Any], config: ConfigLike, reducer: Any) -> Journal:
    """The archive as a journal, under the last run's config unless another is given."""
    folder = Folder(path)
    if not folder.manifest["runs"]:
        raise InputError(f"The archive {path} is empty: no run has finished yet.")
    settings = read_config(config or folder.manifest["config"] or None)
    source, _, _, past = joined(folder, others, settings, reducer)
    return Journal(source, past)


def joined(
    folder: Folder, exports: Sequence[Any], config: Config, reducer: Any, complete: bool = False
) -> Joined:
    """`complete` declares that the exports hold the whole history."""
    db, manifest = Database(config.engine.memory), folder.manifest
    notes = [*recovery.take_back(db, config, folder), *folder.notes()]
    delivery = receive(db, exports, config, tables.headers_seen(folder), manifest["next_part"])
    delivery = outside.join(db, config, folder, delivery, complete)
    whole, growths = tables.join(db, config, folder, delivery)
    sent: list[str] = [*delivery.logs.values()]
    sent += [f"({whole.states[n]})" for n in delivery.parts if delivery.tables[n].role == "state"]
    if exports and not any(db.rows(f"select 1 from {rows} limit 1") for rows in sent):
        raise InputError("The export is empty: it has no journal rows and no balances.")
    source = loading.build(db, config, delivery, whole, reducer, manifest.get("from_zero"))
    if not config.journal.opening:
        manifest["from_zero"] = source.opening == "zero"
    name, growth = next(iter(growths.items()))
    if complete:
        source = vanished.compare(source, folder, delivery, name, growth.kept)
    source = vanished.recall(source, folder, has_export=bool(exports))
    reading = replace(source.reading, notes=(*notes, *source.reading.notes))
    past = Past.of(folder, source, moved_on=bool(growth.added))
    return Joined(replace(source, reading=reading), delivery, growths, past)
