"""What a ledger answers to one op."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, repr=False)
class Verdict:
    """`applied`, `replayed`, `refused` or `pending`, with the reason where there is one.

    It is true when the caller would be told of success, which includes a replay.
    """

    verdict: str
    reason: str = ""

    def __bool__(self) -> bool:
        return self.verdict in ("applied", "replayed")

    def __repr__(self) -> str:
        return f"{self.verdict} ({self.reason})" if self.reason else self.verdict


def refused(reason: str) -> Verdict:
    """The verdict on an op that broke the named rule, and so changed nothing."""
    return Verdict("refused", reason)


APPLIED = Verdict("applied")
PENDING = Verdict("pending")
REPLAYED = Verdict("replayed")
SPENT = Verdict("replayed", "spent")
INSUFFICIENT = refused("insufficient")
SUPERSEDED = refused("superseded")
UNBALANCED = refused("unbalanced")
