"""Cut an asset or a period out of a journal, for the work that needs one machine."""

from collections import defaultdict
from dataclasses import replace
from datetime import date

from ledgerlib import lookup, progress
from ledgerlib.config import ArchiveSettings
from ledgerlib.database import Database
from ledgerlib.errors import InputError
from ledgerlib.model import OPENING, UNSEEN
from ledgerlib.sources import postings
from ledgerlib.sources.system import Source
from ledgerlib.sql import Queries, Raw, identifier, literal
from ledgerlib.text import moment

sql = Queries(__file__)

_SIDES = ("names", "purged")
_WHOLE_JOURNAL_ONLY = ("bad-hold", "record-health", "rewritten-history")


def cut(
    source: Source, asset: str | None, start: str | date | None, end: str | date | None
) -> Source:
    """The whole entries from `start` up to but not including `end`, in a DuckDB of their own."""
    progress.step("Cutting the slice")
    db, local = source.db, Database(source.config.engine.memory)
    since, until = (None if time is None else moment(time) for time in (start, end))
    of_asset = Raw("true" if asset is None else f"asset = {literal(lookup.asset(db, asset))}")
    given = db.columns("legs")
    try:
        if since or until:
            db.table("slice_rows", sql("placed", of_asset=of_asset, start=since, end=until))
            db.table("slice_edges", sql("edges"))
        inside = sql("inside") if since or until else f"select * from movements where {of_asset}"
        _copy(db, local, "legs", f"select {', '.join(map(identifier, given))} from ({inside})")
        earlier = [sql("earlier")] * bool(since)
        earlier += [sql("opened", of_asset=of_asset)] * (source.opening == "stated")
        if earlier:
            _copy(db, local, "carried", sql("carried", rows=Raw(" union all ".join(earlier))))
    finally:
        db.drop("slice_rows")
        db.drop("slice_edges")
    if not local.rows("select 1 from legs limit 1"):
        raise InputError("The slice is empty: no entry has that asset in that period.")
    for name in _SIDES:
        _copy(db, local, name, f"select * from {name}")
    if source.has_statements and not until:
        _copy(db, local, "stated_balances", f"select * from stated_balances where {of_asset}")
    if db.has("lone_halves"):
        _copy(db, local, "lone_halves", f"select * from lone_halves where {of_asset}")
        local.run("delete from lone_halves where entry not in (select entry from legs)")
    return _completed(source, local, late=bool(since))


def _completed(whole: Source, local: Database, late: bool) -> Source:
    opening = "stated" if late and whole.opening == "zero" else whole.opening
    unchecked = filter(whole.probes.get, _WHOLE_JOURNAL_ONLY)
    journal = replace(whole.config.journal, opening=opening)
    part = replace(
        whole,
        db=local,
        config=replace(whole.config, journal=journal, archive=ArchiveSettings()),
        probes=defaultdict(list),
        skipped=whole.skipped | dict.fromkeys(unchecked, "it needs the whole journal, not a slice"),
        notes=[],
    )
    postings.complete(part)
    if opening == "stated":
        amount = Raw(local.columns("movements")["delta"])
        carried = Raw("select * from carried")
        values = {"kind": OPENING, "unseen": UNSEEN, "amount": amount}
        local.view("openings", postings.sql("opening_legs", opened=carried, **values))
    part.notes = [*whole.notes, "This is a slice of a larger journal."]
    return part


def _copy(db: Database, local: Database, name: str, query: str) -> None:
    rows = db.arrow(query)
    local.connection.register("copied", rows)
    # Spark's times come with a zone.
    times = {field.name for field in rows.schema if str(field.type).startswith("timestamp")}
    columns = [
        f"cast({identifier(c)} as timestamp) as {identifier(c)}" if c in times else identifier(c)
        for c in rows.column_names
    ]
    local.table(name, f"select {', '.join(columns)} from copied")
    local.connection.unregister("copied")
