"""Clear most of a large journal on integer fingerprints, so that the exact checks read little.

The screen never decides a finding. It picks whole entries, refs and holdings as suspects, and
counts what it cleared. It takes the journal a block at a time and carries its state along, which
bounds its memory and lets an archive go on from last night.
"""

from ledgerlib.checks.screen.suspects import Screen, Suspects, screen_all

__all__ = ["Screen", "Suspects", "screen_all"]
