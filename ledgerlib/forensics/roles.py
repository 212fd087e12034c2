"""How a holder came by some traced value."""

from collections import defaultdict
from dataclasses import dataclass, field

from ledgerlib.forensics.taint import Move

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
