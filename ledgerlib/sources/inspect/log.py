"""One table as a log: a setting for each of our columns, the evidence, or a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ledgerlib.sources.inspect import amounts, chains, entries
from ledgerlib.sources.inspect.amounts import Change, percent
from ledgerlib.sources.inspect.chains import PROVED, Chain
from ledgerlib.sources.inspect.draft import Question, ask
from ledgerlib.sources.inspect.names import subject, suggests
from ledgerlib.sources.inspect.roles import (
    assigned,
    doubts,
    has_two_sides,
    holders,
    keepable,
    kind_by_sign,
    others,
    time_of,
)
from ledgerlib.sources.inspect.sample import Column, Sample, named


@dataclass(frozen=True, eq=False)
class Log:
    sample: Sample
    roles: Mapping[str, Column]  # those of our columns that are simply one of the table's
    blocks: Sequence[tuple[dict[str, Any], dict[str, Any]]]  # settings and columns, for each change
    evidence: Sequence[str]
    is_proved: bool
    world: Sequence[str]
    is_world_sure: bool
    opening: Question | None
    used: Sequence[Column]


def draft(sample: Sample) -> Log | None:
    """None for a table with no amounts."""
    head = [column for column in sample.head if column.values]
    rows, found = _search(sample, head)
    if found and found[0].share < PROVED and has_two_sides(head):
        found = []  # a sender's balance chains only until they receive something
    chain = found[0] if found else None
    proof = chain if chain and chain.share >= PROVED else None
    roles = assigned(head, chain)
    changes = [amounts.by_chain(each, rows, head) for each in found]
    if not (changes := changes or amounts.by_names(head, "from" in roles)):
        return None
    where = amounts.counted(proof, rows, head)
    moves = _moves(sample, roles, changes[0], where)
    figures = [c for change in changes for c in (*change.columns, change.balance) if c]
    if proof and "kind" not in roles:
        roles |= kind_by_sign(others(head, [*figures, *roles.values()]), moves["delta"])
        moves = _moves(sample, roles, changes[0], where)
    # A transfer's own two sides always cancel, which shows nothing.
    signed = moves.iloc[:0] if "from" in roles else moves
    ids = others(head, [*figures, *(c for role, c in roles.items() if role != "seq")])
    assets = [None if "asset" in roles else _asset_of(each, len(found)) for each in changes]
    # Under one ref, a row's faucet and sink of the same asset would be netted.
    if len(set(assets)) == len(assets) and (op := entries.ref(ids, signed, roles.get("time"))):
        roles["ref"] = op
    cancelled = (
        entries.cancelling(roles["ref"], signed).sum() / max(len(moves), 1) if "ref" in roles else 0
    )
    one_sided = moves["account"].hasnans if "from" in roles else not cancelled >= PROVED

    spare = others(head, [*figures, *roles.values()])
    columns = {role: column.setting for role, column in roles.items()}
    columns |= doubts(spare, roles, chain, is_asset_known=any(assets) or "asset" in roles)
    columns |= entries.links(head, spare, roles, signed if one_sided else signed.iloc[:0])
    kept = keepable(spare)
    blocks = []
    for change, asset in zip(changes, assets, strict=True):
        own = {"amount" if "from" in roles else "delta": change.delta}
        own |= {"balance": amounts.plain(change.balance)} if change.balance else {}
        settings = {"where": _both(where, change.condition), "asset": asset}
        settings |= {"one_sided": one_sided, "keep": [column.name for column in kept]}
        blocks.append((settings, columns | own))

    evidence = [_said(each, bool(where)) for each in found] or [
        "No running balance chains, so columns go by their names."
    ]
    if cancelled:
        evidence.append(f"By {roles['ref'].name}, {percent(cancelled)} of rows sum to zero.")
    world, is_sure = entries.world(moves, is_implied=one_sided)
    is_in_doubt = any(isinstance(change.delta, Question) for change in changes)
    opening = None if found or is_in_doubt else entries.opening(moves, roles.get("time"), world)
    used = [*roles.values(), *figures, *kept]
    used += [c for c in spare if is_in_doubt and c.numbers is not None]  # an answer may use any
    return Log(sample, roles, blocks, evidence, bool(proof), world, is_sure, opening, used)


def _search(sample: Sample, head: Sequence[Column]) -> tuple[Sequence[Column], list[Chain]]:
    """The first rows show which column may be the account, and whole accounts test it."""
    found = chains.find(head, time_of(head))
    keys = sorted(found[0].key if found else (), key=lambda column: -len(column.values))
    account = next(iter([*keys, *named(head, "account"), *holders(head)]), None)
    if (rows := sample.whole_accounts(account)) is sample.head:
        return head, found
    rows = [column for column in rows if column.name in {each.name for each in head}]
    return rows, chains.find(rows, time_of(rows))


def _asset_of(change: Change, chains_found: int) -> str | None:
    """A currency with columns of its own is named by them."""
    bare = subject(change.columns[0].name) if change.columns else ""
    return bare if chains_found > 1 or suggests(bare, "money") else None


def _both(where: Any, condition: str | None) -> Any:
    if condition and isinstance(where, Question):
        return ask(where.text, [_both(answer, condition) for answer in where.answers])
    return f"{where} and {condition}" if where and condition else where or condition


def _moves(sample: Sample, roles: Mapping[str, Column], change: Change, where: Any) -> pd.DataFrame:
    """The first rows that count, as far as they can be read. A transfer gives two."""
    texts = {r: roles[r].texts if r in roles else "" for r in ("account", "asset", "kind")}
    moves = pd.DataFrame(texts | {"delta": sample.numbers(change.delta)}).astype({"account": "str"})
    moves = moves[sample.holds(where)].query("abs(delta) > 0")
    if "from" not in roles:
        return moves
    sent = moves.assign(account=roles["from"].texts, delta=-moves["delta"])
    return pd.concat([sent, moves.assign(account=roles["to"].texts)])


def _said(chain: Chain, is_filtered: bool) -> str:
    share = chain.share if is_filtered else chain.share - (chain.signs == 0).sum() / chain.links
    rows = "the rows that count" if is_filtered else "rows"
    key = " and ".join(column.name for column in sorted(chain.key, key=lambda c: -len(c.values)))
    by = f"by {key}" if key else "as one wallet"
    order = f", in order of {chain.seq.name}" if chain.seq else ""
    return (
        f"{chain.balance.name} chains for {percent(share)} of {rows} {by}{order}. "
        f"It moves by {chain.amount.words} ({chain.links:,} tested)."
    )
