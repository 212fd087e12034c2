"""Whether a journal starts from zero, by what its stated balances show."""

from decimal import Decimal

from ledgerlib.core.config import Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.model import so_far
from ledgerlib.core.sql import Queries
from ledgerlib.sources.source import Opening
from ledgerlib.sources.system import Built

sql = Queries(__file__)

_FIRST_ROWS = 2000
_SEVERAL = 4  # holdings; fewer may be a few lost or edited rows
_MANY = 0.1  # of the holdings
_MID_HISTORY = (
    "The journal starts mid-history. If it should start from nothing, set [journal] opening = "
    '"zero".'
)
_TAKEN_FOR_ZERO = (
    "Nothing shows earlier history, so balances start from zero. If the log starts mid-game, set "
    '[journal] opening = "unknown".'
)
_MEANINGS = {
    "zero": [],
    "stated": ["Opening balances are taken from the first stated ones, and cannot be checked."],
    "unknown": ["Opening balances are unknown, so each balance is a net change."],
}


def decide(
    db: Database,
    config: Config,
    built: Built,
    has_balance: bool,
    decided: bool | None,
    tolerance: Decimal,
) -> tuple[Opening, list[str]]:
    """The openings, and what to say of them. An archive has `decided` if they are zero."""
    if opening := config.journal.opening:
        return opening, _MEANINGS[opening]
    has_statements = built.stated_balances is not None
    from_zero = built.from_zero if decided is None else decided
    if from_zero is None and has_balance:
        from_zero = _by_running_balances(db, built, tolerance)
    if from_zero is None and has_statements:
        from_zero = _by_closing_balances(db, built, tolerance)
    if from_zero is False:
        opening = "stated" if has_balance or has_statements else "unknown"
        return opening, [_MID_HISTORY, *_MEANINGS[opening]]
    if has_balance or has_statements or built.from_zero:
        return "zero", []
    return "zero", [_on_going_below_zero(db) or _TAKEN_FOR_ZERO]


def _by_running_balances(db: Database, built: Built, tolerance: Decimal) -> bool | None:
    """By whether each holding's first stated balance is just its rows so far."""
    first, last = _first_rows(db)
    starts = db.rows(sql("open_at_start", last=last, tolerance=tolerance, so_far=so_far()))
    if not (was_open := [flag for (flag,) in starts]):
        return None
    opened, number = sum(was_open), first if built.numbered else built.first_number
    # A few lost or edited rows look the same, but they are not found at the very start of a
    # numbering that begins late, and they are never most rows. With no numbering it takes many.
    may_be_late = opened > max(_SEVERAL, _MANY * len(was_open)) if number is None else number > 1
    starts_late = may_be_late and any(was_open[:10]) and opened >= _SEVERAL
    mostly_open = 2 * opened > len(was_open) and (opened > _SEVERAL or number is None or number > 1)
    return not (starts_late or mostly_open)


def _by_closing_balances(db: Database, built: Built, tolerance: Decimal) -> bool:
    """A table that mostly differs fits a cut history or a wrong one. The numbering says which."""
    if built.numbered and _first_rows(db)[0] <= 1:
        return True
    holdings, differing = db.rows(sql("against_closing", most=_FIRST_ROWS, tolerance=tolerance))[0]
    from_zero = bool(differing < _SEVERAL or 2 * differing <= holdings)
    if not from_zero and not built.numbered:
        raise InputError(
            "Most of the table of balances differs from the sum of the journal's rows, as if the "
            'journal starts mid-history. If so, set [journal] opening = "stated", which works the '
            'openings back from that table. If it is the whole history, set it to "zero".'
        )
    return from_zero


def _on_going_below_zero(db: Database) -> str | None:
    holdings, short = db.rows(sql("below_zero", last=_first_rows(db)[1], so_far=so_far()))[0]
    if short < _SEVERAL or short < _MANY * holdings:
        return None
    return (
        f"Counted from zero, {short:,} of the first {holdings:,} holdings go below it, so the log "
        "probably starts mid-game, and its balances and supply are only net changes. If so, set "
        '[journal] opening = "unknown".'
    )


def _first_rows(db: Database) -> tuple[int, int]:
    """The lowest and the highest `seq` of the journal's first rows."""
    first, last = db.rows(sql("first_rows", most=_FIRST_ROWS))[0]
    return first or 0, last or 0
