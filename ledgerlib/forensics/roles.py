"""How a holder came by some traced value."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ledgerlib.core.text import count
from ledgerlib.fold.core import Holding
from ledgerlib.forensics.books import Books, Row
from ledgerlib.forensics.taint import Move, Seed, Trail

MADE, FREE, TRADED = "made it", "got it for nothing", "gave something for it"
ON_PAPER = "has it on paper"


@dataclass
class Share:
    """One holder's part in one asset."""

    received: int = 0
    earned: int = 0  # of what they have now, how much someone along the way paid for
    unearned: int = 0  # and how much nobody did
    spent: int = 0  # unearned value that they sank or traded away
    moves: dict[str, list[Move]] = field(default_factory=lambda: defaultdict(list))  # by role
    place: str = ""  # for value on paper, the record that shows it

    @property
    def role(self) -> str:
        if MADE in self.moves or not self.moves:
            return MADE if self.moves else ON_PAPER
        return max(sorted(self.moves), key=lambda role: sum(m.units for m in self.moves[role]))


class Roles:
    """The part that each holder had in a trail. `deals` has the legs behind its moves."""

    def __init__(
        self, books: Books, seeds: Sequence[Seed], trail: Trail, deals: Mapping[int, list[Row]]
    ) -> None:
        self.books, self.trail, self.deals = books, trail, deals
        self._blameless = {(seed.row.entry, seed.row.asset) for seed in seeds if seed.blameless}
        self._appearances = {seed.row.entry for seed in seeds if seed.appeared}

    @cached_property
    def shares(self) -> dict[Holding, Share]:
        """Once someone has paid for the value, it stays paid for, whoever they give it to."""
        shares: dict[Holding, Share] = defaultdict(Share)
        for move in self.trail.moves:
            how, earned = self.how(move), 0
            if move.giver:
                giver = shares[move.giver, move.asset]
                unearned = min(move.units, giver.unearned)
                earned = min(move.units - unearned, giver.earned)
                giver.unearned -= unearned
                giver.earned -= earned
                if how in (TRADED, "sunk"):
                    giver.spent += unearned
            if self.trail.classes[move.taker] == "holder":
                taker = shares[move.taker, move.asset]
                taker.received += move.units
                earned = move.units if how == TRADED else earned
                taker.earned += earned
                taker.unearned += move.units - earned
                taker.moves[how].append(move)
        return dict(shares)

    def unearned(self, holding: Holding) -> int:
        """How much of what a holder has now was never paid for."""
        share, held = self.shares.get(holding, Share()), self.trail.ends.get(holding, 0)
        return held if share.role == MADE else max(held - share.earned, 0)

    def how(self, move: Move) -> str:
        if move.entry is None:
            return "in escrow"
        if self.trail.classes[move.taker] != "holder":
            return "sunk"
        if move.giver is None:
            at_fault = (move.entry, move.asset) not in self._blameless
            return MADE if at_fault and not self._other_actor(move) else FREE
        swapped = self._others(move, move.taker, -1) and self._others(move, move.giver, 1)
        return TRADED if swapped and not self.books.same_owner(move.giver, move.taker) else FREE

    def _other_actor(self, move: Move) -> str | None:
        """Who made the bad entry, if it was another party to it than the one whom it paid."""
        legs = self.deals[move.entry or 0]
        actor = legs[0].actor
        return actor if actor != move.taker and any(r.account == actor for r in legs) else None

    def nets(self, entry: int) -> dict[str, Counter[str]]:
        nets: dict[str, Counter[str]] = defaultdict(Counter)
        for row in self.deals[entry]:
            nets[row.account][row.asset] += row.delta
        return nets

    def _others(self, move: Move, account: str, sign: int) -> list[str]:
        """The other assets that an account got (+1) or gave (-1) in the same deal."""
        return [
            f"{self.books.digits(abs(net))} {asset}"
            for asset, net in self.nets(move.entry or 0)[account].items()
            if asset != move.asset and net * sign > 0
        ]

    def evidence(self, share: Share) -> str:
        if not share.moves:
            return f"Only the {share.place} {'shows' if share.place == 'journal' else 'show'} it."
        moves = share.moves[share.role]
        move, name = max(moves, key=lambda each: each.units), self.books.name
        ref = self.books.short_ref(self.deals[move.entry or 0][0])
        size = self.books.digits(move.units)
        if share.role == TRADED:
            given = " and ".join(self._others(move, move.taker, -1))
            text = f"Gave {given} to {name(move.giver or '')} for {size} of it, in {ref}"
        elif move.giver:
            same = self.books.same_owner(move.giver, move.taker)
            own = ", a character of the same account," if same else ""
            text = f"Got {size} from {name(move.giver)}{own} in {ref}"
        elif move.entry in self._appearances:
            text = f"{size} appeared in their balance before {ref}"
        else:
            actor = self._other_actor(move)
            text = f"Was paid {size} by {ref}" + (f", which {name(actor)} made" if actor else "")
        if len(moves) > 1:
            text += f", and {count(len(moves) - 1, 'more such move')}"
        return f"{text}."
