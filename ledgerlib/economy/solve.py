"""The scale of a faucet or sink that brings a what-if to a sink ratio."""

from collections.abc import Iterator
from itertools import pairwise
from math import expm1, inf, log1p, prod, sqrt

from ledgerlib.core.errors import InputError
from ledgerlib.economy import kinds, what_if
from ledgerlib.economy.tables import Selection

_CLOSE = 0.0005  # as a share of the ratio
_CLOSE_ENOUGH = 0.005  # where rounding and refusals make the ratio move in jumps
_MOST_REACHES, _LOOKS_AROUND, _MOST_NARROWINGS = 6, 2, 14
_LONGEST_REACH = 4  # times as far from 1 as the last


class Search:
    """Each scale that has been replayed, with its faucet and sink."""

    def __init__(self, selection: Selection, kind: str, target: float) -> None:
        self.selection, self.kind, self.target = selection, kind, target
        self.tried: dict[float, tuple[float, float]] = {}

    def replay(self, scale: float) -> None:
        if scale not in self.tried:
            self.tried[scale] = what_if.totals(self.selection, {self.kind: scale})

    def excess(self, scale: float) -> float:
        """How far the sink is above its target. Until entries are refused, it is linear."""
        faucet, sink = self.tried[scale]
        return sink - self.target * faucet

    def ratio(self, scale: float) -> float:
        faucet, sink = self.tried[scale]
        return sink / faucet if faucet > 0 else inf

    @property
    def nearest(self) -> float:
        return min(self.tried, key=lambda scale: abs(self.ratio(scale) - self.target))

    def is_within(self, share: float) -> bool:
        return abs(self.ratio(self.nearest) - self.target) <= share * self.target

    def scales(self, first: float) -> Iterator[float]:
        """What to replay next, given that each one before it has been."""
        for scale in self._reaching(first):
            yield scale
            if self._bracket():
                break
        for turn in range(_MOST_NARROWINGS):
            if bracket := self._bracket():
                (low, high), guess = bracket, self._interpolated()
                # Interpolating is quick on a smooth stretch, and halving is sure across a jump.
                yield guess if low < guess < high and turn % 3 < 2 else _tidy((low + high) / 2)

    def _reaching(self, scale: float) -> Iterator[float]:
        """Ever further from 1, then around the best: a sink that few can pay takes less."""
        for _ in range(_MOST_REACHES):
            yield scale
            if self.ratio(scale) != self.ratio(self.nearest):
                break
            guess, furthest = self._interpolated(), _tidy(1 + _LONGEST_REACH * (scale - 1))
            scale = guess if min(scale, furthest) < guess < max(scale, furthest) else furthest
        for _ in range(_LOOKS_AROUND):
            scales, best = sorted(self.tried), self.nearest
            if 0 < (at := scales.index(best)) < len(scales) - 1:
                yield from (_tidy(sqrt(best * scales[at + side])) for side in (-1, 1))

    def _bracket(self) -> tuple[float, float] | None:
        """The first two neighbouring scales that have the target between them."""
        pairs = pairwise(sorted(self.tried))
        return next(((a, b) for a, b in pairs if self.excess(a) * self.excess(b) < 0), None)

    def _interpolated(self) -> float:
        """Where a parabola through the three closest replays has no excess.

        Refusals flatten the effect of a scale much as a logarithm does, so that is what is fitted.
        """
        scales = {self.excess(scale): scale for scale in self.tried}
        closest = sorted(scales, key=abs)[:3]
        logarithm = sum(
            log1p(scales[own]) * prod(other / (other - own) for other in closest if other != own)
            for own in closest
        )
        return _tidy(expm1(min(logarithm, log1p(what_if.LARGEST_FACTOR))))


def solve(selection: Selection, kind: str, sink_ratio: object) -> float:
    search = Search(selection, kind, float(what_if.rate("sink_ratio", sink_ratio)))
    search.replay(1.0)
    flows = kinds.flows(selection, "all")
    own = flows[flows["kind"].isin(kinds.named(selection, kind))]
    slope = float(own["sink"].sum()) - search.target * float(own["faucet"].sum())
    # The first scale is the one that would do if nothing were refused.
    for scale in search.scales(_tidy(1 - search.excess(1) / slope)) if slope else ():
        if search.is_within(_CLOSE):
            break
        search.replay(scale)
    if search.is_within(_CLOSE_ENOUGH):
        return search.nearest
    if (ratio := search.ratio(search.nearest)) == inf:
        raise InputError(f"{selection.asset} has no faucet in this period, so no sink ratio.")
    raise InputError(
        f"No scale of {kind} was found that gives {selection.asset} a sink ratio of "
        f"{search.target:g}. The nearest is {ratio:.3f}, at a scale of {search.nearest:g}."
    )


def _tidy(scale: float) -> float:
    """A scale that `what_if` takes, short enough to type."""
    return float(f"{min(max(scale, 0), what_if.LARGEST_FACTOR):.5g}")
