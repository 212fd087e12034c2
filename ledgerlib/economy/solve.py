"""The scale of a faucet or sink that brings a what-if to a sink ratio."""

from collections.abc import Iterator
from math import inf, sqrt

from ledgerlib.core.errors import InputError
from ledgerlib.economy import kinds, what_if
from ledgerlib.economy.tables import Selection

_CLOSE = 0.0005  # as a share of the ratio
_CLOSE_ENOUGH = 0.005  # where rounding and refusals make the ratio move in jumps
_REACHES = (1, 1.5, 4, 16, 256)  # times the change that would do if nothing were refused
_LOOKS_AROUND = 2
_MOST_NARROWINGS = 14


class Search:
    """Each scale that has been replayed, with its faucet and sink."""

    def __init__(self, selection: Selection, kind: str, target: float) -> None:
        self.selection, self.kind, self.target = selection, kind, target
        self.tried: dict[float, tuple[float, float]] = {}

    def excess(self, scale: float) -> float:
        """How far the sink is above its target. Until entries are refused, it is linear."""
        if scale not in self.tried:
            self.tried[scale] = what_if.totals(self.selection, {self.kind: scale})
        faucet, sink = self.tried[scale]
        return sink - self.target * faucet

    def ratio(self, scale: float) -> float:
        faucet, sink = self.tried[scale]
        return sink / faucet if faucet > 0 else inf

    def gap(self, scale: float) -> float:
        return abs(self.ratio(scale) - self.target)

    @property
    def nearest(self) -> float:
        return min(self.tried, key=self.gap)

    def is_within(self, share: float) -> bool:
        return self.gap(self.nearest) <= share * self.target

    def reach(self, change: float) -> None:
        """Try scales until the target is met or passed."""
        for far in self._scales(change):
            near = self.nearest
            if self.excess(far) * self.excess(near) <= 0:
                self._narrow(near, far)
                break
            if self.is_within(_CLOSE):
                break

    def _scales(self, change: float) -> Iterator[float]:
        """Ever further from 1, then around the best: a sink that few can pay takes less."""
        for times in _REACHES:
            yield (far := _tidy(1 + change * times))
            if self.gap(far) > self.gap(self.nearest):
                break
        for _ in range(_LOOKS_AROUND):
            scales, best = sorted(self.tried), self.nearest
            if 0 < (at := scales.index(best)) < len(scales) - 1:
                yield from (_tidy(sqrt(best * scales[at + side])) for side in (-1, 1))

    def _narrow(self, near: float, far: float) -> None:
        """Interpolating is quick on a smooth stretch, and halving is sure across a jump."""
        for turn in range(_MOST_NARROWINGS):
            before, after = self.excess(near), self.excess(far)
            if self.is_within(_CLOSE) or before == after:
                return
            share = 0.5 if turn % 3 == 2 else before / (before - after)
            middle = _tidy(near + (far - near) * share)
            near, far = (middle, far) if self.excess(middle) * before > 0 else (near, middle)


def solve(selection: Selection, kind: str, sink_ratio: object) -> float:
    search = Search(selection, kind, float(what_if.rate("sink_ratio", sink_ratio)))
    excess, flows = search.excess(1.0), kinds.flows(selection, "all")
    own = flows[flows["kind"].isin(kinds.named(selection, kind))]
    slope = float(own["sink"].sum()) - search.target * float(own["faucet"].sum())
    if slope and not search.is_within(_CLOSE):
        search.reach(-excess / slope)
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
