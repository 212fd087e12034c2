"""The in-memory ledger that users hold."""

from ledgerlib.core.config import ConfigLike
from ledgerlib.fold.verbs import Verbs
from ledgerlib.journal import Journal
from ledgerlib.sources.ledger import source_of


class Ledger(Verbs):
    """A ledger to play with. Every call returns a verdict, and a refusal changes nothing.

    >>> ledger = Ledger()
    >>> ledger.credit("alice", "chips", 100, "signup-bonus:alice")
    applied
    >>> ledger.debit("alice", "chips", 150, "buyin:hand-3")
    refused (insufficient_funds)
    """

    def journal(self, config: ConfigLike = None) -> Journal:
        """Everything applied so far, to verify, chart and query like any export."""
        return Journal(source_of(self, config))
