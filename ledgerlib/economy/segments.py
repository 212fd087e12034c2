"""`split=` and `where=`: an economy's tables, narrowed to some postings or players.

A segment is told by a column of the posting, by an attribute of its account, or by the holder's
age. Any rows that have `account_id`, `day` and the kept columns can be labelled with it.
"""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from decimal import Decimal
from numbers import Real
from re import fullmatch
from typing import Any

import pandas as pd

from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.sql import Queries, Raw, fill, identifier
from ledgerlib.economy import flows
from ledgerlib.economy.tables import Selection, Tables, as_label

sql = Queries(__file__)

Where = Mapping[str, Any] | None
Attributes = tuple[Raw, dict[str, str]]  # a relation by `account`, and each attribute's column
NONE = "(none)"
AGE, COHORT = "age", "joined"
MOST_PARTS = 2000
_AGE = Raw("cast(date_diff('day', first_day, day) as varchar)")
_KEYS = ("period", "day", "asset", "activity", "kind", "item", "market")


class Segment(Tables):
    """The `moves` and `flows` that pass `where`, with the value of `split` as `segment`."""

    def __init__(
        self,
        whole: Tables,
        asset: str | None,
        split: str | None = None,
        where: Where = None,
        active_days: int | None = None,
        attributes: Attributes | None = None,
    ) -> None:
        """`active_days` narrows only what is held. `attributes` stand in for the config's."""
        whole.need_one_machine("A segment of the economy")
        if not isinstance(where, Mapping | None):
            raise InputError('Write where={"column": value}, or a list of values for a column.')
        if active_days is not None and not (isinstance(active_days, Real) and active_days >= 1):
            raise InputError(f"active_days is {active_days!r}. Write a number of days, from 1.")
        vars(self).update(vars(whole))
        self.whole, self.split, self.active_days, self._asset = whole, split, active_days, asset
        self._people, self._columns = _columns(whole, attributes)
        self._wanted = {name: self._matching(name, given) for name, given in (where or {}).items()}
        self._only: str | None = None

    @property
    def about(self) -> dict[str, Any]:
        """Whom a frame is about, for its `attrs`."""
        return {"split": self.split, "where": self._wanted, "active_days": self.active_days}

    def overview(self) -> pd.DataFrame:
        """Each column that a segment may use, and what its values are like."""
        values = {name: set(self._values(name)) - {NONE} for name in self._columns}
        rows = [(name, len(v), bool(v) and _are_numbers(v)) for name, v in values.items()]
        return pd.DataFrame(rows, columns=["column", "values", "numeric"])

    def column(self, name: str) -> Raw:
        """SQL for a column's value, which is text and never null."""
        if name not in self._columns:
            error = unknown("column", str(name), self._columns)
            raise InputError(f"{error} A config adds others with `keep`, in [[logs]] or [players].")
        return fill("coalesce($value, $none)", value=self._columns[name], none=NONE)

    def of(self, rows: str, name: str = "rows", also: str | None = None) -> Raw:
        """The rows that are in the segment, with `segment`, and a column's value as `also`."""
        tests = [
            fill("$value in ($wanted)", value=self.column(name), wanted=wanted)
            for name, wanted in self._wanted.items()
        ]
        labelled = sql(
            "labelled",
            rows=Raw(rows),
            people=self._people,
            chosen=Raw(" and ".join(tests) or "true"),
            segment=self.column(self.split) if self.split else NONE,
            also=None if also is None else self.column(also),
        )
        if self._only is None:
            return labelled
        # Sorted once, each part is read without the others.
        parts = self.once(f"split_{name}", f"from {labelled} order by segment")
        return fill("(from $parts where segment = $only)", parts=parts, only=self._only)

    @property
    def moves(self) -> Raw:
        return self.of(self.whole.moves, "moves")

    @property
    def shares(self) -> Raw:
        """Each faucet and sink of the whole economy, shared among those who got or paid it."""
        of_asset = fill("asset = $asset", asset=self._asset) if self._asset else "true"
        one_way = fill("coalesce(kind not in ($kinds), true)", kinds=self.two_way_kinds)
        return self._shares(f"(from movements where {of_asset})", one_way)

    @property
    def flows(self) -> Raw:
        every_part = copy(self)
        every_part._only = None
        daily = self.once("segment_flows", sql("daily", shares=every_part.of(self.shares)))
        if self._only is None:
            return daily
        return fill("(from $daily where segment = $only)", daily=daily, only=self._only)

    def entry_flows(self, rows: str, one_way: bool) -> Raw:
        return Raw(f"from {self.of(self._shares(rows, Raw(str(one_way))), 'shares')}")

    def firsts(self, during: Raw, also: str | None = None) -> Raw:
        """The holders who had a posting in a period, each by their first known values in it."""
        first = self.whole.each_kept("arg_min($kept, seq) as $kept")
        query = sql("firsts", moves=self.whole.moves, during=during, first=first)
        return self.of(self.once("firsts", query), "firsts", also)

    def parts(self) -> Iterator[tuple[str, "Segment"]]:
        """Each value that `split` could have, with its own part of the segment."""
        name = str(self.split)
        values = self._wanted[name] if name in self._wanted else self._values(name)
        if len(values) > MOST_PARTS:
            raise InputError(
                f"{self.split} has {len(values):,} values, and a split may have {MOST_PARTS:,}. "
                "Choose some with `where`."
            )
        # With no value there is still a part, which is empty, to give the answer its columns.
        for value in values or [NONE]:
            part = copy(self)
            part._only = value
            yield value, part

    def _shares(self, rows: str, one_way: Raw) -> Raw:
        # The whole counts a one-way leg on its own day, even if its entry straddles midnight.
        keyed = sql("keyed", rows=Raw(rows), entry=self.entry, one_way=one_way)
        netted = flows.entry_flows(self.source, keyed, "entry_id, own_day", shown="entry_id,")
        values = {"moves": self.whole.moves, "kept": self.whole.each_kept("$kept")}
        return self.once("shares", sql("shares", entry_flows=netted, **values))

    def _values(self, name: str) -> list[str]:
        query = sql("values", moves=self.whole.moves, value=self.column(name), people=self._people)
        found = set(self.db.values(f"from {self.once('column_values', query)}"))
        if self._columns[name] == _AGE and self.first_day:
            # A holder has an age on days without a posting too.
            found |= set(map(str, range((self.last_day - self.first_day).days + 1)))
        return in_order({*found, NONE})

    def _matching(self, name: str, wanted: Any) -> list[str]:
        """A number is matched by value. Other text must occur, so that a slip is not a silence."""
        many = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        known, matched = self._values(name), []
        by_number = _are_numbers(known) and len(known) > 1
        spellings: dict[object, list[str]] = {}
        for value in known:
            key = Decimal(value) if by_number and value != NONE else value.casefold()
            spellings.setdefault(key, []).append(value)
        for one in wanted if many else [wanted]:
            text = NONE if one is None else str(one)
            if isinstance(one, str) and text in known:
                matched.append(text)
            elif by_number and text != NONE and _are_numbers([text]):
                matched += spellings.get(Decimal(text), [])
            elif text.casefold() in spellings:
                matched += spellings[text.casefold()]
            else:
                raise unknown(name, text, known)
        return in_order(set(matched))


