"""From a system's `legs` to the relations that everything else reads."""

from dataclasses import replace
from typing import Any

from ledgerlib.core.config import AccountSettings, Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError
from ledgerlib.core.exact import decimal_places
from ledgerlib.core.model import LEG_DEFAULTS, OPENING, POSTING_COLUMNS, SIDE_RELATIONS, UNSEEN
from ledgerlib.core.sql import Queries, Raw, identifier, matches
from ledgerlib.reading.typed import widest
from ledgerlib.sources import openings
from ledgerlib.sources.source import Reading, Source
from ledgerlib.sources.system import Built

sql = Queries(__file__)

_FEW_ROWS = 20_000


def complete(
    db: Database,
    config: Config,
    built: Built,
    reading: Reading,
    reducer: Any = None,
    from_zero: bool | None = None,
) -> Source:
    """Make `legs`, `movements` (the legs, with their class) and `postings` (with the openings)."""
    db.view("legs", built.legs)
    size = int(db.value("select count(*) from (select 1 from legs limit 100000) as few"))
    if not size and not built.skipped:
        raise InputError("The journal is empty: it has no rows.")
    for name, columns in SIDE_RELATIONS.items():
        nulls = ", ".join(f"cast(null as {type_}) as {c}" for c, type_ in columns.items())
        db.view(name, getattr(built, name) or f"select {nulls} where false")
    given, stated = db.columns("legs"), db.columns("stated_balances")
    amounts = [given[c] for c in ("delta", "held", "balance") if c in given]
    amount = Raw(widest([*amounts, stated["balance"], stated["held"]]))
    defaults = [f"{value} as {c}" for c, value in LEG_DEFAULTS.items() if c not in given]
    movements = sql(
        "movements",
        defaults=Raw(", ".join(["*", *defaults])),
        amount=amount,
        account_class=_class(config, built, "implied" if "implied" in given else "false"),
    )
    # On a small journal most of a query's time goes on planning the views under it.
    if db.local and size <= _FEW_ROWS:
        db.use_one_thread()
        db.table("movements", movements)
    else:
        db.view("movements", movements)
    db.view("recorded_legs", "select * from movements where paired or not implied")
    db.view("statements", sql("statements", amount=amount, account_class=_class(config, built)))
    if amount.startswith("decimal(38"):
        _refuse_long_sums(db, amount)

    opening, notes = openings.decide(db, config, built, "balance" in given, from_zero)
    db.view("extent", sql("extent", from_zero=opening == "zero"))
    listed = ", ".join(map(identifier, POSTING_COLUMNS))
    kept = "".join(f", {identifier(name)}" for name in built.kept)
    postings = f"select {listed}{kept} from movements"
    if opening == "stated":
        opened = Raw(built.openings or sql("opened"))
        values = {"kind": OPENING, "unseen": UNSEEN, "amount": amount}
        db.view("openings", sql("opening_legs", opened=opened, **values))
        postings += f" union all select {listed}{', null' * len(built.kept)} from openings"
    db.view("postings", postings)
    notes = [*reading.notes, *built.notes, *notes]
    if reducer is not None and "states" not in built.extras:
        notes.append("The reducer was not used: the sources hold no records for it to fold.")
    reading = replace(reading, order=built.order, opening=opening, notes=tuple(notes))
    facts: dict[str, Any] = {"given": frozenset(given), "amount_type": amount, "size": size}
    return Source(**vars(built), db=db, config=config, reducer=reducer, reading=reading, **facts)


def keep_openings(source: Source) -> None:
    """Store the view `openings`. Most checks need none, so this waits for a question."""
    if source.opening == "stated":
        kept = source.db.table("kept_openings", "select * from openings")
        source.db.view("openings", f"select * from {kept}")


def _class(config: Config, built: Built, implied: str = "false") -> Raw:
    """SQL for the class of `account`."""
    accounts = config.accounts
    # A one-sided `mail:7` is a faucet or a sink, whose account only happens to be `world/mail`.
    chosen = matches("account", sorted(set(accounts.escrow) - set(AccountSettings().escrow)))
    escrow = f"case when {implied} then {chosen} else {matches('account', accounts.escrow)} end"
    return sql(
        "class",
        unseen=UNSEEN,
        escrow=Raw(escrow),
        holder=matches("account", accounts.holders),
        world=Raw(f"{matches('account', accounts.world)} or {built.also_world}"),
    )


def _refuse_long_sums(db: Database, amount: str) -> None:
    """DuckDB lets a sum run a little past its type before it objects."""
    largest = db.value(sql("largest_total"))
    if largest is not None and int(largest) >= 10 ** (38 - decimal_places(amount)):
        raise InputError(TOO_MANY_DIGITS)
