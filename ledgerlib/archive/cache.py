"""What spares a night the earlier rows: the screen's state, and the summaries of days and files.

It is only ever a cache. If it is damaged, or anything that shaped it has changed, it is made again
from the rows.
"""

from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from ledgerlib.archive import tables
from ledgerlib.archive.folder import Entry, Folder
from ledgerlib.archive.whole import Joined, stored_config
from ledgerlib.checks.screen.blocks import Block, Spilled, spill
from ledgerlib.checks.screen.scan import leg_columns
from ledgerlib.checks.screen.screen import Screen
from ledgerlib.checks.screen.suspects import Suspects
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, fill, identifier, selected
from ledgerlib.sources.source import Source
from ledgerlib.sources.summaries import DAY, Summaries, Summary, extents

sql = Queries(__file__)

_LAYOUT = 6  # of the files and their manifest entry. A cache of any other is made again


class Cache(Summaries):
    """Screens and sums tonight's rows alone, where last night's results can be trusted."""

    def __init__(self, archive: Folder, whole: Joined, writer: Executor) -> None:
        source, kept = whole.source, archive.manifest.get("cache") or {}
        self._archive, self._writer, self._db = archive, writer, source.db
        self._first_new_part = archive.manifest["next_part"]
        self._stored: dict[Path, dict[str, Any]] = {}  # blocks that are in the archive already
        self._saved: Future[dict[str, Any]] | None = None
        self._summaries: dict[str, Raw] = {}

        # New rows can change the legs of earlier ones. A checksum shows whether they have.
        if source.stable_under is None:
            is_new = fill("seq > $last", last=kept.get("last_seq"))
            self._new_legs = self._unscreened = Raw(f"(from recorded_legs where {is_new})")
            marks = sql("every_leg")
        else:
            self._new_legs = whole.past.new_legs or Raw("(from recorded_legs where false)")
            self._unscreened, is_new = (
                whole.unscreened,
                Raw(f"seq in (select seq from {self._new_legs})"),
            )
            marks = Raw(
                " union all ".join(["select 0 as seq, 0 as mark where false", *source.derived])
            )
        earlier, checksum = self._db.rows(sql("checksums", marks=marks, is_new=is_new))[0]
        self._entry = {"shaped_by": _shaped_by(source), "checksum": checksum}
        is_trusted = (
            kept.get("shaped_by") == self._entry["shaped_by"] and kept["checksum"] == earlier
        )
        self._kept = kept if is_trusted else {}

    def screen(self, source: Source, fingerprint: str, recent: str) -> Suspects:
        restored = self._restored()
        screen = restored or Screen()
        rows = self._unscreened if restored else "recorded_legs"
        suspects = screen.add(source, fingerprint, recent, rows, source.db.folder)
        self._saved = self._writer.submit(self._save, screen)
        return suspects

    def by_day(self, summary: Summary, wanted: str = "true") -> Raw:
        query = super().by_day(summary)
        if (kept := self._kept_summary(query)) and self._changed_days:
            changed, legs = self._changed_days
            others = sql("of_other_days", kept=kept, changed=changed)
            return self._summary(query, f"{others} union all ({summary(legs)})")
        return self._summary(query, query)

    def by_part(self, summary: Summary, log: Raw) -> Raw:
        query = super().by_part(summary, log)
        if kept := self._kept_summary(query):
            new = summary(Raw(f"(from {log} where part >= {self._first_new_part})"))
            return self._summary(query, f"from {kept} union all ({new})")
        return self._summary(query, query)

    def entry(self, last_seq: int) -> dict[str, Any]:
        """Write the files, and give what the manifest should hold.

        What no check asked for is left out, so the next night that needs it starts afresh.
        """
        summaries = {name: self._write(rows) for name, rows in self._summaries.items()}
        self._kept = {}  # the next run may delete its files
        screen = self._saved.result() if self._saved else {}
        return self._entry | screen | {"summaries": summaries, "last_seq": last_seq}

    def _summary(self, query: str, same_rows: str) -> Raw:
        if (name := _digest(query)) not in self._summaries:
            self._summaries[name] = self._db.workspace().table("summary", same_rows)
        return self._summaries[name]

    def _kept_summary(self, query: str) -> Raw | None:
        if entry := self._kept.get("summaries", {}).get(_digest(query)):
            with suppress(InputError):
                rows = tables.stored_rows(self._db, self._archive, [entry])
                return Raw(f"(select {_cast(dict(entry['types']))} from {rows})")
        return None

    def _write(self, rows: Raw) -> Entry:
        types = self._db.columns(rows)
        # Parquet would round the widest integers.
        exact = {name: type_.replace("hugeint", "varchar") for name, type_ in types.items()}
        query = f"select {_cast(exact)} from {rows}"
        entry = tables.write_rows(self._db, self._archive, "summary", query, shelf="cache")
        return entry | {"types": [*types.items()]}

    @cached_property
    def _changed_days(self) -> tuple[Raw, Raw] | None:
        """The days that have new legs, and all their legs. A bound on `seq` skips the old parts."""
        if not (kept := self._kept_summary(super().by_day(extents))):
            return None
        days = sql("changed_days", new=self._new_legs, period=DAY)
        changed = self._db.workspace().table("changed_days", days)
        first = self._db.value(sql("first_changed", changed=changed, extents=kept))
        return changed, sql("of_changed_days", changed=changed, first=first, period=DAY)

    def _restored(self) -> Screen | None:
        def load(stored: dict[str, Any]) -> Block:
            path = self._archive.checked(stored["file"])
            self._stored[path] = stored
            return Spilled(path, stored["length"], dict(stored["types"]))

        if cached := self._kept.get("blocks"):
            with suppress(InputError):
                blocks = {name: [*map(load, each)] for name, each in cached.items()}
                return Screen(blocks, self._kept["counts"])
        return None

    def _save(self, screen: Screen) -> dict[str, Any]:
        def store(block: Block) -> dict[str, Any]:
            if isinstance(block, Spilled) and block.path in self._stored:
                return self._stored[block.path]
            stored: dict[str, Any] = {}

            def write(path: Path) -> None:
                spilled = spill(block, path)
                stored.update(length=spilled.length, types=[*spilled.types.items()])

            file = self._archive.add("screen", write, "cache")
            return stored | {"file": file}

        screen.compact()
        blocks = {name: [*map(store, each)] for name, each in screen.stored.items()}
        return {"blocks": blocks, "counts": screen.counts}


def _shaped_by(source: Source) -> str:
    engine = source.db.rows("select version(), hash('a text longer than twelve', 1)")
    stable = source.stable_under
    if stable is None and source.confirmed:
        stable = source.db.value(f"select sum(hash(opened)) from ({source.confirmed}) as opened")
    settings = stored_config(source.config), source.opening, stable
    return _digest(repr((_LAYOUT, engine, settings, source.amount_type, leg_columns(source))))


def _cast(types: dict[str, str]) -> str:
    return selected({name: f"cast({identifier(name)} as {type_})" for name, type_ in types.items()})


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