def _columns(whole: Tables, attributes: Attributes | None) -> tuple[Raw, dict[str, Raw]]:
    """A table of what is known of each account, and SQL for each column that a segment may use."""
    step = Selection(whole, "").step(most=20).replace("day", "week")
    rows, given = attributes or _kept_attributes(whole)
    own = {name: f"attribute_{at}" for at, name in enumerate(given)}
    listed = [f", {as_label(f'given.{given[name]}')} as {own[name]}" for name in given]
    values = {"attributes": rows, "listed": Raw("".join(listed)), "period": flows.period(step)}
    people = whole.once("people", sql("people", accounts=whole.accounts, **values))
    columns = {AGE: _AGE, COHORT: Raw("cohort")} | {name: Raw(own[name]) for name in own}
    for name, kept in whole.source.kept_as.items():
        if not (attributes and name in own):
            columns[name] = Raw(f"coalesce({kept}, {own.get(name, 'null')})")
    return people, columns


def _kept_attributes(whole: Tables) -> Attributes:
    """The columns that the config keeps from a table of players."""
    rows = whole.once("attributes", whole.source.attributes or "select account from names limit 0")
    return rows, {name: identifier(name) for name in whole.db.columns(rows) if name != "account"}


def segment_of(selection: Selection) -> Segment:
    """Its segment, which is everyone if it has none."""
    tables = selection.tables
    return tables if isinstance(tables, Segment) else Segment(tables, selection.asset)


def whole_of(selection: Selection) -> Tables:
    """The tables of everyone, whatever its segment."""
    tables = selection.tables
    return tables.whole if isinstance(tables, Segment) else tables


def named(frame: pd.DataFrame, name: str | None, column: str = "segment") -> pd.DataFrame:
    """A frame's column of values under the user's name for it, and its rows in their order.

    Rows over time stay in order of time, with the values after their keys.
    """
    if not name:
        return frame.drop(columns=column)
    if name in frame:
        raise InputError(f"This result has a column {name} of its own, so it cannot split by one.")
    values, rest = frame[column], frame.drop(columns=column)
    timed = rest.columns[0] in _KEYS[:2]
    keys = [key for key in rest if key in _KEYS] if timed else []
    order = in_order(set(values))
    rest.insert(len(keys), name, values.map({value: at for at, value in enumerate(order)}))
    rest = rest.sort_values([*keys, name], kind="stable", ignore_index=True)
    rest[name] = rest[name].map(dict(enumerate(_typed(order))))
    return rest


def in_order(values: set[str]) -> list[str]:
    """Numbers sort as numbers, and the lack of a value comes first."""
    given = sorted(values - {NONE})
    if _are_numbers(given):
        given.sort(key=Decimal)
    return [NONE, *given] if NONE in values else given


def _are_numbers(values: Iterable[str]) -> bool:
    return all(value == NONE or fullmatch(r"-?[0-9]{1,38}(\.[0-9]+)?", value) for value in values)


def _typed(values: list[str]) -> list[Any]:
    """Whole numbers as integers, unless that would change a spelling such as 007."""
    whole = all(value == NONE or fullmatch("0|-?[1-9][0-9]{0,17}", value) for value in values)
    return [int(value) if whole and value != NONE else value for value in values]


def journal_flows(whole: Tables, by: str, split: str | None, where: Where) -> pd.DataFrame:
    """`Journal.flows`, for a segment."""
    daily = Segment(whole, None, split, where).flows
    return named(whole.db.frame(sql("flows", daily=daily, period=flows.period(by))), split)
