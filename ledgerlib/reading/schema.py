"""What a system expects of a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ledgerlib.reading.expressions import FILENAME, Expression, input_name
from ledgerlib.reading.parts import Part, column_key, matching

# millis: a time that, as a number, counts milliseconds. order: an integer, a time or else text.
# json: the whole object, as JSON text; the column need not exist.
Type = Literal["text", "amount", "integer", "time", "millis", "order", "json"]


@dataclass(frozen=True)
class Column:
    type: Type = "text"
    required: bool = True  # must be in the header
    blank: bool = False  # may be empty, which reads as null
    header: str | None = None  # its name in the file, if not ours
    compared: bool = True  # False if only some files have it, so it cannot tell rows apart
    trimmed: bool = False  # in a CSV file or a sheet, spaces around it are not part of it
    may_be_number: bool = True  # text that a spreadsheet might take for one, and round
    expression: Expression | None = None  # what gives it, in place of a header


def optional(type_: Type = "text") -> Column:
    return Column(type_, required=False, blank=True)


@dataclass(frozen=True)
class Table:
    """A table is recognised by its required columns, and loaded under `name`.

    It gains the columns `part` (which file, counting up in the order given), `file` (that file's
    label), `export` (which export it came in, counting up likewise) and `row` (within the file).

    A "log" only grows, so exports of it add up, and a row counts once: by `key`, or without one
    by content and occurrence. A "state" is true of one moment, so only the latest export's counts.
    A "lookup" is a state that stays useful when a later export lacks it.
    """

    name: str
    columns: Mapping[str, Column]
    role: Literal["log", "state", "lookup"] = "log"
    key: tuple[str, ...] = ()
    often_empty: bool = False  # so a file with not even a header is no sign of a failed export
    mapped: bool = False  # only the config, and no known system, vouches for its key
    counter: str | None = None  # a column that numbers a log's rows, in exports that have it
    indexed: bool = False  # so a dump that ends in it, with no indexes, was cut short
    clock: str | None = None  # a header that a state may have, with the time of each row
    files: tuple[str, ...] = ()  # patterns for its parts' names, if their columns do not decide
    where: Expression | None = None  # which of its rows count
    overlap: bool | None = None  # as in the config, if it has a setting of its own

    def header(self, column: str) -> str:
        spec = self.columns.get(column) or self.inputs[column]
        return spec.expression.sql if spec.expression else spec.header or column

    def among(self, parts: Sequence[Part]) -> list[Part]:
        """The parts that `files` names. A frame or an archived table may have our name for it."""
        ours = [part for part in parts if not part.origin and part.label == self.name]
        return [*matching([part for part in parts if part not in ours], self.files), *ours]

    @property
    def expressions(self) -> dict[str, Expression]:
        """By column, and `where`."""
        all_ = {"where": self.where} | {c: spec.expression for c, spec in self.columns.items()}
        return {name: expression for name, expression in all_.items() if expression}

    @cached_property
    def inputs(self) -> dict[str, Column]:
        """The columns that its expressions read."""
        text = Column(blank=True, trimmed=True, may_be_number=False)
        return {
            input_name(header): replace(
                text, header=header, required=column_key(header) != FILENAME
            )
            for expression in self.expressions.values()
            for header in expression.inputs
        }

    @cached_property
    def sources(self) -> dict[str, Column]:
        """The columns that are read from its parts."""
        return {c: spec for c, spec in self.columns.items() if not spec.expression} | self.inputs

    @property
    def time(self) -> str | None:
        """The column, if any, in which every export says when a row was written."""
        dated = (c for c, s in self.columns.items() if s.required and s.type in ("time", "millis"))
        return next(dated, None)

    @property
    def required(self) -> list[str]:
        return [c for c, spec in self.sources.items() if spec.required and spec.type != "json"]

    def missing(self, keys: Collection[str]) -> list[str]:
        """The required columns that a part with these column keys lacks."""
        return [c for c in self.required if column_key(self.header(c)) not in keys]
