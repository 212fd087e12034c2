"""Columns in other spellings than the usual, and the exact place of any value that is bad."""

from collections.abc import Mapping, Sequence

from ledgerlib.core.config import InputSettings
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Raw, literal
from ledgerlib.reading import spellings
from ledgerlib.reading.parts import Part, fold, scan
from ledgerlib.reading.spellings import Ambiguous, sql
from ledgerlib.reading.usual import Cell, blank, selected

_ROUNDED = (
    "has lost digits, in a spreadsheet or as a floating-point number. "
    "Export the column as text, with every digit"
)
_NOT_A_TIME = (
    "is not a time that can be read without help. Give its form in a config, such as [input] "
    'time_format = "%d/%m/%y %H:%M", or "seconds", "milliseconds" or "spreadsheet" for a count'
)


def read(
    db: Database,
    name: str,
    columns: Mapping[str, Cell],
    parts: Sequence[Part],
    settings: InputSettings,
) -> None:
    """Make the table `name`, with `which` of the parts each row is in and its place, `nth`."""
    rows, which = scan(parts)
    given = {column: _tidied(cell) for column, cell in columns.items()}
    given |= {"which": which, "no_row": _is_no_row(parts[0])}
    db.table(name, f"select {selected(given)} from {rows}")
    starts = f"(select which, min(rowid) as start from {name} group by which)"
    placed = f"select *, {name}.rowid - start as nth from {name} join {starts} using (which)"
    db.table(name, f"select * exclude (start, no_row) from ({placed}) where not no_row")
    reader = _Reader(db, name, parts, settings)
    values = reader.values(columns)
    db.table(name, f"select {selected(values)}, which, nth from {name} order by which, nth")


def _tidied(cell: Cell) -> str:
    if cell.trimmed:
        # Macs and PCs store an accent differently.
        return f"nfc_normalize({_trimmed(cell.given)})"
    return cell.given if cell.native or cell.spec.type == "text" else _trimmed(cell.given)


def _trimmed(text: str) -> str:
    trimmed = sql("trimmed", text=Raw(text))
    return f"case when regexp_full_match({text}, '[!-~](.*[!-~])?') then {text} else {trimmed} end"


def _is_no_row(part: Part) -> str:
    """A condition: the row is empty, or is the header again where files were joined."""
    if part.document:
        return "false"
    own = [part.columns[fold(header)][0] for header in part.headers]
    if part.separator:
        own = [f"c{at}" for at in range(len(own))]
    empty = [f"coalesce(trim(cast({column} as varchar)), '') = ''" for column in own]
    again = [f"{c} = {literal(h)}" for c, h in zip(own, part.headers, strict=True) if h]
    repeated = " and ".join(again) if part.separator else "false"
    return f"({' and '.join(empty)}) or coalesce({repeated}, false)"


