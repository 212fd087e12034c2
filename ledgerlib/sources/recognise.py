"""Which table of which system each part is, and which export it came in.

A folder may hold other files, which are left out. But one that looks like a damaged part of the
export stops the run, since without it a shorter journal could pass.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from ledgerlib.core.errors import InputError
from ledgerlib.reading.files import JSON, suffix
from ledgerlib.reading.parts import Part, column_key
from ledgerlib.reading.schema import Table
from ledgerlib.reading.typed import Numbered
from ledgerlib.reading.unread import PACKED
from ledgerlib.sources.inspect.names import series, suggests
from ledgerlib.sources.table.mapping import BALANCES, JOURNAL


def sort_parts(
    parts: Sequence[Part], tables: Sequence[Table], named: Collection[Path], first: int = 0
) -> tuple[dict[str, list[Numbered]], list[Part]]:
    """The parts by table, numbered from `first`, and those that are no table of ours."""
    exports: dict[Path | None, int] = {}
    found = _by_name(parts, [table for table in tables if table.files], first, exports)
    taken = {each.number for some in found.values() for each in some}
    tables = [table for table in tables if not table.files]
    claims = {n: (p, _table_of(p, tables)) for n, p in enumerate(parts, first) if n not in taken}
    logs = [(part, table) for part, table in claims.values() if table and table.role == "log"]
    # One part stands for all that have its table, its columns and its kind of name.
    kin = {
        (t.name, *p.columns, _series(p), p.origin and _format(p.origin)): (p, t) for p, t in logs
    }.values()
    strangers = []
    for number, (part, table) in claims.items():
        for sibling, log in kin if table is None or table.role != "log" else ():
            if _is_damaged(part, table, sibling, log):
                raise lacking(part, log, f" It looks like the same table as {sibling.label}.")
        # A journal whose amounts go by another name would pass for a table of balances.
        if table and not logs and table.name == BALANCES and _has_amounts(part):
            table = None
        if table:
            export = exports.setdefault(_export_of(part, table), number)
            found.setdefault(table.name, []).append(Numbered(number, export, part))
            continue
        if not tables:  # the config names every file that it wants
            strangers.append(replace(part, problem="The config does not use it."))
            continue
        if tables[0].name == JOURNAL and not part.foreign:
            part = replace(part, problem=str(lacking(part, tables[0])))
        if not part.holds_export and (part.origin is None or part.origin in named):
            raise unrecognised(part)
        strangers.append(part)
    if not logs:  # the likeliest journal first
        strangers.sort(
            key=lambda part: (part.foreign, _absent(part, tables), not _has_amounts(part))
        )
    return found, strangers


def _absent(part: Part, tables: Sequence[Table]) -> int:
    """How many columns the part lacks of the journal that the config maps."""
    return len(tables[0].missing(part.columns)) if tables and tables[0].mapped else 0


def _by_name(
    parts: Sequence[Part], tables: Sequence[Table], first: int, exports: dict[Path | None, int]
) -> dict[str, list[Numbered]]:
    """The parts that the config's `files` name. One part may be in several tables."""
    found: dict[str, list[Numbered]] = {}
    numbers = {id(part): number for number, part in enumerate(parts, first)}
    for table in tables:
        for part in table.among(parts):
            if not part.problem and not table.missing(part.columns):
                number = numbers[id(part)]
                export = exports.setdefault(_export_of(part, table), number)
                found.setdefault(table.name, []).append(Numbered(number, export, part))
            elif not _only_lies_beside(part, table):
                raise lacking(part, table)
    return found


def _only_lies_beside(part: Part, table: Table) -> bool:
    """A checksum or a note may have a table's name, and so may a database with other tables."""
    if part.holds_export:
        return not table.among([replace(part, origin=None)])
    return bool(part.foreign and part.origin and suffix(part.origin) and not part.columns)


def has_log(parts: Sequence[Part], tables: Sequence[Table]) -> bool:
    return any((table := _table_of(part, tables)) and table.role == "log" for part in parts)


def unrecognised(part: Part) -> InputError:
    """The refusal of a part that is no known table."""
    if part.problem or not part.headers:
        return InputError(part.problem or f"{part.label} is empty.")
    cause = f"{part.label} is no known table, so it needs a config. {_has(part)}\n"
    return InputError(
        f"{cause}`ledgerlib inspect SOURCE > game.toml` works one out from the data. "
        "Give that with --config game.toml.",
        in_notebook=f"{cause}The `start` notebook works one out from the data, and so does "
        'ledgerlib.inspect(source).save("game.toml"). Then set config = "game.toml".',
    )


def lacking(part: Part, table: Table, why: str = "") -> InputError:
    """The refusal of a part that should be this table."""
    if part.problem or not part.headers:
        return InputError((part.problem or f"{part.label} is empty.") + why)
    header = table.header((table.missing(part.columns) or table.required)[0])
    nearest = get_close_matches(header, part.headers, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"{part.label} has no column `{header}`.{hint} {_has(part)}{why}")


def _has(part: Part) -> str:
    return f"Its columns are {', '.join(filter(None, part.headers))[:600]}."


