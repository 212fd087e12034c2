"""Equal rows in two files of a log that has no `seq`: are they copies, or two events?

Files are compared a write at a time. A write is one file, or all the shards of one export, and it
holds no copies. An archive's rows are one write.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.core.text import count
from ledgerlib.reading.parts import Part, column_key
from ledgerlib.reading.schema import Column, Table
from ledgerlib.reading.typed import Numbered, Read

sql = Queries(__file__)

# How Spark, BigQuery, Snowflake and Redshift number the shards of one write.
_SHARD = re.compile(
    r"part-(r-)?\d{5}|[-.]c\d{3}\b|(?<!\d)0{6}\d{6}\b|(?<=data)_\d{1,3}_\d+_\d+|\d{4}_part_\d+"
)
_CHANCE = 2  # so few equal rows prove nothing
_NEARLY_ALL = 0.9  # which leaves room for a row edited or erased in between
_ARCHIVE = 0


class Pair(NamedTuple):
    """What two writes have in common. Each count of rows is the lesser of the two writes'."""

    earlier: int
    later: int
    equal: int  # in the mapped columns
    alongside: int  # rows in the stretch of time that both cover
    to_the_end: int  # rows from the first equal one on

    def are_most(self, equal: int) -> bool:
        return 2 * equal > self.alongside

    def ends_with(self, equal: int) -> bool:
        """Whether so many equal rows fill one write to its end, as where an export stopped."""
        return equal > _CHANCE and equal >= _NEARLY_ALL * self.to_the_end


def find(
    db: Database,
    table: Table,
    content: Raw,
    rows: Raw,
    parts: Sequence[Numbered],
    read: Read,
    overlap: bool | None,
) -> Raw | None:
    """A table of the `part` and `row` of each copy, if there are any."""
    if overlap is False or not (writes := _writes(db, rows, parts)):
        return None
    db = db.workspace()
    listed = db.put("writes", {"part": "integer", "write": "integer"}, writes.items())
    is_dated = "time" in table.columns
    time = Raw("coalesce(epoch_us(time), 0)" if is_dated else "0")
    written = db.view("written", sql("written", rows=rows, writes=listed, time=time))
    equal = db.table_unless_empty("equal_rows", sql("equal", written=written, content=content))
    if not equal:
        return None
    matches = db.table("matches", sql("matches", equal=equal))
    is_numbered = table.counter and not db.rows(
        f"select 1 from {rows} where {table.counter} is null limit 1"
    )
    if overlap or is_numbered:
        return db.table("copies", f'select distinct part, "row" from {matches}')

    pairs = map(Pair._make, db.rows(sql("pairs", matches=matches, written=written)))
    doubtful = [pair for pair in pairs if pair.are_most(pair.equal) or pair.ends_with(pair.equal)]
    involved = {write for pair in doubtful for write in pair[:2]}
    own = [each for each in parts if writes[each.number] in involved]
    alike = _alike_in_all_columns(db, table, equal, own, read)
    # With no time, only a ref or a balance sets a row apart from the same event on another day.
    can_prove = bool({"time", "ref", "entry", "balance"} & set(table.columns))
    labels = {writes[each.number]: each.part.label for each in parts} | {_ARCHIVE: "the archive"}
    proved = []
    for pair in doubtful:
        same = pair.equal if alike is None or pair.earlier == _ARCHIVE else alike.get(pair[:2], 0)
        overlaps = pair.are_most(pair.equal) and pair.ends_with(pair.equal) and can_prove
        if overlaps and same == pair.equal:
            proved.append(pair[:2])
        elif (
            overlaps or pair.are_most(same) or pair.ends_with(same) or pair.equal == pair.alongside
        ):
            raise _question(pair, same, labels)
    if not proved:
        return None
    chosen = db.put("overlapping", {"earlier": "integer", "later": "integer"}, proved)
    return db.table("copies", sql("copies", matches=matches, chosen=chosen))


def _writes(db: Database, rows: Raw, parts: Sequence[Numbered]) -> dict[int, int]:
    """Each part's write, or nothing if there is only one.

    A row's first sighting counts. So the archive comes first, since its rows cannot move, and then
    the longest, since a fuller export shows where late rows belong.
    """
    lengths = dict(db.rows(f"select part, count(*) from {rows} group by part"))
    names = {each.number: _write_of(each.part) or each.number for each in parts}
    totals: Counter[object] = Counter()
    for number, name in names.items():
        totals[name] += lengths.get(number, 0)
    places = {name: place for place, (name, _) in enumerate(totals.most_common(), _ARCHIVE + 1)}
    writes = dict.fromkeys(lengths, _ARCHIVE) | {n: places[name] for n, name in names.items()}
    return writes if len(set(writes.values())) > 1 else {}


def _write_of(part: Part) -> object:
    if part.origin and not part.holds_export and _SHARD.search(part.origin.name):
        return part.origin.parent, _SHARD.sub("", part.origin.name)
    return None


def _alike_in_all_columns(
    db: Database, table: Table, equal: Raw, parts: Collection[Numbered], read: Read
) -> dict[tuple[int, int], int] | None:
    """How many equal rows each pair has if unmapped columns count. None if there are none."""
    if not parts:
        return None
    shared = set.intersection(*({column_key(h) for h in each.part.headers if h} for each in parts))
    compared = [c for c, spec in table.columns.items() if spec.compared and not spec.expression]
    if not (unmapped := shared - {column_key(table.header(column)) for column in compared}):
        return None
    columns = {f"c{at}": Column(blank=True, header=h) for at, h in enumerate(sorted(unmapped))}
    others = Raw(read(Table("unmapped", columns), list(parts)).query)
    query = sql("alike", equal=equal, others=others, columns=Raw(", ".join(columns)))
    return {(earlier, later): rows for earlier, later, rows in db.rows(query)}


def _question(pair: Pair, same: int, labels: Mapping[int, str]) -> InputError:
    evidence = "which is too little to prove that they overlap"
    if same < pair.equal:
        evidence = "but they differ in columns that the config does not map"
    return InputError(
        f"{labels[pair.later]} and {labels[pair.earlier]} have {count(pair.equal, 'equal row')}, "
        f"{evidence}. If such rows are copies, set [journal] overlap = true; if each is an event "
        "of its own, set it to false. A `seq` column would settle it."
    )
