"""The archive and any new exports, as one source."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from ledgerlib.archive import memory, openings, outside, records, recovery, states, tables, vanished
from ledgerlib.archive.cache import Cache
from ledgerlib.archive.folder import Folder
from ledgerlib.archive.memory import Past
from ledgerlib.archive.tables import Growth
from ledgerlib.core.config import Config, ConfigLike
from ledgerlib.core.config_file import read_config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.journal import Journal
from ledgerlib.sources import loading, postings
from ledgerlib.sources.coverage import numbering
from ledgerlib.sources.delivery import Delivery, receive
from ledgerlib.sources.source import Source
from ledgerlib.sources.system import Earlier

sql = Queries(__file__)


class Joined(NamedTuple):
    source: Source
    past: Past
    delivery: Delivery
    growths: Mapping[str, Growth]  # by log, the journal first
    chosen: states.Chosen
    worked_out: Mapping[str, Raw | None]  # the archive's own tables, where they have changed
    cache: Cache
    unscreened: Raw  # the legs that last night's screen has not seen


def open_archive(path: Any, others: Sequence[Any], config: ConfigLike, reducer: Any) -> Journal:
    """The archive as a journal, under the last run's config unless another is given."""
    folder = Folder(path)
    if not folder.manifest["runs"]:
        raise InputError(f"The archive {path} is empty: no run has finished yet.")
    settings = read_config(config or folder.manifest["config"] or None)
    whole = joined(folder, others, settings, reducer)
    return Journal(whole.source, whole.past)


def joined(
    folder: Folder, exports: Sequence[Any], config: Config, reducer: Any, complete: bool = False
) -> Joined:
    """`complete` declares that the exports hold the whole history."""
    db, manifest = Database(config.engine.memory), folder.manifest
    notes = [*recovery.take_back(db, config, folder), *folder.notes()]
    headers, spellings = tables.headers_seen(folder), manifest.get("spellings")
    delivery = receive(db, exports, config, headers, manifest["next_part"], spellings)
    logs, growths = tables.join(db, config, folder, delivery)
    behind = any(growth.behind for growth in growths.values())
    delivery = outside.join(db, config, folder, delivery, complete, behind)
    chosen = states.choose(db, folder, delivery, growths.values(), complete)
    has_new_table = chosen.digest is not None
    gone, kept = (tables.kept_rows(db, folder, name) for name in ("vanished", "openings"))
    cache = Cache(db, folder, stored_config(config))
    earlier = _earlier(db, folder, gone, kept, has_new_table, cache)
    whole = loading.Tables(logs, chosen.queries, chosen.superseded)
    built = loading.build(db, config, delivery, whole, reducer, manifest.get("from_zero"), earlier)
    if not config.journal.opening:
        manifest["from_zero"] = built.opening == "zero"
    new_legs = _new_legs(built, delivery, growths)

    opened = openings.settle(built, kept, new_legs, has_new_table and built.has_statements)
    worked_out = {"openings": opened.rows} if opened.changed else {}
    purges, compared = earlier.purges, 0
    if complete:
        gone, compared = vanished.find(built, delivery, growths)
        purges = vanished.purges(built, purges, gone, new_legs)
        worked_out["vanished"] = gone
    source = _with_purges(openings.applied(built, opened), folder, purges)
    source = vanished.reported(source, gone, compared)
    source = replace(source, reading=replace(source.reading, notes=(*notes, *source.reading.notes)))

    unscreened = new_legs or sql("no_legs")
    if opened.added:
        unscreened = sql("with_openings", new=unscreened, added=opened.added)
    purged = {account for account, _ in {*manifest["purges"]} - {*db.rows(earlier.purges)}}
    past = _past(source, folder, new_legs, growths, chosen.digest, purged)
    return Joined(source, past, delivery, growths, chosen, worked_out, cache, unscreened)


def stored_config(config: Config) -> dict[str, Any]:
    """The sections that differ from the defaults, less those about one machine or one night."""
    defaults = asdict(Config())
    sections = {
        name: section
        for name, section in asdict(config).items()
        if section != defaults[name] and name not in ("engine", "archive")
    }
    stored: dict[str, Any] = json.loads(json.dumps(sections, default=str))
    return stored


def _earlier(
    db: Database,
    folder: Folder,
    gone: Raw | None,
    opened: Raw | None,
    has_new_table: bool,
    cache: Cache,
) -> Earlier:
    manifest, db = folder.manifest, db.workspace()
    purges = manifest.get("purges", [])
    # Version 1 kept only who was purged. Its last tables show again how many rows they had.
    if manifest.pop("purged", None):
        has_new_table = True
        purges = db.rows(sql("version_1_purges", vanished=gone)) if gone else []
    known = db.put("known_purges", {"account": "varchar", "legs": "bigint"}, purges)
    holders = sql("holders", openings=opened or sql("no_openings"), time=manifest.get("began"))
    return Earlier(Raw(f"select * from {known}"), holders, has_new_table, cache)


def _with_purges(source: Source, folder: Folder, found: Raw) -> Source:
    """A system that can tell its own purges is believed."""
    source = replace(source, purges=source.purges or found)
    purges = folder.manifest["purges"] = sorted(source.db.rows(str(source.purges)))
    if not purges and not source.confirmed:
        return source
    stable = source.stable_under and f"{source.stable_under} {purges}"
    return postings.relate(replace(source, stable_under=stable))


def _new_legs(source: Source, delivery: Delivery, growths: Mapping[str, Growth]) -> Raw | None:
    if not any(growth.added or growth.changed for growth in growths.values()):
        return None
    (name, growth), db = next(iter(growths.items())), source.db
    log = delivery.tables[name]
    if not any(each.kept for each in growths.values()):
        return Raw("recorded_legs")
    is_by_key = source.stable_under is not None and source.numbered and len(log.key) == 1
    if is_by_key and growth.new and (number := numbering(db, log, growth.new)):
        low = db.value(f"select min({number}) from {growth.new}")
        return sql("new_by_number", low=low, number=number, rows=growth.new)
    return sql("new_by_origin")


def _past(
    source: Source,
    folder: Folder,
    new_legs: Raw | None,
    growths: Mapping[str, Growth],
    digest: str | None,
    purged: set[str],
) -> Past:
    manifest, has_new_table = folder.manifest, digest is not None
    is_reconfigured = stored_config(source.config) != manifest.get("config")
    has_all_tables = set(manifest["tables"]) <= set(source.extras)
    tells_more = has_new_table or is_reconfigured or not source.has_statements
    return Past(
        source,
        records.remembered(folder),
        memory.nights(folder),
        new_legs,
        moved_on=any(growth.moved_on for growth in growths.values()),
        purged=purged,
        is_frozen=[digest] == manifest.get("seen", [])[-1:],
        rejudges_state=has_all_tables and tells_more,
        settled=manifest.get("table_seq" if has_new_table else "settled_seq"),
        judged={} if is_reconfigured else manifest.get("judged", {}),
    )