def _has_amounts(part: Part) -> bool:
    return any(suggests(header, "delta", "amount") for header in part.headers)


def _table_of(part: Part, tables: Sequence[Table]) -> Table | None:
    for table in tables:
        whole_objects = any(column.type == "json" for column in table.columns.values())
        if whole_objects and part.document is None:
            continue
        missing = table.missing(part.columns)
        # A list of findings or faults may have a small table's keys in a few of its objects.
        scattered = any(column_key(table.header(c)) in part.rare for c in table.required)
        if scattered and table.name != JOURNAL and len(part.columns) > 2 * len(table.columns):
            continue
        if not missing and part.problem:
            raise InputError(part.problem)
        if not missing and table.indexed and part.unindexed and part.origin:
            cause = (
                f"is cut short: it ends in {table.name}, with no indexes. "
                "If it was made with --table, export that table to a file of its own."
            )
            raise InputError(f"{part.origin.name} {cause}")
        if not missing or (not part.columns and _is_empty_table(part, table)):
            return table
        # A damaged part of a system's table must not be taken for a lesser table.
        nearly = len(table.required) >= 7 and len(missing) <= 2 and table.name != JOURNAL
        if (nearly or _is_named_for(part, table)) and not _is_other(part, table, tables):
            raise lacking(part, table)
    return None


def _is_empty_table(part: Part, table: Table) -> bool:
    """`[]` says that there are no rows. A file with nothing in it is more often a failed export."""
    says_so = part.document is not None and not part.problem
    is_excused = table.often_empty and part.separator is not None
    return (says_so or is_excused) and _has_name(part, table)


def _is_other(part: Part, table: Table, tables: Sequence[Table]) -> bool:
    as_large = [other for other in tables if len(other.required) >= min(5, len(table.required))]
    return any(not other.missing(part.columns) for other in as_large if other.name != JOURNAL)


def _has_name(part: Part, table: Table) -> bool:
    return "_" in table.name and (
        column_key(part.table) == table.name or bool(_own_folder(part, table))
    )


def _is_named_for(part: Part, table: Table) -> bool:
    """Writers of tables leave JSON beside them that describes them: a manifest or a schema."""
    describes = part.origin and re.search(r"^_|manifest|schema|meta", part.origin.name.lower())
    return _has_name(part, table) and not part.foreign and not (describes and part.document)


def _is_damaged(part: Part, lesser: Table | None, sibling: Part, log: Table) -> bool:
    """Whether a part that is not the log has too much in common with one that is."""
    if part.holds_export and not part.separator:
        return False  # a database's other tables are its own affair
    shared = set(part.columns) & set(sibling.columns)
    alike = len(shared) / len({*part.columns, *sibling.columns} or {""})
    if lesser:
        own = {column_key(lesser.header(c)) for c, spec in lesser.columns.items() if spec.compared}
        return alike >= 0.7 and len(shared - own) > 1
    if len(shared) > 1 and alike >= 0.6:
        return True
    if not part.origin or not sibling.origin or part.holds_export:
        return False
    # A name that does not show the format, as `day2` or `day2.zip`, may hide any.
    if _format(part.origin) not in ("", _format(sibling.origin)):
        return False
    in_series = _series(part) == _series(sibling)
    if part.foreign:
        return in_series and not suffix(part.origin)
    if in_series:
        return True
    if part.problem:
        # Where the journal's files bear its name, so would a damaged one.
        return not _has_name(sibling, log) and (bool(shared) or _says_nothing(part))
    return not part.document and _lost_header(part, sibling, part.origin.stat().st_size)


def _says_nothing(part: Part) -> bool:
    """Whether an unreadable file stops before it shows itself to be something else."""
    if part.columns:
        return not part.document or "results" in part.columns
    return not part.document or bool(re.search("end of data|cut short", part.problem or ""))


def _lost_header(part: Part, sibling: Part, size: int) -> bool:
    """Whether the file ends inside the header, or has a row of data in its place."""
    own, whole = ",".join(part.headers), ",".join(sibling.headers)
    has_number = any(re.fullmatch(r"-?[\d.,]+", header) for header in part.headers)
    return (size < len(whole) and whole.startswith(own)) or (
        has_number and len(part.headers) == len(sibling.headers)
    )


def _format(path: Path) -> str:
    ending = suffix(path.with_suffix("") if suffix(path) in PACKED else path)
    return ".json" if ending in JSON else ending


def _series(part: Part) -> str | None:
    """What the files of one series share: their place and name, less any numbers."""
    if part.origin is None:
        return None
    stem = part.origin.name.lower().split(".")[0]
    return series(f"{part.origin.parent}/{stem}")


def _own_folder(part: Part, table: Table) -> Path | None:
    """The folder named for the table, if the part is in one, perhaps by year, month and day."""
    if part.origin is None or part.holds_export:
        return None
    for folder in part.origin.parents:
        if column_key(folder.name) == table.name:
            return folder
        if not re.search(r"[=\d]", folder.name):
            break
    return None


def _export_of(part: Part, table: Table) -> Path | None:
    if part.origin is None or part.holds_export:
        return part.origin
    return (_own_folder(part, table) or part.origin).parent
