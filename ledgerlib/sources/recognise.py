"""Which table of which system each part is, and which export it came in."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ledgerlib.sources.reading.parts import Part, fold
from ledgerlib.sources.reading.schema import Table
from ledgerlib.sources.reading.typed import Numbered
from ledgerlib.sources.table import unrecognised


def sort_parts(
    parts: Sequence[Part], tables: Sequence[Table], named: Collection[Path], first: int = 0
) -> tuple[dict[str, list[Numbered]], list[Part]]:
    """The parts by table, numbered from `first`, and those that are no table of ours."""
    found: dict[str, list[Numbered]] = {}
    exports: dict[Path | None, int] = {}
    strangers = []
    for number, part in enumerate(parts, first):
        if table := _table_of(part, tables):
            export = exports.setdefault(_export_of(part, table), number)
            found.setdefault(table.name, []).append(Numbered(number, export, part))
        elif not part.holds_export and (part.origin is None or part.origin in named):
            raise unrecognised(part)
        else:
            strangers.append(part)
    return found, strangers


def _table_of(part: Part, tables: Sequence[Table]) -> Table | None:
    def missing(table: Table) -> list[str]:
        return [c for c in table.required if fold(table.header(c)) not in part.columns]

    for table in tables:
        whole_objects = any(column.type == "json" for column in table.columns.values())
        if whole_objects and part.document is None:
            continue
        if not missing(table) or (_named_for(part, table) and part.document and not part.columns):
            return table
        # A damaged part of a journal must not be passed over, or taken for a lesser table.
        nearly = len(table.required) >= 7 and len(missing(table)) <= 2
        if (nearly or _named_for(part, table)) and all(map(missing, _as_large(table, tables))):
            raise unrecognised(part, table, missing(table))
    return None


def _as_large(table: Table, tables: Sequence[Table]) -> list[Table]:
    return [other for other in tables if len(other.required) >= min(5, len(table.required))]


def _named_for(part: Part, table: Table) -> bool:
    folders = part.origin.parent.parts[-2:] if part.origin and not part.holds_export else ()
    return "_" in table.name and table.name in map(fold, [part.table, *folders])


def _export_of(part: Part, table: Table) -> Path | None:
    if part.origin is None or part.holds_export:
        return part.origin
    own_folders = [folder for folder in part.origin.parents[:3] if fold(folder.name) == table.name]
    return (own_folders[0] if own_folders else part.origin).parent
