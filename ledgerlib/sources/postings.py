"""From a source's `legs` to the `postings` that everything else reads."""

from functools import partial
from typing import Literal

from ledgerlib.config import AccountSettings
from ledgerlib.database import TOO_MANY_DIGITS
from ledgerlib.errors import InputError
from ledgerlib.exact import decimal_places
from ledgerlib.model import LEG_DEFAULTS, OPENING, POSTING_COLUMNS, SIDE_RELATIONS, UNSEEN
from ledgerlib.sources.reading.typed import widest
from ledgerlib.sources.system import Source
from ledgerlib.sql import Queries, Raw, identifier, matches

sql = Queries(__file__)

_FEW_ROWS = 20_000
_FIRST_ROWS = 2000
_FEWEST_OPEN_HOLDINGS = 4
_NOTES = {
    "stated": "Opening balances are taken from the first stated ones, and cannot be checked.",
    "unknown": "Opening balances are unknown, so each balance is a net change.",
}


def complete(source: Source) -> None:
    """Make `movements` (the legs, with their class), `postings` (with openings) and `extent`."""
    db, accounts = source.db, source.config.accounts
    source.has_statements = db.has("stated_balances")
    for name, columns in (SIDE_RELATIONS | {"purged": {"account": "varchar"}}).items():
        if not db.has(name):
            nulls = ", ".join(f"cast(null as {type_}) as {c}" for c, type_ in columns.items())
            db.view(name, f"select {nulls} where false")
    given, stated = db.columns("legs"), db.columns("stated_balances")
    amounts = [c for c in ("delta", "held", "balance") if c in given]
    amount = Raw(widest([*(given[c] for c in amounts), stated["balance"], stated["held"]]))
    defaults = [f"{value} as {c}" for c, value in LEG_DEFAULTS.items() if c not in given]
    escrow = matches("account", accounts.escrow)
    # A one-sided `mail:7` is a faucet or a sink, whose account only happens to be `world/mail`.
    chosen = matches("account", sorted(set(accounts.escrow) - set(AccountSettings().escrow)))
    leg_escrow = (
        f"case when implied then {chosen} else {escrow} end" if "implied" in given else escrow
    )
    class_of = partial(
        sql,
        "class",
        unseen=UNSEEN,
        holder=matches("account", accounts.holders),
        world=Raw(f"{matches('account', accounts.world)} or {source.also_world}"),
    )
    filled = Raw(", ".join(["*", *defaults]))
    movements = sql(
        "movements", defaults=filled, amount=amount, account_class=class_of(escrow=Raw(leg_escrow))
    )
    # On a small journal most of a query's time goes on planning the views under it.
    small = db.local and source.first_legs <= _FEW_ROWS
    if small:
        db.run("set threads = 1")  # handing such small tasks out takes longer than doing them
    (db.table if small else db.view)("movements", movements)
    db.view("recorded_legs", "select * from movements where paired or not implied")
    db.view("statements", sql("statements", amount=amount, account_class=class_of(escrow=escrow)))
    if amount.startswith("decimal(38"):
        _refuse_long_sums(source, amount)

    source.opening = source.config.journal.opening or source.opening or _opening(source, given)
    if source.opening != "zero" and not source.config.journal.opening:
        source.notes.append(
            "The journal starts mid-history. If it should start from nothing, "
            'set [journal] opening = "zero".'
        )
    if source.opening in _NOTES:
        source.notes.append(_NOTES[source.opening])
    db.view("extent", sql("extent", from_zero=source.opening == "zero"))
    columns_ = Raw(", ".join(map(identifier, POSTING_COLUMNS)))
    postings = f"select {columns_} from movements"
    if source.opening == "stated":
        names = {"kind": OPENING, "unseen": UNSEEN, "amount": amount}
        db.view("openings", sql("opening_legs", opened=sql("opened"), **names))
        postings += f" union all select {columns_} from openings"
    db.view("postings", postings)


def keep_openings(source: Source) -> None:
    """Work the openings out once. Most checks need none, so this waits for a question."""
    if source.opening == "stated":
        source.db.table("kept_openings", "select * from openings")
        source.db.view("openings", "select * from kept_openings")


def _opening(source: Source, columns: dict[str, str]) -> Literal["zero", "stated"]:
    """Openings are stated ones if the first rows show that the journal starts mid-history."""
    if "balance" not in columns:
        return "zero"
    first = source.db.value("select seq from legs order by seq limit 1") or 0
    query = sql("open_at_start", before=first + _FIRST_ROWS)
    was_open = [flag for (flag,) in source.db.rows(query)]
    # A few lost or edited rows look the same, but they are not found at the very start of a
    # numbering that begins late, and they are never most rows.
    starts_late = first > 1 and any(was_open[:10]) and sum(was_open) >= _FEWEST_OPEN_HOLDINGS
    mostly_open = sum(was_open) > max(len(was_open) // 2, _FEWEST_OPEN_HOLDINGS)
    return "stated" if starts_late or mostly_open else "zero"


def _refuse_long_sums(source: Source, amount: str) -> None:
    """DuckDB lets a sum run a little past its type before it objects."""
    largest = source.db.value(sql("largest_total"))
    if largest is not None and int(largest) >= 10 ** (38 - decimal_places(amount)):
        raise InputError(TOO_MANY_DIGITS)
