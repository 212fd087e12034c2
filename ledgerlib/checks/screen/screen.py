"""Take a journal through the screens."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ledgerlib.checks.screen import blocks, entries, holdings, scan
from ledgerlib.checks.screen.blocks import Block, Span
from ledgerlib.checks.screen.relevant import relevant_rows
from ledgerlib.checks.screen.suspects import Suspects
from ledgerlib.core import progress
from ledgerlib.core.arrays import NONE, Array, Columns, distinct, joined, ranges
from ledgerlib.core.exact import whole_units
from ledgerlib.core.model import ESCROW, HOLDER
from ledgerlib.sources.source import Source

BLOCK_ROWS = 500_000
_MOST_BLOCKS = 40  # every span reads from every block, so beyond this the blocks grow instead
_GROUPS = ("entry", "ref", "holding")
_SCREENS: dict[str, Callable[[Columns], tuple[Array, int]]] = {
    "entry": entries.unbalanced,
    "ref": entries.repeated,
}


def screen_all(source: Source, fingerprint: str, recent: str = "true") -> Suspects:
    with TemporaryDirectory(dir=source.db.folder, ignore_cleanup_errors=True) as folder:
        return Screen().add(source, fingerprint, recent, "recorded_legs", Path(folder))


def _nothing_stored() -> dict[str, list[Block]]:
    empty: dict[str, list[Block]] = {"snapshot": [holdings.empty()]}
    for group in _GROUPS:
        empty |= {group: [], f"suspect {group}": [{"key": NONE}]}
    return empty


@dataclass
class Screen:
    """All that is carried from one night to the next."""

    # Each group's rows, its suspects whatever the stated balances say, and the closing balances.
    stored: dict[str, list[Block]] = field(default_factory=_nothing_stored)
    counts: dict[str, int] = field(default_factory=dict)

    def add(
        self, source: Source, fingerprint: str, recent: str, rows: str, folder: Path
    ) -> Suspects:
        """Add the relation `rows`, legs that were not screened before, and judge the whole.

        Twins are looked for among the legs that meet the condition `recent`.
        """
        legs = self.counts.get("legs", 0) + source.db.value(f"select count(*) from {rows}")
        size = max(BLOCK_ROWS, legs // _MOST_BLOCKS)
        spill_to = folder if legs * scan.MEMORY_A_ROW > source.db.memory_bytes else None
        run = _Run(self, source, size, spill_to)
        run.read(rows, fingerprint, recent)
        progress.step("Screening")
        # NumPy lets go of the interpreter, so threads do work side by side.
        with ThreadPoolExecutor(scan.threads(source.db, size)) as pool:
            parts = list(pool.map(run.judge, blocks.spans(legs // size + 1)))
        for group in _GROUPS:
            self.stored[group] += run.new[group]
            suspects = np.concatenate([part.carried[group] for part in parts])
            self.stored[f"suspect {group}"] = [{"key": suspects}]
        self.stored["snapshot"] = [part.snapshot for part in parts]
        self.counts = dict(sum((part.added for part in parts), run.counts))
        return Suspects(
            hashes=joined([part.hashes for part in parts]),
            seqs=distinct(*(seqs for part in parts for seqs in part.seqs)),
            twin_seqs=distinct(*(part.twin_seqs for part in parts)),
            relevant=joined([part.relevant for part in parts]),
            examined=sum((part.examined for part in parts), Counter(self.counts)),
            states_world=run.states_world,
        )

    def compact(self) -> None:
        """Hold the same in fewer blocks, for keeping."""
        for group in _GROUPS:
            self.stored[group] = blocks.compacted(self.stored[group], 8 * BLOCK_ROWS)
        self.stored["snapshot"] = [blocks.between(self.stored["snapshot"], blocks.spans(1)[0])]


@dataclass
class _Part:
    """What the screens made of one span of keys."""

    carried: Columns = field(default_factory=dict)  # suspects, whatever the stated balances say
    added: Counter[str] = field(default_factory=Counter)
    examined: Counter[str] = field(default_factory=Counter)
    hashes: Columns = field(default_factory=dict)
    seqs: list[Array] = field(default_factory=list)
    twin_seqs: Array = field(default_factory=lambda: np.empty(0, np.int64))
    snapshot: Columns = field(default_factory=dict)
    relevant: Columns = field(default_factory=dict)


class _Run:
    def __init__(self, screen: Screen, source: Source, size: int, spill_to: Path | None) -> None:
        self._old, self._source, self._size, self._spill_to = screen, source, size, spill_to
        self.new: dict[str, list[Block]] = defaultdict(list)
        self.counts = Counter(screen.counts)
        self.states_world = False
        self._stated_assets = None
        if source.stated_assets:
            hashes = source.db.values(f"select hash(asset) from ({source.stated_assets})")
            self._stated_assets = np.array(hashes, np.uint64)

    def read(self, rows: str, fingerprint: str, recent: str) -> None:
        source, db, size = self._source, self._source.db, self._size
        progress.step("Reading the journal")
        columns, twins = scan.leg_columns(source), {"twin": fingerprint}
        if fingerprint and rows == "recorded_legs":
            columns |= twins
        elif fingerprint:
            among = f"recorded_legs where {recent}"
            self.new["twin"] = scan.scan(db, twins, among, size, self._fingerprints)
        for by_group, counts in scan.scan(db, columns, rows, size, self._sorted):
            self.counts += counts
            for group, block in by_group.items():
                self.new[group].append(block)
        stated = scan.scan(db, scan.statement_columns(source), "statements", size, self._stated)
        self.new["stated"] = [block for block, _ in stated]
        self.states_world = bool(self.counts["others"]) and any(others for _, others in stated)

    def judge(self, span: Span) -> _Part:
        part = _Part()
        for group in _SCREENS:
            self._judge_runs(part, group, span)
        self._judge_holdings(part, span)
        if "twin" in self.new:
            twinned = entries.twinned(blocks.between(self.new["twin"], span)["key"])
            part.twin_seqs = blocks.find(self._all("holding"), twinned, low_bits=32)["seq"]
        return part

    def _sorted(self, legs: Columns) -> tuple[dict[str, Block], Counter[str]]:
        by_holding = {name: legs[name] for name in holdings.COLUMNS if name in legs}
        keyed = (*entries.runs(legs), by_holding | {"key": legs["holding"]})
        by_group = dict(zip(_GROUPS, map(self._block, keyed), strict=True))
        if "twin" in legs:
            by_group["twin"] = self._fingerprints(legs)
        marks = {"stated_rows": legs.get("stated", NONE), "others": legs["class"] != HOLDER}
        marks["escrow"] = legs["class"] == ESCROW
        counts = {name: int(np.count_nonzero(rows)) for name, rows in marks.items()}
        return by_group, Counter(counts | {"legs": len(legs["seq"])})

    def _stated(self, rows: Columns) -> tuple[Block, bool]:
        """The block, and whether it has any account but a holder's."""
        return self._block(rows), bool((rows["class"] != HOLDER).any())

    def _fingerprints(self, legs: Columns) -> Block:
        return self._block({"key": legs["twin"].compress(legs["twin"] != 0)})

    def _block(self, rows: Columns) -> Block:
        return blocks.sorted_block(rows, self._spill_to)

    def _judge_runs(self, part: _Part, group: str, span: Span) -> None:
        runs, counted = blocks.between(self.new[group], span), 0
        if old := self._old.stored[group]:
            earlier = blocks.find(old, distinct(runs["key"]))
            runs, counted = joined([earlier, runs]), len(distinct(earlier["key"]))
        suspects, count = _SCREENS[group](runs)
        part.added[group] = count - counted
        part.hashes[group] = part.carried[group] = self._with_earlier(suspects, group, span)
        found = blocks.find(self._all(group), part.hashes[group])
        part.seqs.append(ranges(found["seq"], found["size"]))

    def _judge_holdings(self, part: _Part, span: Span) -> None:
        from_zero = self._source.opening == "zero"
        legs = blocks.between(self.new["holding"], span)
        replay = holdings.Replay(
            legs, blocks.between(self._old.stored["snapshot"], span), from_zero
        )
        part.snapshot = snapshot = replay.snapshot()
        part.carried["holding"] = self._with_earlier(replay.suspects(), "holding", span)
        part.examined["guarded"] = int(
            np.count_nonzero((snapshot["class"] <= ESCROW) & snapshot["known"])
        )
        stated, drifting = blocks.in_order(self.new["stated"], span), NONE
        if self._source.has_statements:
            drifting, part.examined["compared"] = holdings.drifting(
                snapshot, stated, from_zero, self.states_world, self._stated_assets
            )
        part.hashes["holding"] = distinct(part.carried["holding"], drifting)
        legs = blocks.find(self._all("holding"), part.hashes["holding"])
        replay = holdings.Replay(legs, holdings.empty(), from_zero)
        tolerance = min(whole_units(self._source.tolerance, self._source.amount_type), scan.HUGE)
        part.relevant = relevant_rows(replay, stated, from_zero, tolerance)
        part.seqs.append(part.relevant["seq"])

    def _all(self, group: str) -> list[Block]:
        return self._old.stored[group] + self.new[group]

    def _with_earlier(self, suspects: Array, group: str, span: Span) -> Array:
        return distinct(suspects, blocks.between(self._old.stored[f"suspect {group}"], span)["key"])
