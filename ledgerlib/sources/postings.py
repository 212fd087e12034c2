"""From a system's `legs` to the relations that everything else reads."""

from dataclasses import replace
from typing import Any

from ledgerlib.core.config import AccountSettings, Config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import TOO_MANY_DIGITS, InputError
from ledgerlib.core.exact import decimal_places, rounded_down
from ledgerlib.core.model import (
    LEG_DEFAULTS,
    OPENING,
    POSTING_COLUMNS,
    PURGE,
    SIDE_RELATIONS,
    UNSEEN,
)
from ledgerlib.core.sql import Queries, Raw, identifier, matches, selected
from ledgerlib.reading.typed import common_type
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
    amounts = [("legs", c, given[c]) for c in ("delta", "held", "balance") if c in given]
    amounts += [("stated_balances", c, stated[c]) for c in ("balance", "held")]
    amount = Raw(common_type(db, amounts))
    defaults = [f"{value} as {c}" for c, value in LEG_DEFAULTS.items() if c not in given]
    renamed = {name.lower(): kept for name, kept in built.kept_as.items()}
    own = [f"{identifier(c)} as {identifier(renamed.get(c.lower(), c))}" for c in given]
    exported = sql(
        "exported",
        defaults=Raw(", ".join([*own, *defaults])),
        amount=amount,
        account_class=_class(config, built, "implied" if "implied" in given else "false"),
    )
    # On a small journal most of a query's time goes on planning the views under it.
    if db.local and size <= _FEW_ROWS:
        db.use_one_thread()
        db.table("exported", exported)
    else:
        db.view("exported", exported)
    written = Raw("time" if "time" in stated else "cast(null as timestamp)")
    values = {"amount": amount, "account_class": _class(config, built), "written": written}
    db.view("statements", sql("statements", **values))
    if amount.startswith("decimal(38"):
        _refuse_long_sums(db, amount)

    tolerance = rounded_down(config.checks.tolerance, amount)
    opening, notes = openings.decide(db, config, built, "balance" in given, from_zero, tolerance)
    db.view("extent", sql("extent", from_zero=opening == "zero"))
    notes = [*reading.notes, *built.notes, *notes]
    if reducer is not None and "states" not in built.extras:
        notes.append("The reducer was not used: the sources hold no records for it to fold.")
    reading = replace(reading, order=built.order, opening=opening, notes=tuple(notes))
    facts: dict[str, Any] = {
        "given": frozenset(given),
        "amount_type": amount,
        "size": size,
        "tolerance": tolerance,
    }
    facts |= {"db": db, "config": config, "reducer": reducer, "purged_legs": sql("none_purged")}
    return relate(Source(**vars(built), reading=reading, **facts))


def relate(source: Source) -> Source:
    """Add the legs that no export has to those `exported`, and make the relations over them.

    An archive calls it again, once the legs have shown it purges or openings.
    """
    db, given, skipped = source.db, set(source.given), dict(source.skipped)
    movements, purged = "select * from exported", sql("none_purged")
    confirmed = Raw(source.confirmed or sql("none_confirmed"))
    if source.purges and db.rows(f"{source.purges} limit 1"):
        purged = db.table("purged_legs", sql("purged_legs", purges=Raw(source.purges)))
        query = sql("closed", purges=Raw(source.purges), legs=purged, confirmed=confirmed)
        closed = db.table("closed_holdings", query)
        movements += _and_legs(db, sql("closing_legs", closed=closed, unseen=UNSEEN, kind=PURGE))
        given.add("leg")
    db.view("movements", movements)
    recorded = "select * from movements where paired or not implied"
    if source.confirmed:
        first = db.value("select min(seq) from exported")
        recorded += _and_legs(db, sql("stating_legs", confirmed=confirmed, first=first))
        if "balance" not in given:
            skipped["broken-chain"] = "the rows state no running balance"
        given.add("balance")
    db.view("recorded_legs", recorded)

    listed = selected({name: identifier(name) for name in POSTING_COLUMNS} | source.kept_as)
    postings = f"select {listed} from movements"
    if source.opening == "stated":
        amounts = Raw(source.openings or opened(confirmed))
        legs = sql("opening_legs", opened=amounts, kind=OPENING, unseen=UNSEEN)
        db.view("openings", _as_legs(db, legs))
        postings += f" union all select {listed} from openings"
    db.view("postings", postings)
    return replace(source, given=frozenset(given), skipped=skipped, purged_legs=purged)


def opened(confirmed: Raw | None = None) -> Raw:
    """A query for each holding's opening, where the journal starts mid-history."""
    return sql("opened", confirmed=confirmed or sql("none_confirmed"))


def _as_legs(db: Database, query: Raw) -> str:
    """The query with every column of `exported`. Those that it lacks are null."""
    own = db.columns(f"({query})")
    values = {"paired": "false", "reversal": "false"} | {name: identifier(name) for name in own}
    columns = {
        name: f"cast({values.get(name, 'null')} as {type_})"
        for name, type_ in db.columns("exported").items()
    }
    return f"select {selected(columns)} from ({query}) as made"


def _and_legs(db: Database, query: Raw) -> str:
    return f" union all {_as_legs(db, query)}"


def keep_openings(source: Source) -> None:
    """Store the view `openings`. Most checks need none, so this waits for a question."""
    if source.opening == "stated":
        kept = source.db.table("kept_openings", "select * from openings")
        source.db.view("openings", f"select * from {kept}")


def named_as_world(config: Config, built: Built) -> Raw:
    """A condition that every world account meets. Unlike `class`, a file's index can answer it."""
    return Raw(f"({matches('account', config.accounts.world)} or {built.also_world})")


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
        world=named_as_world(config, built),
    )


def _refuse_long_sums(db: Database, amount: str) -> None:
    """DuckDB lets a sum run a little past its type before it objects."""
    largest = db.value(sql("largest_total"))
    if largest is not None and int(largest) >= 10 ** (38 - decimal_places(amount)):
        raise InputError(TOO_MANY_DIGITS)
