"""What spares a night the earlier rows: summaries of their days, files and refs, and the screen.

It is only ever a cache. If it is damaged, or anything that shaped it has changed, it is made again
from the rows.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Any

from ledgerlib.archive import tables
from ledgerlib.archive.folder import Entry, Folder
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, fill, identifier, selected
from ledgerlib.sources.source import Source
from ledgerlib.sources.summaries import DAY, Summaries, Summary, extents

sql = Queries(__file__)

_LAYOUT = 7  # of the files and their manifest entry. A cache of any other is made again


class Cache(Summaries):
    """Sums only what tonight's rows touch, where last night's results can be trusted."""

    def __init__(self, db: Database, archive: Folder, settings: Mapping[str, Any]) -> None:
        self._archive, self._db = archive, db
        self._is_new = f"part >= {archive.manifest['next_part']}"
        engine = db.rows("select version(), hash('a text longer than twelve', 1)")
        self._entry = {"shaped_by": _digest(repr((_LAYOUT, engine, settings)))}
        kept = archive.manifest.get("cache") or {}
        self.kept = kept if kept.get("shaped_by") == self._entry["shaped_by"] else {}
        self._summaries: dict[str, Raw] = {}
        self._new_legs = Raw("recorded_legs")

    def admit(self, source: Source, new_legs: Raw | None) -> Raw:
        """Forget what was kept if new rows have changed earlier legs. Gives the new legs."""
        stable = source.stable_under
        if stable is None:
            is_new, marks = fill("seq > $last", last=self.kept.get("last_seq")), sql("every_leg")
            self._new_legs = Raw(f"(from recorded_legs where {is_new})")
            stable = source.confirmed and self._db.value(sql("digest", rows=Raw(source.confirmed)))
        else:
            self._new_legs = new_legs or Raw("(from recorded_legs where false)")
            is_new = Raw(f"seq in (select seq from {self._new_legs})")
            marks = Raw(" union all ".join([sql("no_marks"), *source.derived]))
        earlier, whole = self._db.rows(sql("checksums", marks=marks, is_new=is_new))[0]
        shape = _digest(repr((source.opening, source.amount_type, stable)))
        if self.kept.get("legs") != f"{shape} {earlier}":
            self.kept = {}
        self._entry["legs"] = f"{shape} {whole}"
        return self._new_legs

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
            new = summary(Raw(f"(from {log} where {self._is_new})"))
            return self._summary(query, f"from {kept} union all ({new})")
        return self._summary(query, query)

    def by_ref(self, summary: Summary, log: Raw) -> Raw:
        key = f"{summary(Raw('log'))} {self._db.columns(log)}"  # the log's own name varies
        if kept := self._kept_summary(key):
            from ledgerlib.archive.screens import CachedScreen

            new, screen = (
                Raw(f"(from {log} where {self._is_new})"),
                CachedScreen(self._archive, self.kept),
            )
            if earlier := screen.sharing_a_ref(self._db.workspace(), new):
                touched = summary(Raw(f"(from {new} union all from {log} where {earlier})"))
                others = sql("of_other_refs", kept=kept, new=new)
                return self._summary(key, f"{others} union all ({touched})")
        return self._summary(key, summary(log))

    def entry(self, last_seq: int) -> dict[str, Any]:
        """Write the summaries, and give what the manifest should hold.

        What no check asked for is left out, so the next night that needs it starts afresh.
        """
        summaries = {name: self._write(rows) for name, rows in self._summaries.items()}
        self.kept = {}  # the next run may delete its files
        return self._entry | {"summaries": summaries, "last_seq": last_seq}

    def _summary(self, key: str, query: str) -> Raw:
        if (name := _digest(key)) not in self._summaries:
            self._summaries[name] = self._db.workspace().table("summary", query)
        return self._summaries[name]

    def _kept_summary(self, key: str) -> Raw | None:
        if entry := self.kept.get("summaries", {}).get(_digest(key)):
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


def _cast(types: dict[str, str]) -> str:
    return selected({name: f"cast({identifier(name)} as {type_})" for name, type_ in types.items()})


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
