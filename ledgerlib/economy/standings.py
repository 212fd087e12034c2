"""Where each account stood at the end of each step: its balance, its segment and its last visit."""

from datetime import date

from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw, fill
from ledgerlib.core.text import moment
from ledgerlib.economy.flows import UNDATED, period
from ledgerlib.economy.segments import segment_of
from ledgerlib.economy.tables import Day, Selection

sql = Queries(__file__)


def steps(selection: Selection, by: str, at: Day = None) -> Raw:
    """The query for `place, period, day`. Place 0 is for all that came before the first period."""
    ends: list[tuple[str, date | None]] = [
        (label, last) for label, _, last in selection.periods(by)
    ]
    if by == "all":
        last = selection.days and selection.days[1]
        ends = [(by, min(last, moment(at).date()) if at and last else last)]
    elif selection.has_undated_step:
        ends.insert(0, (UNDATED, None))
    rows = [fill("($step)", step=(place, *end)) for place, end in enumerate([("", None), *ends])]
    return sql("steps", rows=Raw(", ".join(rows)))


def standings(selection: Selection, by: str, at: Day = None) -> Raw:
    """`place, day, account_id, holder, balance, held, idle_days, segment`, for the segment.

    A balance is in the segment of its account's latest known values. It is null for an account
    that has had no posting in the asset.
    """
    segment = segment_of(selection)
    whole = segment.whole
    query = sql(
        "standings",
        moves=whole.moves,
        steps=steps(selection, by, at),
        asset=selection.asset,
        during=selection.during,
        counted=selection.through(at),
        period=period(by),
        latest=whole.each_kept("arg_max($kept, seq) as $kept"),
        carried=whole.each_kept("last_value($kept ignore nulls) over so_far as $kept"),
    )
    rows = segment.of(whole.once("standings", query), "standings")
    if segment.active_days is None:
        return rows
    if not selection.days:
        raise InputError("No posting has a time, so nobody can be called recently active.")
    return fill("(from $rows where idle_days < $days)", rows=rows, days=segment.active_days)
