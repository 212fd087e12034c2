"""What reading the keys one at a time leaves behind, for the checks that span keys."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from ledgerlib.core.model import UNSEEN, Amount
from ledgerlib.fold.builtin import NAMES_LAST
from ledgerlib.fold.recovery import Key, Marker
from ledgerlib.fold.tables import Op, Record, as_amount

Amounts = dict[str, Amount]
Change = tuple[str, str, Amount, Amount]  # account, asset, delta, held
Writers = Mapping[str, Callable[[Sequence[Any]], None]]  # each adds a row to its table


class Revision(NamedTuple):
    """One entry of an export. Times are Unix seconds."""

    store: str
    key: str
    value: Record
    created: float | None
    revised: float | None
    origin: str
    size: int

    @property
    def account(self) -> str:
        return f"{self.store}/{self.key}"

    @property
    def gap_ref(self) -> str:
        """The ref of the entry that bridges the previous export and this snapshot."""
        return f"snapshot:{self.account}@{self.revised or 0:.0f}"


@dataclass(slots=True)
class Site:
    """A place in one key's log that other keys' ops may have to come before or after."""

    number: int
    store: str
    account: str
    origin: str
    rank: int
    entry: str = ""  # shared by the legs of one transaction, to keep them side by side


class Leg(NamedTuple):
    """A leg of a transaction, and the assets that it changed, or would if it is stamped."""

    op: Op
    site: Site
    amounts: Amounts


@dataclass(slots=True)
class Side:
    """One side of a transfer or booking: the hold on its sender, or the op that delivered it."""

    tag: str  # what the receiver remembers it under: t for a transfer, g for a booking
    name: str
    terms: dict[str, Any]  # the entry of `_Held` or `_Booked`, or the op
    site: Site
    field: str
    amounts: Amounts
    closed: Site | None = None
    closer: Op | None = None  # None if a hold closed out of sight, between two exports
    delivered: bool = False

    def party(self, role: str) -> str | None:
        """The account that the terms name as `To` or `From`."""
        return f"{self.site.store}/{self.terms[role]}" if role in self.terms else None

    @property
    def title(self) -> str:
        return f"{'Transfer' if self.tag == 't' else 'Booking'} {self.name}"

    @property
    def asset(self) -> str | None:
        return next(iter(self.amounts), None)

    @property
    def amount(self) -> Amount:
        return as_amount(self.terms["Amount"])


@dataclass
class Evidence:
    """Where legs, verdicts and findings go, and everything known of more than one key."""

    markers: dict[Key, Marker]
    write: Writers
    now: float = 0
    started: float = 0  # when the export began, if it says so, or else `now`
    read_from: float = 0  # when the export's first key may have been read
    partial: bool = False
    examined: Counter[str] = field(default_factory=Counter)
    errors: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    unfolded: Counter[str] = field(default_factory=Counter)  # records by store, with no reducer
    non_records: Counter[str] = field(default_factory=Counter)  # entries by store, with no op log
    supply: defaultdict[str, Amount] = field(default_factory=lambda: defaultdict(int))
    logs: dict[str, list[Site]] = field(default_factory=dict)
    holds: list[Side] = field(default_factory=list)
    deliveries: list[Side] = field(default_factory=list)
    legs: list[Leg] = field(default_factory=list)
    # A name such as `x:trade:7`, then each account that compacted it away, with the print.
    remembered: defaultdict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    written: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    precedes: list[tuple[Site, Site]] = field(default_factory=list)
    together: list[list[Site]] = field(default_factory=list)
    _entry: tuple[str, int, int] = "", 0, 0  # the last one posted, its number and its next leg

    def post(
        self,
        site: Site,
        changes: Iterable[Change],
        ref: str,
        kind: str,
        time: float | None = None,
        against: str | None = None,
        entry: str | None = None,
        position: int = 0,
        label: str | None = None,
        paired: bool = False,
    ) -> None:
        """Write legs, each with an implied one on `against`. Calls in a row may share `entry`."""
        last, number, leg = self._entry
        if entry != last:
            entry, number, leg = entry or f"{site.account}:{ref}", number + 1, 0
        for account, asset, delta, held in changes:
            head = site.number, position, number, leg, entry, ref, kind, time, label
            self.write["legs"]((*head, account, asset, delta, held, against, paired))
            leg += 2 if against and delta else 1
            if account != UNSEEN:
                self.supply[asset] += delta
        self._entry = entry, number, leg

    def find(
        self,
        check: str,
        message: str,
        where: Sequence[Site | Revision],
        ref: str | None = None,
        time: float | None = None,
        asset: str | None = None,
        expected: Amount | None = None,
        found: Amount | None = None,
        excess: Amount | None = None,
        excuse: str | None = None,
    ) -> None:
        """Report a finding on the first account of `where`. `excess` is the value it created."""
        if excuse:
            check, message = "missing-partner", f"{message.removesuffix('.')}; {excuse}."
        account = where[0].account if where else None
        rows = "\n".join(place.origin for place in where)
        if excess is None and expected is not None and found is not None:
            excess = found - expected
        row = check, message, ref, account, asset, expected, found, excess, time, rows
        self.write["findings"](row)

    def excuse(self, partner: str | None, at: float) -> str | None:
        """Why a healthy export might lack the other side of an op made at this time."""
        if partner is None:
            if self.partial:
                return "the export does not cover the whole game"
            if at >= self.read_from:
                return "its partner may have been read before it happened"
            return "names are forgotten after 30 days" if self.now - at > NAMES_LAST else None
        if partner not in self.written:
            return f"{partner} is not in the export"
        revised, erased = self.written[partner]
        if revised is None:
            return f"the export does not say when {partner} was last written"
        if revised < at:
            # So the export was already under way, which excuses others too. It began between
            # that revision and the op; allow up to twice the span that is now proven.
            self.read_from = min(self.read_from, max(revised, at - (self.now - at)))
            return f"the export's revision of {partner} is older than that"
        if erased and erased >= at:
            return f"{partner} has since been erased"
        return "names are forgotten after 30 days" if revised - at > NAMES_LAST else None

    def order(self) -> Iterator[tuple[int, int, str]]:
        """Each site's place, number and origin, following each log and then time.

        Ranks only rise, and each round ends on the logs, so those hold even if links conflict.
        """
        for _ in range(50):
            for before, after in self.precedes:
                after.rank = max(after.rank, before.rank + 1)
            for sites in self.together:
                top = max(site.rank for site in sites)
                for site in sites:
                    site.rank = top
            moved = False
            for log in self.logs.values():
                for before, after in pairwise(log):
                    if after.rank <= before.rank:
                        after.rank, moved = before.rank + 1, True
            if not moved and all(a.rank < b.rank for a, b in self.precedes):
                break
        places = sorted(
            ((site.rank, site.entry or site.account), site.number, site.origin)
            for log in self.logs.values()
            for site in log
        )
        for place, (_, group) in enumerate(groupby(places, itemgetter(0))):
            yield from ((place, number, origin) for _, number, origin in group)


def changes(account: str, amounts: Amounts, delta: int = 1, held: int = 0) -> list[Change]:
    """Legs that move each amount in (1) or out (-1) of an account's balance and its held part."""
    return [(account, asset, delta * amount, held * amount) for asset, amount in amounts.items()]
