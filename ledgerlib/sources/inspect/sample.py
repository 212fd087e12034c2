"""Enough of an unknown table to test mappings on: its first rows, and some whole accounts."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.sql import Queries, Raw, fill, identifier, literal, selected
from ledgerlib.reading import spellings
from ledgerlib.reading.documents import pointer
from ledgerlib.reading.expressions import FILENAME
from ledgerlib.reading.formats import unreadable
from ledgerlib.reading.parts import Part, column_key, pick, scan
from ledgerlib.sources.inspect.draft import likeliest
from ledgerlib.sources.inspect.names import rank, suggests

sql = Queries(__file__)

ROWS = 20_000
FEW = 200  # values, in a column that sorts rows into classes
_LONGEST_WORD = 66  # a token's address
_NULLS = ("NULL", "null", "NA", "N/A", "NaN", "None", "\\N")
_SYMBOLS = "[$€£¥₹₩]"
_TIME_FORMATS = [
    f"{mark.join(day)}{clock}"
    for day in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%d", "%m", "%y"), ("%m", "%d", "%y"))
    for mark in "/.-"
    for clock in ("", " %H:%M", " %H:%M:%S", " - %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    sql: str  # its text, in a config's expression
    is_header: bool  # so a config can simply name it
    texts: pd.Series  # missing where a cell is empty
    numbers: pd.Series | None  # floats are close enough for a search
    times: pd.Series | None
    nulls: Sequence[str]  # the words in it that stand for no value
    formats: Sequence[str]  # that fit its times, if they cannot be read without one
    later: Sequence[str] = ()  # values that only rows outside the sample have

    @cached_property
    def values(self) -> list[str]:
        """Each different text, the commonest first."""
        return list(dict.fromkeys([*self.texts.value_counts().index.tolist(), *self.later]))

    @cached_property
    def is_class(self) -> bool:
        is_word = self.times is None and (self.numbers is None or suggests(self.name, "status"))
        is_word = is_word and all(len(value) <= _LONGEST_WORD for value in self.values[:FEW])
        return is_word and 1 < len(self.values) + self.texts.hasnans <= FEW

    @cached_property
    def is_unique(self) -> bool:
        return self.texts.is_unique and not self.texts.hasnans

    @property
    def setting(self) -> Any:
        return self.name if self.is_header and self.name != "?" else {"sql": self.sql}

    @cached_property
    def has_fractions(self) -> bool:
        return self.numbers is not None and bool((self.numbers % 1).any())

    @cached_property
    def has_symbols(self) -> bool:
        return bool(self.texts.str.contains(_SYMBOLS).any())

    @property
    def number(self) -> str:
        """Its exact number, in a config's expression."""
        if self.has_symbols:
            return f"number(regexp_replace({self.sql}, '{_SYMBOLS}', '', 'g'))"
        return f"number({self.sql})"

    def is_in(self, values: Iterable[str]) -> str:
        return f"{self.sql} in ({literal(sorted(values))})"


def named(columns: Iterable[Column], role: str) -> list[Column]:
    """Those whose names suggest the role, the likeliest first."""
    fitting = [column for column in columns if rank(column.name, role)]
    return sorted(fitting, key=lambda column: -rank(column.name, role))


