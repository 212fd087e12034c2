"""Payouts far outside their kind's history, judged from daily summaries and then from rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from decimal import ROUND_DOWN
from itertools import groupby
from typing import NamedTuple

from ledgerlib.checks.scope import Scope
from ledgerlib.core.exact import EXACT, exact_decimals
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw, fill
from ledgerlib.sources.summaries import DAY
from ledgerlib.sources.system import Probe

sql = Queries(__file__)

# How many times its usual high each measure must be, at the least.
FACTORS = {"entry": 10, "player": 5, "total": 5}
CAPPED = 2  # the factor for claims of a reward that most players take as often as anyone does
EACH = 2  # a high total counts only if the mean player's take is this many times its own
FAR = 3  # in a period with one such entry, the entries this many times the usual high are bad too
DEAREST = (
    100  # times the usual high, past which neither recurring nor a thin history excuses an amount
)
FLOOD = {"of_supply": 0.1, "of_faucets": 3}
FEWEST_ENTRIES, FEWEST_PERIODS, MOST_PERIODS, FEWEST_CAPPED = 30, 5, 28, 100
LOOKED_BACK = 4 * MOST_PERIODS  # of each kind, on a night, so that it costs the same every year
PAUSE = 3  # odd periods this close together are one episode
STRETCHES = 14  # a journal with too few days is cut into this many periods


class Periods(NamedTuple):
    of_row: Raw
    name: str


DAYS = Periods(DAY, "a day")


class Summary(NamedTuple):
    """One kind and asset in one period."""

    kind: str
    asset: str
    period: int
    first_seq: int
    last_seq: int
    uses: int  # whoever paid
    entries: int  # that paid a player
    players: int
    top_taker: int  # who got the largest entry
    claims: int  # the most entries of one player
    entry: Amount  # the largest
    player: Amount  # the most that one player took
    total: Amount
    charge: Amount  # the most that the world took in one entry
    created: Amount  # what it paid, less what it took
    floods: bool


class Usual(NamedTuple):
    """What a kind's ordinary periods lead one to expect."""

    highs: dict[str, Amount]
    fences: dict[str, Amount]
    each: float  # the high of the mean player's take
    typical: Amount  # entry


_ZEROS: dict[str, Amount] = dict.fromkeys(["new", "sink", "claims"], 0)
_NO_HISTORY = Usual(_ZEROS, _ZEROS, 0, 0)


def probes(scope: Scope) -> list[Probe]:
    periods = _periods(scope)
    query = (
        scope.source.summaries.by_day(summaries)
        if periods is DAYS
        else f"({summaries(Raw('movements'), periods)})"
    )
    summed = scope.db.table("summaries", f"select * from {query} as summaries")
    return [_judge(scope, summed, periods)]


def summaries(legs: Raw, periods: Periods = DAYS) -> Raw:
    """The query that makes the only pass over all the legs."""
    return sql("summaries", legs=legs, period=periods.of_row)


def _judge(scope: Scope, summed: Raw, periods: Periods) -> Probe:
    """Find the odd periods among the summaries, and then their bad ops.

    Episodes that were over well before the first row that an archive has yet to judge are left out.
    """
    db, unjudged = scope.db, scope.unjudged.get("outlier")
    enough = {"fewest_entries": FEWEST_ENTRIES, "fewest_periods": FEWEST_PERIODS}
    query = sql("judged", summaries=summed, most_periods=MOST_PERIODS, **enough, **FLOOD)
    judged = db.table("judged", query)
    examined = sql("examined", judged=judged)
    since = None
    if unjudged is not None:
        since = db.value(sql("last_judged", rows=summed, seq=unjudged)) - PAUSE - 1
        judged = sql("latest", judged=judged, since=since, most=LOOKED_BACK)
    uneven = db.rows(sql("uneven", judged=judged, each=EACH, capped=CAPPED, **FACTORS))
    kinds = (list(own) for _, own in groupby(map(Summary._make, uneven), lambda each: each[:2]))
    with exact_decimals():
        odd = [each for own in kinds for each in _episodes(_odd(own))]
    if since is not None:
        live = {(day[:2], level, episode) for day, level, _, episode in odd if day.period >= since}
        odd = [each for each in odd if (each[0][:2], each[1], each[3]) in live]
    if not odd:
        return Probe("", examined)
    columns = dict.fromkeys(["kind", "asset", "level"], "varchar")
    columns |= dict.fromkeys(["period", "episode", "usual_claims", "most_claims"], "bigint")
    columns |= dict.fromkeys(["usual", "fence", "typical"], db.columns(judged)["total"])
    rows = (
        (
            *(day.kind, day.asset, level, day.period, episode),
            *(highs["claims"], fences["claims"], highs[level], fences[level], typical),
        )
        for day, level, (highs, fences, _, typical), episode in odd
    )
    flagged = fill(
        "kind in ($kinds) and seq between $first and $last",
        kinds=sorted({day.kind for day, *_ in odd}),
        first=min(day.first_seq for day, *_ in odd),
        last=max(day.last_seq for day, *_ in odd),
    )
    values = {"entry": scope.entry, "period": periods.of_row, "span": periods.name, "far": FAR}
    table = db.put("odd_periods", columns, rows)
    return Probe(sql("offending", odd=table, flagged=flagged, **values), examined)


