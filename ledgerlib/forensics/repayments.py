"""The refs of compensating entries, by which a later export shows what has been repaid."""

import hashlib
import re

from ledgerlib.core.model import COMPENSATION
from ledgerlib.fold.core import Holding
from ledgerlib.forensics.books import Books, Row

WRITE_OFF = f"world/{COMPENSATION}"  # takes back value that no account paid


def op_of(row: Row) -> str:
    """A key for the leg's op that is the same in every export, whichever finding names it."""
    return _digest(f"{row.ref}\0{row.time}")


def ref_for(op: str, holding: Holding) -> str:
    """One ref for a holding's debt for an op, so that no two plans can both collect it."""
    return f"{COMPENSATION}:{op}:" + _digest("\0".join(holding))


def applied(books: Books, assets: set[str]) -> dict[Row, str | None]:
    """The legs that paid compensation, each with its op, or None if its ref names no op."""
    rows = [row for row in books.compensations if row.delta < 0 and row.asset in assets]
    named = {row: re.search(f"{COMPENSATION}:([0-9a-f]{{12}}):", row.ref) for row in rows}
    return {row: found[1] if found else None for row, found in named.items()}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
