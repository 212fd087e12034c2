"""Any table: a row a leg, from/to/amount rows, or one-sided, mapped by the config."""

import json
import re
from collections.abc import Sequence
from difflib import get_close_matches

from ledgerlib.config import COLUMN_NAMES, Config
from ledgerlib.errors import InputError
from ledgerlib.sources.reading.parts import Part, fold
from ledgerlib.sources.reading.schema import Column, Table, Type, optional
from ledgerlib.sources.system import Source, System
from ledgerlib.sql import Queries, Raw, identifier, literal, matches

sql = Queries(__file__)

JOURNAL = "journal"
_TYPES: dict[str, Type] = {"delta": "amount", "amount": "amount", "balance": "amount"}
_TYPES |= {"seq": "order", "time": "time", "epoch": "integer"}
_JOINABLE = ("ref", "seq", "entry", "account", "asset", "from", "to", "kind")
# Columns that older files may lack without changing what their rows add up to.
_IN_SOME_PARTS = ("kind", "balance", "related_ref", "epoch", "actor", "memo", "label")
_SYNONYMS = {
    "seq": "sequence id line",
    "ref": "reference txn tx transaction transactionhash op order",
    "time": "timestamp createdat createtime created datetime date ts at .*timestamp",
    "from": "sender payer",
    "to": "receiver recipient payee",
    "account": "user player wallet character owner",
    "delta": "change amount value quantity qty",
    "asset": "currency coin token resource item",
    "kind": "reason category type",
    "balance": "balanceafter newbalance after",
    "memo": "note notes description detail",
}
_SHAPES = (("account", "delta"), ("from", "to", "amount"))
_SHARED = Raw("seq, entry, instant, nth_copy, ref, time, asset, related_ref, memo, label, origin")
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
    if unnamed := [name for name in shape if name not in mapping]:
        raise InputError(
            f"[columns] names no column for `{unnamed[0]}`. It needs account and delta, "
            "or from, to and amount."
        )
    own = [mapping[name] for name in shape]
    needed = {fold(h) for theirs in own for h in ([theirs] if isinstance(theirs, str) else theirs)}
    files = [part.columns for part in parts if needed <= set(part.columns)]
    columns = {}
    for name, theirs in mapping.items():
        listed = [theirs] if isinstance(theirs, str) else theirs
        if len(listed) != 1 and not (listed and name in _JOINABLE):
            raise InputError(f"[columns] {name} takes one column, not a list of {len(listed)}.")
        may_be_world = name in ("from", "to") and config.journal.one_sided
        for at, header in enumerate(listed):
            has_it = [fold(header) in file for file in files]
            columns[f"{name}_{at}" if at else name] = Column(
                _TYPES.get(name, "text"),
                required=name not in _IN_SOME_PARTS or not any(has_it),
                blank=may_be_world or name not in (*shape, "seq", "asset"),
                header=header,
                compared=all(has_it),
                trimmed=name not in (*_TYPES, "memo"),
            )
    key = tuple(column for column in columns if column.startswith("seq"))
    journal = Table(JOURNAL, columns, key=key)
    return System("table", [journal, _stated(config, journal, parts), NAMES], build)


def guesses(part: Part) -> dict[str, str]:
    """Our names for those of a part's columns that look familiar. Only ever a proposal."""
    guessed: dict[str, str] = {}
    for name, words in _SYNONYMS.items():
        for word in (name, *words.split()):
            free = [header for header in part.headers if header not in guessed.values()]
            for header in free:
                if re.fullmatch(f"{word}(id|name|address)?", fold(header).replace("_", "")):
                    guessed.setdefault(name, header)
    if "from" in guessed and "to" in guessed:
        guessed.pop("account", None)
        return {"amount" if name == "delta" else name: h for name, h in guessed.items()}
    return {name: header for name, header in guessed.items() if name not in ("from", "to")}


def unrecognised(part: Part) -> InputError:
    """The refusal of a part that is no known table, with a config that might make it one."""
    if part.problem or not part.headers:
        return InputError(part.problem or f"{part.label} is empty.")
    guessed = guesses(part)
    shape = _SHAPES["from" in guessed]
    absent = next((name for name in shape[::-1] if name not in part.columns), shape[-1])
    proposed = dict.fromkeys(shape, "...") | guessed
    lines = [f"{name} = {json.dumps(h, ensure_ascii=False)}" for name, h in proposed.items()]
    if "account" in shape:
        lines += ["", "[journal]", "# one_sided = true  # if no row gives the other side"]
    return InputError(
        f"{part.label} has no column for `{absent}`. {_has(part)}\n"
        "Name them in a config, and give it with --config. Check these guesses:\n\n[columns]\n"
        + "\n".join(lines)
    )


def lacking(part: Part, table: Table, why: str = "") -> InputError:
    """The refusal of a part that should be this table."""
    if part.problem or not part.headers:
        return InputError((part.problem or f"{part.label} is empty.") + why)
    header = table.header((table.missing(part.columns) or table.required)[0])
    nearest = get_close_matches(header, part.headers, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"{part.label} has no column `{header}`.{hint} {_has(part)}{why}")