class _Reader:
    def __init__(
        self, db: Database, rows: str, parts: Sequence[Part], settings: InputSettings
    ) -> None:
        self.db, self.rows, self.parts, self.settings = db, rows, parts, settings

    def values(self, columns: Mapping[str, Cell]) -> dict[str, str]:
        """SQL for each column's values, once all are known to be good."""
        for cell in columns.values():
            self._refuse_gaps(cell)
        spelt = {c: cell for c, cell in columns.items() if not self._is_usual(cell)}
        values = {column: cell.usual for column, cell in columns.items()}
        try:
            amounts = {c: cell for c, cell in spelt.items() if cell.spec.type == "amount"}
            values |= zip(amounts, self._numbers(list(amounts.values())), strict=True)
            for column, cell in spelt.items():
                if cell.spec.type == "integer":
                    values[column] = self._integer(cell)
                elif cell.spec.type in ("time", "millis"):
                    values[column] = self._time(cell)
                elif cell.spec.type == "order":
                    values[column] = self._order(cell)
        except Ambiguous as doubt:
            for cell in spelt.values():
                self._refuse(cell, f"{cell.name} = {literal(doubt.text)}", doubt.advice)
            raise
        return values

    def _is_usual(self, cell: Cell) -> bool:
        if cell.native or cell.spec.type == "text":
            return True
        parsed = f"select {cell.usual} as {cell.name}, {cell.name} as {cell.text}"
        odd = f"select 1 from ({parsed} from {self.rows}) where {cell.odd} limit 1"
        return not self.db.rows(odd)

    def _refuse_gaps(self, cell: Cell) -> None:
        text = Raw(f"cast({cell.name} as varchar)")
        if not cell.spec.blank:
            self._refuse(cell, f"coalesce({text}, '') = ''", "")
            if cell.native:
                self._refuse(cell, f"{cell.usual} is null", "is not a time that was ever set")
        if cell.from_float:
            self._refuse(cell, f"contains({text}, 'E+')", _ROUNDED)
        elif "E+" in cell.odd:
            self._refuse(cell, f"contains({text}, 'E+') and {sql('rounded', text=text)}", _ROUNDED)

    def _numbers(self, cells: Sequence[Cell]) -> list[str]:
        """One decimal mark and one type for all, since deltas are added to balances."""
        if not cells:
            return []
        names, setting = [cell.name for cell in cells], self.settings.decimal_mark
        mark = spellings.decimal_mark(self.db, self.rows, names, self.parts[0], setting)
        numbers = [spellings.number(name, mark) for name in names]
        other = "," if mark == "." else "."
        for cell, number in zip(cells, numbers, strict=True):
            self._refuse(cell, sql("rounded", text=cell.name), _ROUNDED)
            bad = self._unread(cell, number)
            advice = f'is not a number where the decimal mark is "{mark}"; see [input] decimal_mark'
            self._refuse(
                cell, f"{bad} and {spellings.number(cell.name, other)} is not null", advice
            )
            self._refuse(cell, bad, "is not a number")
        type_ = spellings.exact_type(self.db, self.rows, numbers)
        values = [f"try_cast({number} as {type_})" for number in numbers]
        for cell, value in zip(cells, values, strict=True):
            if type_.startswith("decimal(38"):
                cause = "needs more than 38 digits, with the decimal places of the others"
                self._refuse(cell, self._unread(cell, value), cause)
        return values

    def _integer(self, cell: Cell) -> str:
        number = self._numbers([cell])[0]
        whole = f"try_cast({number} as bigint)"
        cause = "is not a whole number of at most 18 digits"
        self._refuse(cell, f"{whole} is distinct from {number}", cause)
        return whole

    def _time(self, cell: Cell) -> str:
        time = self._as_time(cell)
        self._refuse(cell, sql("rounded", text=cell.name), _ROUNDED)
        self._refuse(cell, self._unread(cell, time), _NOT_A_TIME)
        return time

    def _as_time(self, cell: Cell) -> str:
        times = spellings.times(self.db, self.rows, cell.name, self.settings)
        time = f"(select {times}.time from {times} where {times}.text = {self.rows}.{cell.name})"
        if cell.spec.type != "millis":
            return time
        count = Raw(f"try_cast(regexp_extract({cell.name}, '^\\d+$') as bigint)")
        return f"coalesce({time}, {sql('from_millis', count=count)})"

    def _order(self, cell: Cell) -> str:
        """Numbers or times where most values are; otherwise ids, which give no order."""
        share = f"select avg(cast(regexp_full_match({cell.name}, $) as integer)) from {self.rows}"
        if (self.db.value(share.replace("$", r"'-?\d[\d.,\pZ]*(E\+\d+)?'")) or 1e-9) > 0.7:
            return self._numbers([cell])[0]
        if (self.db.value(share.replace("$", r"'\d+[-/.]\d+[-/.]\d+([ T].*)?'")) or 0) > 0.7:
            return self._time(cell)
        return cell.name

    def _unread(self, cell: Cell, value: str) -> str:
        return f"({value}) is null" + (f" and not {blank(cell.name)}" if cell.spec.blank else "")

    def _refuse(self, cell: Cell, condition: str, cause: str) -> None:
        """Stop at the first row that meets the condition, if any does."""
        for which, nth, text in self.db.rows(f"""select which, nth, cast({cell.name} as varchar)
            from {self.rows} where {condition} order by which, nth limit 1"""):
            part = self.parts[which]
            found = f"{text[:60]!r} {cause}" if text else "it is empty"
            place = f"{part.label}, row {nth + part.first_row}, column {cell.header}"
            raise InputError(f"{place}: {found}.")