def _periods(scope: Scope) -> Periods:
    earliest, latest, mostly_timed, first, last = scope.extent
    if mostly_timed and latest - earliest >= timedelta(days=FEWEST_PERIODS):
        return DAYS
    rows = ((last or 0) - (first or 0)) // STRETCHES + 1
    stretch = fill("cast(floor((seq - $first) / $rows) as bigint)", first=first or 0, rows=rows)
    return Periods(stretch, "one stretch of the journal")


Verdict = tuple[Summary, str | None, Usual]


def _odd(days: Sequence[Summary]) -> Iterator[Verdict]:
    """Judge each period by the ordinary ones before it, and the first few by each other.

    An odd period never joins the history, so a faucet that stays broken never comes to look usual.
    """
    history: list[Summary] = []
    usual, level, unpaid_uses = None, None, 0
    dearest: Amount = 0
    takers: dict[Amount, set[int]] = defaultdict(set)  # of each period's largest entry
    for at, day in enumerate(days):
        dearest = max(dearest, day.charge)
        if not day.total:
            unpaid_uses += day.uses
            continue
        takers[day.entry].add(day.top_taker)
        # Amid odd periods it takes one more player to make an amount a price.
        recurs = len(takers[day.entry]) > (2 if level else 1)
        if usual:
            if at % FEWEST_PERIODS == 0 or _level(day, usual, recurs):
                usual = _usual(history[-MOST_PERIODS:])
            level = _level(day, usual, recurs)
        elif recurs or any(day.total <= DEAREST * earlier.total for earlier in history):
            level = None
        # A sink may give a charge back with no link to it, so it must pay more than that.
        elif unpaid_uses >= FEWEST_ENTRIES and max(day.player, day.created) > dearest:
            level = "sink"
        else:
            level = "new" if day.floods else None
        yield day, level, usual or _NO_HISTORY
        if level:
            continue
        history.append(day)
        if not usual and _is_enough(history):
            usual = _usual(history)
            for early in history:
                yield early, _level(early, usual, len(takers[early.entry]) > 1), usual


def _is_enough(history: Sequence[Summary]) -> bool:
    return len(history) >= FEWEST_PERIODS and sum(day.entries for day in history) >= FEWEST_ENTRIES


def _episodes(verdicts: Iterable[Verdict]) -> Iterator[tuple[Summary, str, Usual, int]]:
    """The odd periods. Those of a level are one episode until ordinary ones have lasted a while."""
    was = None
    last_odd: dict[str, tuple[int, int]] = {}
    for day, level, usual in verdicts:
        if level:
            period, episode = last_odd.get(level, (None, 0))
            if level != was and (period is None or day.period - period > PAUSE):
                episode = day.period
            last_odd[level] = day.period, episode
            yield day, level, usual, episode
        was = level


def _usual(history: Sequence[Summary]) -> Usual:
    """A high is the 90th percentile, which is never the highest, so one bad period is ignored."""
    place = (len(history) - 1) * 9 // 10
    columns = dict(zip(Summary._fields, zip(*history, strict=True), strict=True))
    highs = {name: sorted(columns[name])[place] for name in (*FACTORS, "claims")}
    entries, players, total = (sum(columns[name]) for name in ("entries", "players", "total"))
    fences = {name: highs[name] * FACTORS[name] for name in ("entry", "total")}
    # The further the busiest player is above the mean, the further a new one may be above them.
    spread = {
        "player": highs["player"] * players / total,
        "claims": highs["claims"] * players / entries,
    }
    for name, ratio in spread.items():
        fences[name] = highs[name] * min(max(FACTORS["player"], int(4 * ratio)), FACTORS["entry"])
    if spread["claims"] < 1.5 and players >= FEWEST_CAPPED:
        fences["claims"] = min(fences["claims"], CAPPED * sorted(columns["claims"])[-2])
    each = sorted(float(day.total) / day.players for day in history)[place]
    return Usual(highs, fences, each, _typical(history))


def _typical(history: Sequence[Summary]) -> Amount:
    """The median of the periods' mean entries, rounded down to the amounts' own last digit."""
    middle = sorted(history, key=lambda day: day.total / day.entries)[len(history) // 2]
    if isinstance(middle.total, int):
        return middle.total // middle.entries
    return (middle.total / middle.entries).quantize(middle.total, ROUND_DOWN, EXACT)


def _level(day: Summary, usual: Usual, recurs: bool) -> str | None:
    """What is too large. A sum leaves out its largest part, which is judged by itself."""
    highs, fences, each, _ = usual
    is_rare = 2 * (day.total - day.entry) <= day.entry * day.entries
    is_price = recurs and is_rare and highs["entry"] < day.entry <= DEAREST * highs["entry"]
    if day.entry > fences["entry"] and not is_price:
        return "entry"
    if day.claims > fences["claims"]:
        return "player"
    if is_price:
        return None
    if day.player - day.entry > fences["player"]:
        return "player"
    # A launch or a weekend brings more players, who each take no more than before.
    if day.total - day.player > fences["total"] and day.total / day.players >= EACH * each:
        return "total"
    return None