class Sample:
    """Of the parts of one table. `head` is the columns of their first rows."""

    def __init__(self, db: Database, parts: Sequence[Part], settings: InputSettings) -> None:
        self.db, self.parts, self._settings = db, parts, settings
        headers = [header for part in parts for header in (*part.headers, *part.partition)]
        self._headers = list({column_key(h): h for h in headers if h.strip()}.values())
        db.run(sql("number", point=_as_float("text", "."), comma=_as_float("text", ",")))
        try:
            self._take()
        except duckdb.Error as error:
            # The slower reader takes untidy files, and says exactly what is wrong with others.
            if not all(part.reread for part in parts):
                raise unreadable(parts[0].label, error) from error
            self.parts = [part.reread() for part in parts if part.reread]
            self._take()

    def whole_accounts(self, account: Column | None) -> list[Column]:
        """Every row of some accounts, since a chain with rows missing would prove nothing."""
        if self.size <= ROWS or not account:
            return self.head
        # A share of the hashes that has several accounts, however few there are.
        lowest = self.db.value(
            f"select min(distinct hash({account.sql}), 3)[-1] from {self._first}"
        )
        bound = max(lowest, 2**64 * ROWS // self.size)
        query = f"select * from {self._all} where hash({account.sql}) <= {bound} limit {5 * ROWS}"
        return self._columns(self.db.workspace().table("accounts", query))

    def first_rows(self) -> pa.Table:
        names = dict.fromkeys(identifier(column_key(header)) for header in self._headers)
        return self.db.arrow(f"select {', '.join(names)} from {self._first}")

    def numbers(self, setting: Any) -> pd.Series:
        """What an amount's setting gives in the first rows."""
        given = likeliest(setting)
        return self._value(f"number({_name(given)})" if isinstance(given, str) else given["sql"])

    def holds(self, where: Any) -> pd.Series:
        return self._value(f"coalesce({likeliest(where) or 'true'}, false)")

    def _value(self, expression: str) -> pd.Series:
        values = self.db.arrow(f"select {expression} as value from {self._first}").to_pandas()
        return pd.Series(values["value"][self.head[0].texts.index])

    def _take(self) -> None:
        runs = [list(run) for _, run in groupby(self.parts, lambda p: (p.scan, p.headers))]
        self._all = Raw(f"({' union all '.join(map(self._texts, runs))})")
        self._first = self.db.workspace().table("first", f"select * from {self._all} limit {ROWS}")
        self.size: int = self.db.value(f"select count(*) from {self._first}")
        self._fields = self._with_nested({header: _name(header) for header in self._headers})
        self.head = self._columns(self._first)
        if self.size == ROWS:
            # One failed row or second currency, however late, must raise its question.
            few = [column for column in self.head if len(column.values) <= FEW // 4]
            new = [sql("new", text=Raw(c.sql), seen=[*c.values, *_NULLS, ""]) for c in few]
            [(self.size, *found)] = self.db.rows(
                f"select {', '.join(['count(*)', *new])} from {self._all}"
            )
            later = dict(zip(few, found, strict=True))
            self.head = [replace(c, later=later.get(c) or ()) for c in self.head]

    def _texts(self, parts: Sequence[Part]) -> str:
        rows = scan(parts)
        texts = {FILENAME: pick([part.filename for part in parts], rows.which, "varchar")}
        for header in self._headers:
            key = column_key(header)
            texts[key] = f"cast({parts[0].columns.get(key, ['null'])[0]} as varchar)"
            if key in parts[0].partition:
                values = [part.partition.get(key) for part in parts]
                texts[key] = pick(values, rows.which, "varchar")
        return f"select {selected(texts)} from {rows.relation}"

    def _with_nested(self, fields: Mapping[str, str]) -> dict[str, str]:
        """Each key of a column of JSON objects is a column too, and so is the file's name."""
        nested = {FILENAME: FILENAME}
        for name, text in fields.items():
            for key in self.db.values(sql("keys", text=Raw(text), rows=self._first)):
                nested[f"{name}.{key}"] = f"json_extract_string({text}, {literal(pointer(key))})"
        return dict(fields) | {name: text for name, text in nested.items() if name not in fields}

    def _columns(self, rows: Raw) -> list[Column]:
        with self.db.scratch() as work:
            texts = {
                f"c{at}": f"nullif(trim(try({text})), '')"
                for at, text in enumerate(self._fields.values())
            }
            table = work.table("texts", f"select {selected(texts)} from {rows}")
            frame = work.arrow(f"select * from {table}").to_pandas()
            # Empty rows and those that exports repeat would break every chain.
            cells = frame.iloc[:, : len(self._headers)]
            tells_apart = any(suggests(h, "time", "seq", "balance") for h in self._headers)
            is_repeat = cells.duplicated() & tells_apart
            frame = frame[~is_repeat & cells.notna().any(axis=1)].astype("str")
            return [
                self._column(work, name, frame[place])
                for name, place in zip(self._fields, frame, strict=True)
            ]

    def _column(self, db: Database, name: str, texts: pd.Series) -> Column:
        nulls = sorted(texts[texts.isin(_NULLS)].unique())
        texts = texts.mask(texts.isin(nulls))
        numbers = times = None
        formats: list[str] = []
        if texts.dropna().head(100).str.contains(r"\d").mean() > 0.9:
            rows = db.put_arrow("different", pa.table({"text": texts.dropna().unique()}))
            bare = f"regexp_replace(text, '{_SYMBOLS}', '', 'g')"
            numbers = _read(db, rows, [_as_float(bare, mark) for mark in ".,"], texts)
            if suggests(name, "time") or texts.str.match(r"\d+[-/.]\d+[-/.]\d").mean() > 0.5:
                times, formats = self._times(db, rows, texts)
        numbers = numbers if times is None else None
        if numbers is None and times is None:  # NA may be a country, and None a kind
            nulls = [word for word in nulls if word.upper() == "NULL"]
        is_header = name in self._headers
        return Column(name, self._fields[name], is_header, texts, numbers, times, nulls, formats)

    def _times(
        self, db: Database, rows: Raw, texts: pd.Series
    ) -> tuple[pd.Series | None, list[str]]:
        as_iso = ["epoch(try_cast(text as timestamptz))"]
        if texts.str.match(r"\d{4}-").any() and (iso := _read(db, rows, as_iso, texts)) is not None:
            return iso, []
        parsed = spellings.times(db, rows, Raw("text"), self._settings, millis=False)
        times = _read(db, rows, [f"epoch({parsed.value})"], texts)
        if not db.value(f"select bool_or({' or '.join(parsed.faults)}) from {rows}"):
            return times, []
        instant = spellings.sql("instant", time=Raw("try_strptime(text, $form)"))
        readings = {form: f"epoch({fill(instant, form=form)})" for form in _TIME_FORMATS}
        formats = [f for f in readings if _read(db, rows, [readings[f]], texts) is not None]
        return _read(db, rows, [readings[f] for f in formats], texts) if formats else times, formats


def _read(db: Database, rows: Raw, readings: Iterable[str], texts: pd.Series) -> pd.Series | None:
    """By the first reading that takes nearly every text. A load names the row of any other."""
    for reading in readings:
        if db.value(f"select count({reading}) / count(*) from {rows} where rowid < 200") > 0.95:
            return texts.map(dict(db.rows(f"select text, {reading} from {rows}"))).astype(float)
    return None


def _as_float(text: str, mark: str) -> Raw:
    return Raw(f"try_cast({spellings.number(text, mark)} as double)")


def _name(header: str) -> str:
    """A column's name in SQL, in quotes only if it needs them."""
    key = column_key(header)
    is_plain = re.fullmatch("[a-z][a-z0-9_]*", key) and key not in _keywords()
    return (header if header.lower() == key else key) if is_plain else identifier(key)


@cache
def _keywords() -> set[str]:
    with duckdb.connect() as db:
        return {word for (word,) in db.sql(sql("keywords")).fetchall()}
