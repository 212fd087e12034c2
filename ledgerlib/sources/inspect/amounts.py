"""What each row of a log adds to its account, and which rows count."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from ledgerlib.sources.inspect.chains import PROVED, Chain
from ledgerlib.sources.inspect.draft import ask
from ledgerlib.sources.inspect.names import rank, subject, suggests
from ledgerlib.sources.inspect.sample import FEW, Column, named

_HABIT = 10  # rows
_FEW_NEGATIVE = 0.05  # as corrections are, among amounts that have no sign


class Change(NamedTuple):
    """A row has several where there is a column for each currency."""

    delta: Any  # a setting, or a question
    columns: Sequence[Column] = ()  # those that it is worked out from
    balance: Column | None = None
    condition: str | None = None  # for the rows that have one


def by_chain(chain: Chain, rows: Sequence[Column], head: Sequence[Column]) -> Change:
    """The amount that moves the balance, with the sign that it moves it by."""
    amount, signs = chain.amount, chain.signs[chain.signs.abs() == 1]
    term = f"({amount.sql})" if amount.operator in ("+", "-") else amount.sql
    first, delta = amount.columns[0], None
    if signs.mean() >= 2 * PROVED - 1:
        delta = plain(first) if not amount.operator else {"sql": amount.sql}
    elif -signs.mean() >= 2 * PROVED - 1:
        delta = {"sql": f"-{term}"}
    elif found := _explaining(signs, rows, head):
        # A value that comes later gets no sign, so its row is refused and not guessed at.
        column, ways = found
        cases = [f"when {column.is_in(ways[ways == s].index)} then {s}" for s in (1, -1)]
        sign = f"case {' '.join(cases)} end"
        delta = {"sql": f"{sign} * {term}"}
        if chain.share < PROVED and amount.operator in ("+", "-"):  # a fee comes off either way
            delta = {"sql": f"{sign} * {first.number} - coalesce({amount.columns[1].number}, 0)"}
    charges = [c for c in _amounts(head) if suggests(c.name, "charge") and c not in amount.columns]
    # With no time or number, this may be the balance before each row, read from the wrong end.
    has_direction = chain.seq or signs.mean() > 0.9 or any(c.times is not None for c in head)
    if not delta or not has_direction or chain.share < PROVED or (chain.breaks and charges):
        text = f"{chain.balance.name} moves by {amount.words} in {percent(chain.share)} of rows"
        text += "" if delta and has_direction else ", but nothing proves the sign of them all"
        answers = [*([delta] if delta else []), *_likely(head, amount.columns)]
        delta = ask(f"{text}. What does a row add to its account?", answers)
    blank = _unless_blank(first) if not amount.operator else None
    return Change(delta, amount.columns, chain.balance, blank)


def by_names(columns: Sequence[Column], is_transfer: bool) -> list[Change]:
    """With no balance to test them on, amounts are taken only where they leave no doubt."""
    amounts = _amounts(columns)
    pair = [*named(amounts, "gain")[:1], *named(amounts, "loss")[:1]]
    if len(set(pair)) == 2 and not named(amounts, "delta") and _least(pair[0]) >= 0:
        return _two_columns(*pair)
    chosen = named(amounts, "delta") or named(amounts, "amount")
    others = [column for column in amounts if column not in chosen]
    rivals = [c for c in others if suggests(c.name, "charge", "quantity") or _least(c) < 0]
    are_currencies = not is_transfer and all(suggests(subject(c.name), "money") for c in chosen)
    if not chosen or (len(chosen) > 1 and not are_currencies):
        doubt = "No one column is plainly the amount."
    elif rivals and rank(chosen[0].name, "delta") < 2:
        doubt = f"{chosen[0].name} may or may not allow for {rivals[0].name}."
    elif is_transfer:
        doubt = f"{chosen[0].name} is sometimes negative." if _least(chosen[0]) < 0 else ""
    else:
        doubt = " ".join(_doubt_of_sign(column, columns) for column in chosen).strip()
    if not doubt:
        return [Change(plain(c), [c], None, _unless_blank(c)) for c in chosen]
    asked = "What does a row move?" if is_transfer else "What does a row add to its account?"
    question = ask(f"{doubt} {asked}", _likely(columns, chosen, is_transfer))
    return [Change(question, chosen[:1])] if amounts else []


def counted(chain: Chain | None, rows: Sequence[Column], head: Sequence[Column]) -> Any:
    """The condition on rows that count, a question, or None for them all."""
    moved = chain.signs.dropna().abs() if chain else pd.Series(dtype=float)
    statuses = [c for c in head if c.is_class and _is_status(c)]
    if not moved.all() and (found := _explaining(moved, rows, head)):
        column, ways = found
        # A row or two that changed nothing may be faults, which a filter would hide.
        if _is_status(column) or (moved == 0).sum() >= _HABIT:
            return f"not coalesce({column.is_in(ways[ways == 0].index)}, false)"
    # A status is no matter if the balance moves under each.
    doubts = [c for c in statuses if moved.mean() < PROVED or not _explaining(moved, rows, [c])]
    if not doubts and not moved.mean() < PROVED:
        return None
    text = "Some rows leave the balance as it was."
    if doubts:
        text = " ".join(f"{c.name} has {listed(c.values)}." for c in doubts)
    answers = [condition for column in doubts for condition in _likely_conditions(column)]
    return ask(f"{text} Which rows took effect?", [*answers, None])


def percent(share: float) -> str:
    return f"{int(share * 1000) / 10:g}%"  # never rounded up to 100


def listed(values: Sequence[str]) -> str:
    return ", ".join(value[:44] for value in values[:6]) + (" and more" if values[6:] else "")


def _amounts(columns: Sequence[Column]) -> list[Column]:
    """The numbers that are not all zero, and not named as something else."""
    numeric = [c for c in columns if c.numbers is not None and (c.numbers.any() or c.later)]
    roles = ("id", "seq", "account", "from", "to", "time", "balance", "attribute", "status")
    return [c for c in numeric if not suggests(c.name, *roles) or rank(c.name, "delta")]


def _least(column: Column) -> float:
    return float(pd.Series(column.numbers).min())


def plain(column: Column) -> Any:
    return {"sql": column.number} if column.has_symbols or not column.is_header else column.setting


def _unless_blank(column: Column) -> str | None:
    return f"{column.number} is not null" if column.texts.hasnans else None


def _two_columns(gain: Column, loss: Column) -> list[Change]:
    gains, losses = (pd.Series(column.numbers).fillna(0) for column in (gain, loss))
    sign = "+" if losses.sum() < 0 else "-"
    if (gains * losses).any():  # one amount for the row would net a faucet against a sink
        return [
            Change({"sql": f"{prefix}{c.number}"}, [c], condition=f"{c.number} <> 0")
            for c, prefix in ((gain, ""), (loss, sign.strip("+")))
        ]
    delta = {"sql": f"coalesce({gain.number}, 0) {sign} coalesce({loss.number}, 0)"}
    return [Change(delta, [gain, loss])]


def _doubt_of_sign(amount: Column, columns: Sequence[Column]) -> str:
    numbers = pd.Series(amount.numbers).dropna()
    for sign, word in ((-1, "negative"), (1, "positive")):
        if (share := (sign * numbers > 0).mean()) < _FEW_NEGATIVE:
            return f"{amount.name} is {'seldom' if share else 'never'} {word}."
    for column in (column for column in columns if column.is_class):
        for value, middle in numbers.groupby(column.texts).median().items():
            if middle > 0 and suggests(str(value), "outgoing"):
                return f"{amount.name} is positive where {column.name} is {value}."
    return ""


def _explaining(
    outcomes: pd.Series, rows: Sequence[Column], head: Sequence[Column]
) -> tuple[Column, pd.Series] | None:
    """The column with the fewest values that tells each row's outcome, and each value's."""
    known = {column.name: column for column in head if len(column.values) <= FEW}
    for column in sorted((c for c in rows if c.name in known), key=lambda c: len(c.values)):
        texts = column.texts[outcomes.index]
        ways = outcomes.groupby(texts).median()
        is_whole = set(known[column.name].values) <= set(ways.index) and not column.texts.hasnans
        # With a value to each row, any column would do.
        if is_whole and len(ways) < len(texts) and (texts.map(ways) == outcomes).mean() >= PROVED:
            rare = outcomes == outcomes.value_counts().idxmin()
            if (texts.map(ways) == outcomes)[rare].mean() >= PROVED:
                return column, ways
    return None


def _is_status(column: Column) -> bool:
    return suggests(column.name, "status") or any(suggests(v, "undone") for v in column.values)


def _likely_conditions(status: Column) -> list[str]:
    done = [value for value in status.values if not suggests(value, "undone")]
    choices = [done] if 0 < len(done) < len(status.values) else []
    blank = [f"coalesce({status.sql}, '') = ''"] if status.texts.hasnans else []
    return blank + [status.is_in(some) for some in choices + [[v] for v in status.values[:2]]]


def _likely(columns: Sequence[Column], first: Sequence[Column], whole: bool = False) -> list[Any]:
    """Amounts to choose from. A `whole` one needs no sign."""
    amounts = _amounts(columns)
    amounts = [*first, *named(amounts, "amount"), *amounts]
    if not amounts:
        return []
    main, answers = amounts[0], []
    classes = [] if whole or _least(main) < 0 else [c for c in columns if c.is_class]
    classes = [column for column in classes if not suggests(column.name, "account")]
    for role, column in product(("outgoing", "spending"), classes):
        if spent := [v for v in column.values if suggests(v, "outgoing", role)]:
            answers.append(f"if({column.is_in(spent)}, -1, 1) * {main.number}")
    # With no word for spending among the kinds, this shows how to list them.
    kinds = [] if answers else named(classes, "kind")[:1]
    last = [f"if({kind.is_in(kind.values[:1])}, -1, 1) * {main.number}" for kind in kinds]
    for after, before in zip(named(columns, "balance"), named(columns, "before")[:1], strict=False):
        answers.append(f"{after.number} - {before.number}")
    for other in (c for c in amounts if c.name != main.name):
        if suggests(other.name, "price", "quantity"):
            answers.append(f"{main.number} * {other.number}")
        elif suggests(other.name, "charge"):
            answers.append(f"{main.number} - coalesce({other.number}, 0)")
    last += [] if whole else [f"-{main.number}"]
    plainly = [*map(plain, dict.fromkeys(amounts))][:3]
    return [*({"sql": each} for each in answers[:3]), *plainly, *({"sql": each} for each in last)]
