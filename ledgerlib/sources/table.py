"""Any table: a row a leg, from/to/amount rows, or one-sided, mapped by the config."""

from collections.abc import Sequence

from ledgerlib.config import COLUMN_NAMES, Config
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.parts import Part
from ledgerlib.sources.reading.schema import Column, Table, Type, optional
from ledgerlib.sources.system import Source, System
from ledgerlib.sql import Queries, Raw, identifier, literal, matches

sql = Queries(__file__)

JOURNAL = "journal"
_AMOUNTS = dict.fromkeys(["delta", "amount", "balance"], "amount")
_TYPES: dict[str, Type] = {**_AMOUNTS, "seq": "order", "time": "time", "epoch": "integer"}  # type: ignore[dict-item]
_SHAPES = (("account", "delta"), ("from", "to", "amount"))
_ABSENT = {"time": "timestamp", "balance": "integer", "epoch": "bigint"}

NAMES = Table(
    "players",
    {"account": Column(), "name": Column(blank=True), "owner": optional()},
    "lookup",
    ("account",),
)


def system(config: Config, parts: Sequence[Part]) -> System:
    """The plain-table system for this config or, without `[columns]`, for these headers."""
    mapping = config.columns or _own_names(parts)
    shape = _SHAPES["from" in mapping or "to" in mapping]
    if lacking := [name for name in shape if name not in mapping]:
        raise InputError(
            f"[columns] names no column for `{lacking[0]}`. It needs account and delta, "
            "or from, to and amount."
        )
    columns = {}
    for name, theirs in mapping.items():
        listed = [theirs] if isinstance(theirs, str) else theirs
        if len(listed) != 1 and not (
            listed and name in ("ref", "seq", "entry", "account", "asset")
        ):
            raise InputError(f"[columns] {name} takes one column, not a list of {len(listed)}.")
        may_be_world = name in ("from", "to") and config.journal.one_sided
        blank = may_be_world or name not in (*shape, "seq", "asset")
        for at, header in enumerate(listed):
            columns[f"{name}_{at}" if at else name] = Column(
                _TYPES.get(name, "text"), blank=blank, header=header
            )
    key = tuple(column for column in columns if column.startswith("seq"))
    tables = [Table(JOURNAL, columns, key=key), _stated(config), NAMES]
    return System("table", tables, build)


def unrecognised(part: Part, table: Table | None = None, missing: Sequence[str] = ()) -> InputError:
    """The refusal of a part that lacks columns, with the config that would supply them."""
    if not part.headers:
        return InputError(f"{part.label} is empty.")
    has = f"Its columns are {', '.join(part.headers)}."
    if table:
        return InputError(f"{part.label} has no column `{table.header(missing[0])}`. {has}")
    lacking = next((name for name in ("delta", "account") if name not in part.columns), "delta")
    return InputError(
        f"{part.label} has no column for `{lacking}`. {has}\n"
        f'Name it in a config:  [columns] {lacking} = "..."'
    )


def build(source: Source) -> None:
    db, config = source.db, source.config
    if db.has(NAMES.name):
        db.view("names", sql("names"))
    if db.has("balances"):
        db.view("stated_balances", sql("stated_balances", asset=config.journal.asset))
    if not db.has(JOURNAL):
        return
    types = db.columns(JOURNAL)
    numbered = types.get("seq") == "bigint" and "seq_1" not in types
    _hold(source, "table_rows", _rows(types, config, numbered), lazily=numbered)
    whole_rows = "from" in types or config.journal.one_sided
    entries = _entries(source, types, whole_rows)
    _hold(source, "table_entries", entries, lazily="entry" in types or not whole_rows)
    shape = "transfers" if "from" in types else "one_sided" if whole_rows else "legs"
    world = matches("account", config.accounts.world)
    db.view("table_legs", sql("with_kinds", rows=Raw(sql(shape)), world=world))
    if "related_ref" in types:
        escrow = matches("account", config.accounts.escrow)
        db.table("table_reversals", sql("reversals", world=world, escrow=escrow))
    db.view("legs", sql("with_reversals") if "related_ref" in types else "select * from table_legs")
    # Numbering that depends on other rows can change when late ones arrive.
    source.append_only = numbered and not db.has("table_copies")
    if whole_rows:
        source.skipped["unbalanced"] = "each row balances by construction"


def _own_names(parts: Sequence[Part]) -> dict[str, str]:
    for part in parts:
        for shape, other in (_SHAPES, _SHAPES[::-1]):
            if all(name in part.columns for name in shape):
                return {n: n for n in COLUMN_NAMES if n in part.columns and n not in other}
    return {name: name for name in _SHAPES[0]}


def _stated(config: Config) -> Table:
    """A table of closing balances, under our names or those that the journal uses."""

    def header(name: str) -> str:
        theirs = config.columns.get(name, name)
        return theirs if isinstance(theirs, str) else name

    columns = {
        "account": Column(header=header("account")),
        "asset": Column(required=False, blank=True, header=header("asset")),
        "balance": Column("amount"),
    }
    return Table("balances", columns, "state", ("account", "asset"))


def _rows(types: dict[str, str], config: Config, numbered: bool) -> str:
    """The journal with every column of ours, lists joined, and one integer for its order."""

    def column(name: str) -> str:
        pieces = [identifier(c) for c in types if c.rstrip("0123456789") in (name, f"{name}_")]
        if not pieces:
            return f"cast(null as {_ABSENT.get(name, 'varchar')})"
        if len(pieces) == 1:
            return pieces[0] if name in _TYPES else f"nullif({pieces[0]}, '')"
        # Escaping keeps ("a/b", "c") apart from ("a", "b/c").
        texts = [f"coalesce(cast({piece} as varchar), '')" for piece in pieces]
        escaped = [f"replace({text}, '/', '%2F')" for text in texts[:-1]]
        return " || '/' || ".join([*escaped, texts[-1]])

    keys = [c for c in types if c.startswith("seq")]
    order = [key for key in keys if types[key] != "varchar"]
    # Text, such as a uuid, identifies a row but does not order it.
    order += ["time"] if "time" in types and len(order) < len(keys) else []
    seq = f"""row_number() over (order by {", ".join([*order, "part", '"row"'])})"""
    names = [name for name in COLUMN_NAMES if name not in ("seq", "asset")]
    return sql(
        "rows",
        seq=Raw("seq" if numbered else seq),
        row_name=Raw(f"cast({column('seq')} as varchar)" if keys else "cast(null as varchar)"),
        asset=Raw(column("asset") if "asset" in types else literal(config.journal.asset)),
        columns=Raw(", ".join(f"{column(name)} as {identifier(name)}" for name in names)),
    )


def _entries(source: Source, types: dict[str, str], whole_rows: bool) -> str:
    """The rows, each with the application of its ref that it belongs to."""
    if "entry" in types or "ref" not in types:
        return sql("entries", copy="")
    if whole_rows:
        return sql("entries", copy=Raw(sql("nth_equal_row")))
    if source.db.value(sql("has_fine_times")):
        return sql("entries", copy="")
    source.db.table("table_copies", sql("copies"))
    return sql("entries_of_copies")


def _hold(source: Source, name: str, query: str, lazily: bool) -> None:
    """A view where rows map one to one, and a table where a window would run on every read."""
    (source.db.view if lazily else source.db.table)(name, query)
