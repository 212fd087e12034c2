"""The search for a running balance: by which key and order it moves by which amount."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ledgerlib.core.arrays import Array
from ledgerlib.sources.inspect.names import rank, suggests
from ledgerlib.sources.inspect.sample import Column

PROVED = 0.98  # of rows. A ledger with a few faults is still that ledger
_LIKELY = 0.5
_MOST_COLUMNS = 12  # of each sort, since the search grows with their square
_SCREENED_ROWS = 60
_FIGURES = ("balance", "before", "delta", "amount", "charge")
_OPERATORS = {"-": np.subtract, "+": np.add, "*": np.multiply}


class Formula(NamedTuple):
    columns: tuple[Column, ...]
    operator: str
    values: Array

    @property
    def sql(self) -> str:
        terms = [f"coalesce({c.number}, 0)" if c.texts.hasnans else c.number for c in self.columns]
        return f" {self.operator} ".join(terms)

    @property
    def words(self) -> str:
        return f" {self.operator} ".join(column.name for column in self.columns)


class Chain(NamedTuple):
    balance: Column
    amount: Formula
    key: tuple[Column, ...]
    seq: Column | None
    signs: pd.Series  # a row raised its balance by the amount (1), lowered it (-1), or neither (0)
    links: int  # rows that have an amount, and a balance before them
    breaks: int

    @property
    def share(self) -> float:
        return 1 - self.breaks / self.links


def find(columns: Sequence[Column], time: Column | None) -> list[Chain]:
    """The best chain, then any of other columns by the same key, as each currency may have."""
    numeric = [c for c in columns if c.numbers is not None and len(c.values) > 1]
    numeric.sort(key=lambda c: not suggests(c.name, *_FIGURES))
    numeric = [c for c in numeric if not suggests(c.name, "seq", "account")][:_MOST_COLUMNS]
    if len(numeric) < 2:
        return []
    formulas = list(_formulas(numeric))
    amounts = np.array([formula.values for formula in formulas])
    balances = np.array([column.numbers for column in numeric])
    found = []
    for (key, codes), (seq, order) in product(_keys(columns), _orders(columns, time)):
        rows = order[np.argsort(codes[order], kind="stable")]
        follows = codes[rows[1:]] == codes[rows[:-1]]
        now, before = rows[1:][follows], rows[:-1][follows]
        # Run backwards, a balance from before each row would chain with the wrong sign.
        if len(now) < 2 or (time and _falls(np.asarray(time.times), before, now)):
            continue
        some = slice(None, None, 1 + len(now) // _SCREENED_ROWS)
        steps = np.abs(balances[:, now[some]] - balances[:, before[some]])
        steps[balances[:, before[some]] == 0] = 0  # from nothing, any sum of a row's own would fit
        fits = _close(steps[:, None], np.abs(amounts[:, now[some]])) & (steps[:, None] > 0)
        enough = np.maximum(_LIKELY * (steps > 0).sum(axis=1, keepdims=True), 2)
        for b, f in np.argwhere(fits.sum(axis=2) >= enough):
            found.append(_tested(numeric[b], formulas[f], key, seq, before, now))
    chosen: list[Chain] = []
    for chain in sorted(filter(_is_balance, found), key=_merit, reverse=True):
        taken = {column for each in chosen for column in (each.balance, *each.amount.columns)}
        is_further = chain.share >= PROVED and len(chain.amount.columns) == 1
        if not chosen or (is_further and chain.key == chosen[0].key):
            chosen += [chain] if taken.isdisjoint([chain.balance, *chain.amount.columns]) else []
    return chosen


def _formulas(numeric: Sequence[Column]) -> Iterator[Formula]:
    values = {column: np.nan_to_num(np.asarray(column.numbers)) for column in numeric}
    yield from (Formula((column,), "", values[column]) for column in numeric)
    for (operator, apply), (a, b) in product(_OPERATORS.items(), combinations(numeric, 2)):
        yield Formula((a, b), operator, apply(values[a], values[b]))


def _keys(columns: Sequence[Column]) -> Iterator[tuple[tuple[Column, ...], Array]]:
    """No column, one or two, each with a number for every row that says which chain it is in."""
    repeating = [
        c for c in columns if c.times is None and c.texts.nunique() > 1 and not c.is_unique
    ]
    repeating = [c for c in repeating if not (c.has_fractions or suggests(c.name, *_FIGURES))]
    repeating.sort(key=lambda c: (not suggests(c.name, "account", "asset"), c.numbers is not None))
    codes = {column: column.texts.factorize()[0] for column in repeating[:_MOST_COLUMNS]}
    yield (), np.zeros(len(columns[0].texts), int)
    yield from (((column,), own) for column, own in codes.items())
    yield from (((a, b), (codes[a] << 32) + codes[b]) for a, b in combinations(codes, 2))


def _orders(columns: Sequence[Column], time: Column | None) -> list[tuple[Column | None, Array]]:
    counters = [c for c in columns if c.numbers is not None and c.is_unique]
    counters = [c for c in counters if suggests(c.name, "seq") or _is_dense(c)]
    orders: list[tuple[Column | None, Array]] = [
        (c, np.argsort(np.asarray(c.numbers))) for c in counters[:2]
    ]
    for rows in (as_sent := np.arange(len(columns[0].texts)), as_sent[::-1]):
        orders.append((None, rows))
        if time:
            orders.append((None, rows[np.argsort(np.asarray(time.times)[rows], kind="stable")]))
    return list({rows.tobytes(): (seq, rows) for seq, rows in orders[::-1]}.values())[::-1]


def _is_dense(column: Column) -> bool:
    return bool(np.ptp(np.asarray(column.numbers)) == len(column.texts) - 1)


def _falls(times: Array, before: Array, now: Array) -> bool:
    return bool((times[now] < times[before]).sum() > (times[now] > times[before]).sum())


def _close(one: Array, other: Array) -> Array:
    return np.asarray(np.abs(one - other) <= 1e-6 + 1e-9 * np.abs(other))


def _tested(
    balance: Column, amount: Formula, key: Any, seq: Column | None, before: Array, now: Array
) -> Chain:
    stated, values = np.asarray(balance.numbers), amount.values
    steps = stated.copy()  # a chain's first row fits too, if it starts from nothing
    steps[now] -= stated[before]
    is_link = np.zeros(len(steps), bool)
    is_link[now] = ~np.isnan(steps[now]) & ((values[now] != 0) | (steps[now] != 0))
    cases = [values == 0, _close(steps, values), is_link & _close(steps, -values)]
    signs = np.select([*cases, is_link & (steps == 0)], [np.nan, 1, -1, 0], np.nan)
    links, breaks = int(is_link.sum()), int((is_link & np.isnan(signs)).sum())
    return Chain(balance, amount, key, seq, pd.Series(signs, balance.texts.index), links, breaks)


def _is_balance(chain: Chain) -> bool:
    """A counter moves by one amount, and a total of spending or experience only ever rises."""
    moves = (chain.signs * chain.amount.values)[chain.signs.abs() == 1]
    is_total = moves.min() > 0 and not suggests(chain.balance.name, "balance")
    stated = chain.balance.texts.notna() & (chain.amount.values != 0)
    # Among thousands of rows, some key will make a few fit by chance.
    is_chance = len(moves) < _LIKELY**2 * stated.sum() or chain.amount.columns == (chain.balance,)
    least = _LIKELY if suggests(chain.balance.name, "balance") else PROVED
    return moves.nunique() > 1 and not is_total and not is_chance and chain.share >= least


def _merit(chain: Chain) -> tuple[float, ...]:
    """The most rows explained. Then names, simplicity, and the fewest rows left broken."""
    names = [max(rank(c.name, role) for role in ("account", "asset", "item")) for c in chain.key]
    return (
        chain.balance not in chain.amount.columns,  # after less before would hide a wrong amount
        chain.signs.abs().sum(),
        rank(chain.balance.name, "balance"),
        -len(chain.amount.columns),
        -max(names.count(0) + any(names) - 1, 0),  # a second column that nothing speaks for
        -chain.breaks,
        sum(names),
        -len(chain.key),
    )
