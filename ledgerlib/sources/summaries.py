"""Summaries of one day, file or ref at a time, which an archive keeps from night to night."""

from collections.abc import Callable

from ledgerlib.core.sql import Queries, Raw

sql = Queries(__file__)

Summary = Callable[[Raw], str]  # the query for it, over the rows that it is given

DAY = sql("day")


class Summaries:
    """Each method gives a relation. With no archive, it is the query over all the rows."""

    def by_day(self, summary: Summary, wanted: str = "true") -> Raw:
        """Of `movements`. Each row needs the legs of only one `DAY`, which is its `period`.

        Legs that do not meet the condition `wanted` may be left out.
        """
        return Raw(f"({summary(Raw(f'(select * from movements where {wanted})'))})")

    def by_part(self, summary: Summary, log: Raw) -> Raw:
        """Of a log. Each row needs the rows of only one `part`."""
        return Raw(f"({summary(log)})")

    def by_ref(self, summary: Summary, log: Raw) -> Raw:
        """Of a numbered journal. Each row needs those of only one ref, whose hash is its `ref`."""
        return Raw(f"({summary(log)})")


def extents(legs: Raw) -> Raw:
    return sql("extents", legs=legs, period=DAY)


def totals(legs: Raw) -> Raw:
    return sql("totals", legs=legs, period=DAY)
