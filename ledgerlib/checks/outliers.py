"""Faucets far outside their own history: in one entry, for one player, or over a whole day."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import ROUND_DOWN
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from ledgerlib.checks.scope import Scope
from ledgerlib.core.exact import EXACT
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw, fill
from ledgerlib.sources.system import Probe

sql = Queries(__file__)

# How many times its usual high each measure must be. The first to pass names the fault.
FACTORS = {"entry": 10, "player": 5, "total": 5}
EACH = 2  # a high total counts only if the mean player's take is this many times its own
FAR = 3  # in a period with one such entry, the entries this many times the usual high are bad too
FEWEST_ENTRIES, FEWEST_PERIODS, MOST_PERIODS = 30, 5, 28
STRETCHES = 14  # a journal with too few days is cut into this many periods


class Period(NamedTuple):
    kind: str
    asset: str
    period: int
    entries: int
    entry: Amount
    player: Amount
    total: Amount
    each: float  # the mean player's take


def probes(scope: Scope) -> list[Probe]:
    db = scope.db
    period, span = _periods(scope)
    enough = {"fewest_entries": FEWEST_ENTRIES, "fewest_periods": FEWEST_PERIODS}
    takes = db.table("faucet_takes", sql("takes", period=period, player=scope.key("account")))
    periods = db.table("faucet_periods", sql("periods", takes=takes, **enough))
    examined = sql("examined", periods=periods)
    uneven = map(Period._make, db.rows(sql("uneven", periods=periods, each=EACH, **FACTORS)))
    rows = [row for _, own in groupby(uneven, lambda p: p[:2]) for row in _odd(list(own))]
    if not rows:
        return [Probe("", examined)]
    columns = dict.fromkeys(["kind", "asset", "level"], "varchar")
    columns |= dict.fromkeys(["period", "episode"], "bigint")
    columns |= dict.fromkeys(["usual", "fence", "typical"], db.columns(periods)["total"])
    odd = db.put("odd_periods", columns, rows)
    flagged = fill("kind in ($kinds)", kinds=sorted({row[0] for row in rows}))
    offending = sql("offending", odd=odd, period=period, flagged=flagged, far=FAR, span=span)
    return [Probe(offending, examined)]


def _periods(scope: Scope) -> tuple[Raw, str]:
    """SQL for a row's period, and what to call one."""
    earliest, latest, mostly_timed, first, last = scope.extent
    if mostly_timed and latest - earliest >= timedelta(days=FEWEST_PERIODS):
        return Raw("cast(floor(epoch(recorded) / 86400) as bigint)"), "a day"
    rows = ((last or 0) - (first or 0)) // STRETCHES + 1
    stretch = fill("cast(floor((seq - $first) / $rows) as bigint)", first=first or 0, rows=rows)
    return stretch, "one stretch of the journal"


def _odd(periods: Sequence[Period]) -> Iterator[tuple[Any, ...]]:
    """Judge each period by the ordinary ones before it, and the first few by each other.

    An odd period never joins the history, so a faucet that stays broken never comes to look usual.
    """
    so_far = accumulate(period.entries for period in periods)
    first = max(FEWEST_PERIODS, 1 + sum(entries < FEWEST_ENTRIES for entries in so_far))
    history, episode, was = list(periods[:first]), 0, None
    highs = _highs(history)
    for at, period in enumerate(periods):
        if (level := _level(period, highs)) or at % FEWEST_PERIODS == 0:
            highs = _highs(history)
            level = _level(period, highs)
        if level:
            episode += level != was
            typical = _typical(history)
            limits = highs[level], highs[level] * FACTORS[level], typical
            yield period.kind, period.asset, level, period.period, episode, *limits
        elif at >= first:
            history = [*history[1 - max(first, MOST_PERIODS) :], period]
        was = level


def _highs(history: Sequence[Period]) -> dict[str, Any]:
    """Each measure's 90th percentile, which is never the highest, so one bad period is ignored."""
    place = (len(history) - 1) * 9 // 10
    columns = dict(zip(Period._fields, zip(*history, strict=True), strict=True))
    return {name: sorted(columns[name])[place] for name in (*FACTORS, "each")}


def _typical(history: Sequence[Period]) -> Amount:
    """The median of the periods' mean entries, rounded down to the amounts' own last digit."""
    middle = sorted(history, key=lambda p: p.total / p.entries)[len(history) // 2]
    if isinstance(middle.total, int):
        return middle.total // middle.entries
    return (middle.total / middle.entries).quantize(middle.total, ROUND_DOWN, EXACT)


def _level(period: Period, highs: dict[str, Any]) -> str | None:
    for name, factor in FACTORS.items():
        if getattr(period, name) > factor * highs[name]:
            # A launch or a weekend brings more players, who each take no more than before.
            return None if name == "total" and period.each < EACH * highs["each"] else name
    return None
