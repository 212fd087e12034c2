"""Which column is the account, the asset, the time and so on, and which are safe to keep."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ledgerlib.reading.expressions import FILENAME
from ledgerlib.reading.parts import column_key
from ledgerlib.sources.inspect.amounts import listed, plain
from ledgerlib.sources.inspect.chains import PROVED, Chain
from ledgerlib.sources.inspect.draft import ask
from ledgerlib.sources.inspect.names import rank, series, suggests
from ledgerlib.sources.inspect.sample import FEW, Column, named
from ledgerlib.sources.table.mapping import TAKEN

_ONE_WALLET = {"sql": "'wallet'"}
_LONGEST_KEPT = 24
_NEVER_KEPT = ("personal", "account", "from", "to", "memo", "ref")
_ADDRESS = re.compile(r"@|\d+\.\d+\.\d+\.\d+|:\w*:|\d[\d ()-]{8,}")  # mail, network or phone


def assigned(head: Sequence[Column], chain: Chain | None) -> dict[str, Column]:
    """First what the chain proves, and then what the names of the other columns say."""
    roles: dict[str, Column] = {}
    figures = [chain.balance, *chain.amount.columns] if chain else []

    def take(role: str, columns: Iterable[Column | None]) -> None:
        free = {c.name: c for c in others(head, [*roles.values(), *figures])}
        if role not in roles and (fit := [free[c.name] for c in columns if c and c.name in free]):
            roles[role] = fit[0]

    take("time", [time := time_of(head)])
    labels = sorted((c for c in head if not c.has_fractions), key=lambda c: -len(c.values))
    if chain and chain.share >= PROVED:
        key = sorted(chain.key, key=lambda c: (-rank(c.name, "account"), -len(c.values)))
        take("asset", named(key, "asset") + named(key, "item"))
        take("account", key)
        take("asset", key)
        # A column that varied within a chain is not whose balance it is, or of what.
        labels = [column for column in labels if len(column.values) == 1]
    counters = (c for c in named(head, "seq") if c.is_unique and _runs_with(c, time))
    take("seq", [chain.seq] if chain else counters)
    take("account", named(labels, "account"))
    if not chain and has_two_sides(head):
        take("from", named(labels, "from"))
        take("to", named(labels, "to"))
    take("asset", (c for c in named(labels, "asset") if not _is_figure(c)))
    kinds = [c for c in named(head, "kind") if chain or not _has_currencies(c)]
    take("kind", (c for c in kinds if c.is_class or c.name == "kind"))
    take("kind", (c for c in kinds if not _is_figure(c) and len(c.values) <= FEW))
    for role in ("entry", "related_ref", "label"):
        take(role, (c for c in head if column_key(c.name) == role))
    take("memo", named(head, "memo"))
    take("actor", named(head, "actor"))
    return roles


def doubts(
    spare: Sequence[Column], roles: Mapping[str, Column], chain: Chain | None, is_asset_known: bool
) -> dict[str, Any]:
    """The account, the asset and the balance, where neither a chain nor a name gave them."""
    columns: dict[str, Any] = {}
    is_proved = chain is not None and chain.share >= PROVED
    if "account" not in roles and "from" not in roles:
        answers = [*(column.setting for column in holders(spare)), _ONE_WALLET]
        text = (
            "Which column says whose balance a row changes? The last answer is for one wallet. "
            "If rows are transfers, write from, to and amount in place of account and delta."
        )
        columns["account"] = _ONE_WALLET if is_proved else ask(text, answers)
    varied = [column for column in spare if len(column.values) > 1]
    likely = [c for c in varied if _has_currencies(c) or suggests(c.name, "item", "asset")]
    rivals = likely if is_proved else [*likely, *filter(_is_unexplained, others(varied, likely))]
    if rivals and not is_asset_known and (not chain or chain.breaks):
        text = " ".join(f"{c.name} has {listed(c.values)}." for c in rivals[:3])
        text += " Is one of these the currency or item? If none is, all amounts are of one asset."
        answers = [column.setting for column in rivals]
        columns["asset"] = ask(text, [*answers, None] if likely else [None, *answers])
    if not chain and (stated := [*filter(_is_figure, named(spare, "balance"))]):
        text = f"{stated[0].name} does not chain. Is it the account's balance after each row?"
        columns["balance"] = ask(text, [plain(stated[0]), None])
    return columns


def keepable(columns: Sequence[Column]) -> list[Column]:
    """Those with a few short values, which cannot single a person out."""

    def is_keepable(column: Column) -> bool:
        is_number = column.numbers is not None and not suggests(column.name, "attribute")
        if is_number or column.times is not None or suggests(column.name, *_NEVER_KEPT):
            return False
        odd = (len(value) > _LONGEST_KEPT or _ADDRESS.search(value) for value in column.values)
        return 1 < len(column.values) <= min(FEW, column.texts.count() / 3) and not any(odd)

    return [c for c in columns if c.is_header and c.name.lower() not in TAKEN and is_keepable(c)]


def time_of(columns: Sequence[Column]) -> Column | None:
    """The likeliest by name, and then the finest: a day of joining is no row's own time."""
    times = [column for column in columns if column.times is not None]
    times.sort(key=lambda c: (-rank(c.name, "time"), c.texts.hasnans, -len(c.values)))
    return next(iter(times), None)


def holders(columns: Sequence[Column]) -> list[Column]:
    """What an account's column might be, by its values."""
    ids = [c for c in columns if c.times is None and not _is_figure(c) and c.name != FILENAME]
    ids = [c for c in ids if not suggests(c.name, "kind", "status", "ref", "seq", "attribute")]
    return sorted(ids, key=lambda column: (column.is_unique, -len(column.values)))


def kind_by_sign(columns: Sequence[Column], deltas: pd.Series) -> dict[str, Column]:
    """Failing a name, the kind is the column that best tells gains from losses."""
    gains = deltas > 0
    for column in sorted(keepable(columns), key=lambda column: -len(column.values)):
        usual = gains.groupby(column.texts).transform("mean") > 0.5
        if usual.nunique() > 1 and (usual == gains).mean() > 0.95:
            return {"kind": column}
    return {}


def has_two_sides(columns: Sequence[Column]) -> bool:
    return bool(named(columns, "from") and named(columns, "to") and not named(columns, "account"))


def others(columns: Sequence[Column], taken: Iterable[Column]) -> list[Column]:
    names = {column.name for column in taken}
    return [column for column in columns if column.name not in names]


def _is_figure(column: Column) -> bool:
    return column.numbers is not None and not suggests(column.name, "id", "attribute")


def _runs_with(counter: Column, time: Column | None) -> bool:
    if counter.numbers is None or time is None:
        return True
    steps = pd.Series(time.times)[counter.numbers.sort_values().index].diff()
    return bool((steps < 0).mean() <= 1 - PROVED)


def _has_currencies(column: Column) -> bool:
    return column.is_class and any(suggests(value, "currency") for value in column.values)


def _is_unexplained(column: Column) -> bool:
    if column.name == FILENAME:  # as gold.csv and gems.csv are, but not the days of a series
        return len(set(map(series, column.values))) > 1
    known = ("status", "attribute", "kind", "name", "account", "to", "ref", "personal")
    is_word = column.numbers is None and column.times is None and not column.texts.hasnans
    repeats = column.is_class or 4 * len(column.values) < len(column.texts)
    return is_word and repeats and not suggests(column.name, *known)
