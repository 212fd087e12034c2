"""Arithmetic on amounts that loses no digit."""

from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext

# Python rounds a Decimal sum to 28 digits unless told otherwise, and amounts may have 38.
DIGITS = 120
EXACT = Context(prec=DIGITS)


def exact_decimals() -> AbstractContextManager[Context]:
    """Inside this, sums and products of amounts are not rounded."""
    return localcontext(EXACT)


def decimal_places(sql_type: str) -> int:
    """2 for `decimal(18,2)`, and 0 for a type of whole numbers."""
    return int(sql_type.rstrip(")").partition(",")[2] or 0)


def whole_units(amount: Decimal, sql_type: str) -> int:
    """How many of the type's last decimal place fit in an amount."""
    return int(amount.scaleb(decimal_places(sql_type), EXACT))


def rounded_down(amount: Decimal, sql_type: str) -> Decimal:
    """Less the places that the type lacks, so that comparing the two widens neither."""
    return (
        Decimal(whole_units(amount, sql_type))
        .scaleb(-decimal_places(sql_type), EXACT)
        .normalize(EXACT)
    )
