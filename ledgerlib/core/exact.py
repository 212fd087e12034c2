"""Arithmetic on amounts that loses no digit."""

from contextlib import AbstractContextManager
from decimal import Context, localcontext

# Python rounds a Decimal sum to 28 digits unless told otherwise, and amounts may have 38.
DIGITS = 120
EXACT = Context(prec=DIGITS)


def exact_decimals() -> AbstractContextManager[Context]:
    """Inside this, sums and products of amounts are not rounded."""
    return localcontext(EXACT)


def decimal_places(sql_type: str) -> int:
    """2 for `decimal(18,2)`, and 0 for a type of whole numbers."""
    return int(sql_type.rstrip(")").partition(",")[2] or 0)
