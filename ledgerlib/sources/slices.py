"""Cut an asset or a period out of a journal, for the work that needs one machine."""

from dataclasses import replace
from datetime import date

from ledgerlib.core import progress
from ledgerlib.core.config import ArchiveSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, identifier, literal, selected
from ledgerlib.core.text import moment
from ledgerlib.sources import lookup, postings
from ledgerlib.sources.source import Source
from ledgerlib.sources.system import Built

sql = Queries(__file__)

_WHOLE_JOURNAL_ONLY = ("bad-hold", "record-health", "rewritten-history")


def cut(
    source: Source, asset: str | None, start: str | date | None, end: str | date | None
) -> Source:
    """The whole entries from `start` up to but not including `end`, in a DuckDB of their own."""
    progress.step("Cutting the slice")
    db, local = source.db, Database(source.config.engine.memory)
    since, until = (None if time is None else moment(time) for time in (start, end))
    of_asset = Raw("true" if asset is None else f"asset = {literal(lookup.asset(db, asset))}")

    def copied(query: str) -> str:
        return f"select * from {local.workspace().put_arrow('copied', db.arrow(query))}"

    inside, earlier = f"select * from movements where {of_asset}", []
    if source.opening == "stated":
        earlier.append(sql("opened", of_asset=of_asset))
    with db.scratch() as work:
        if since or until:
            placed = work.table("placed", sql("placed", of_asset=of_asset, start=since, end=until))
            edges = work.table("edges", sql("edges", placed=placed))
            inside = sql("inside", placed=placed, edges=edges)
            earlier.append(sql("earlier", placed=placed))
        ours = [name for name in db.columns("legs") if name in db.columns("movements")]
        given = selected({name: identifier(name) for name in ours} | source.kept_as)
        legs = copied(f"select {given} from ({inside})")
        carried = sql("carried", rows=Raw(" union all ".join(earlier)))
        openings = copied(carried) if earlier else None
    if not local.rows(f"{legs} limit 1"):
        raise InputError("The slice is empty: no entry has that asset in that period.")
    stated = halves = None
    if source.has_statements and not until:
        stated = copied(f"select * from stated_balances where {of_asset}")
    if source.lone_halves:
        halves = f"{copied(source.lone_halves)} where seq in (select seq from ({legs}))"
    rules = [rule.name for rule in source.config.rules]
    unchecked = [*filter(source.probes.get, _WHOLE_JOURNAL_ONLY), *rules]
    built = Built(
        system=source.system,
        legs=legs,
        stated_balances=stated,
        names=copied("select * from names"),
        stated_assets=source.stated_assets and copied(source.stated_assets),
        kept=source.kept,
        attributes=source.attributes and copied(source.attributes),
        lone_halves=halves,
        openings=openings,
        skipped={
            **source.skipped,
            **dict.fromkeys(unchecked, "it needs the whole journal, not a slice"),
        },
        order=source.order,
        also_world=source.also_world,
        ref_columns=source.ref_columns,
        entry_columns=source.entry_columns,
        half_endings=source.half_endings,
        long_ids=source.long_ids,
    )
    opening = "stated" if since and source.opening == "zero" else source.opening
    journal = replace(source.config.journal, opening=opening)
    config = replace(source.config, journal=journal, archive=ArchiveSettings())
    part = postings.complete(local, config, built, source.reading)
    notes = (*source.reading.notes, "This is a slice of a larger journal.")
    return replace(part, reading=replace(part.reading, notes=notes))