def build(source: Source) -> None:
    db, config = source.db, source.config
    # A system's own tables come first: a balances.csv beside them may be our own output.
    if db.has(NAMES.name) and not db.has("names"):
        db.view("names", sql("names"))
    if db.has("balances") and not db.has("stated_balances"):
        db.view("stated_balances", sql("stated_balances", asset=config.journal.asset))
    if not db.has(JOURNAL):
        return
    types = db.columns(JOURNAL)
    numbered = types.get("seq") == "bigint" and "seq_1" not in types
    db.view("table_rows", _rows(source, types, numbered))
    whole_rows = "from" in types or config.journal.one_sided
    rows = Raw("select *, 1 as nth_copy from table_rows")
    has_copies = False
    if copies := _copies(source, types, whole_rows):
        db.table("table_copies", copies)
        rows, has_copies = sql("with_copies"), bool(db.rows("select 1 from table_copies limit 1"))
    db.view("table_entries", sql("entries", rows=rows))
    if "entry" not in types:
        source.entry_key = "ref, instant, nth_copy" if copies else "ref, instant"
    if db.local and any(part.separator or part.document for part in source.parts):
        _look_for_slips(source, types)
    shape = "transfers" if "from" in types else "one_sided" if whole_rows else "legs"
    world = matches("account", config.accounts.world)
    legs = sql(shape, shared=_SHARED, kinded=sql("kinded"))
    db.view("table_legs", sql("with_kinds", rows=legs, world=world))
    if "related_ref" in types:
        escrow = matches("account", config.accounts.escrow)
        db.table("table_reversals", sql("reversals", world=world, escrow=escrow))
    db.view("legs", sql("with_reversals") if "related_ref" in types else "select * from table_legs")
    # Numbering that depends on other rows can change when late ones arrive.
    source.append_only = numbered and not has_copies
    if whole_rows:
        source.skipped["unbalanced"] = "each row balances by construction"


def _look_for_slips(source: Source, types: dict[str, str]) -> None:
    """What a person at a spreadsheet leaves that would read as good rows."""
    ids = Raw(", ".join(identifier(n) for n in ("account", "from", "to", "asset") if n in types))
    amount = Raw("amount" if "from" in types else "delta")
    for file, row in source.db.rows(sql("total_row", ids=ids, amount=amount)):
        raise InputError(f"{file}, row {row}: this is a total, and would count twice. Delete it.")
    for one, other in source.db.rows(sql("near_twins", ids=ids)):
        source.notes.append(f"{one!r} and {other!r} are spelt almost alike, and are kept apart.")


def _has(part: Part) -> str:
    return f"Its columns are {', '.join(filter(None, part.headers))[:600]}."


def _own_names(parts: Sequence[Part]) -> dict[str, str]:
    for shape, other in (_SHAPES, _SHAPES[::-1]):
        shaped = [part for part in parts if all(name in part.columns for name in shape)]
        if found := {name for part in shaped for name in part.columns}:
            return {name: name for name in COLUMN_NAMES if name in found and name not in other}
    return {name: name for name in _SHAPES[0]}


def _stated(config: Config, journal: Table, parts: Sequence[Part]) -> Table:
    """A table of closing balances, under our names or those that the journal uses."""
    others = [p for p in parts if "balance" in p.columns and journal.missing(p.columns)]

    def header(name: str) -> str:
        theirs = config.columns.get(name, name)
        if not isinstance(theirs, str) or any(name in part.columns for part in others):
            return name
        return theirs

    columns = {
        "account": Column(header=header("account"), trimmed=True),
        "asset": Column(required=False, blank=True, header=header("asset"), trimmed=True),
        "balance": Column("amount"),
    }
    return Table("balances", columns, "state", ("account", "asset"))


def _rows(source: Source, types: dict[str, str], numbered: bool) -> str:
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
        joined = " || '/' || ".join([*escaped, texts[-1]])
        return f"nullif({joined}, '{'/' * len(escaped)}')"

    keys = [c for c in types if c.startswith("seq")]
    rows, seq = JOURNAL, "seq"
    if not keys and (before := source.db.value(sql("rows_before"))) is not None:
        seq = f'"row" - {before}'
    elif not numbered:
        order = [key for key in keys if types[key] != "varchar"]
        # Text, such as a uuid, identifies a row but does not order it.
        order += ["time"] if "time" in types and len(order) < len(keys) else []
        rows, seq = "table_in_order", "place"
        source.db.table(rows, sql("in_order", order=Raw(", ".join([*order, "part", '"row"']))))
    names = [name for name in COLUMN_NAMES if name not in ("seq", "asset")]
    return sql(
        "rows",
        rows=Raw(rows),
        seq=Raw(seq),
        row_name=Raw(f"cast({column('seq')} as varchar)" if keys else "cast(null as varchar)"),
        asset=Raw(column("asset") if "asset" in types else literal(source.config.journal.asset)),
        columns=Raw(", ".join(f"{column(name)} as {identifier(name)}" for name in names)),
    )


def _copies(source: Source, types: dict[str, str], whole_rows: bool) -> str | None:
    """The query that tells apart a ref's applications at one time, if the table needs one."""
    if "entry" in types or "ref" not in types:
        return None
    if not whole_rows and source.db.value(sql("has_fine_times")):
        return None
    return sql("copies_of_rows" if whole_rows else "copies_of_entries", doubtful=sql("doubtful"))
