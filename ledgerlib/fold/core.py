"""The one rule under every verb: an entry applies whole or not at all."""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from decimal import Decimal, getcontext
from functools import cache

from ledgerlib.core.errors import InputError
from ledgerlib.core.exact import DIGITS, exact_decimals
from ledgerlib.core.model import Amount
from ledgerlib.fold.verdict import (
    APPLIED,
    INSUFFICIENT,
    REPLAYED,
    SPENT,
    SUPERSEDED,
    UNBALANCED,
    Verdict,
)

Holding = tuple[str, str]
Movement = tuple[str, str, Amount]
Time = datetime | str | None
# ref, legs, kind, time, held, actor, epoch, related_ref, memo: the arguments of `apply`.
Entry = tuple[
    str | None,
    tuple[Movement, ...],
    str,
    Time,
    Sequence[Movement],
    str | None,
    int | None,
    str | None,
    str | None,
]


class Core:
    """Balances, the refs that were used, and each actor's lease epoch.

    `is_world` says which accounts may go below zero; by default, those named `world/...`.
    With `history=False` no entry is kept, so memory follows the state and not the log.
    """

    def __init__(
        self, *, is_world: Callable[[str], bool] | None = None, history: bool = True
    ) -> None:
        self.balances: dict[Holding, Amount] = {}
        self.held: dict[Holding, Amount] = {}
        self.epochs: dict[str | None, int] = {}
        self.entries: list[Entry] | None = [] if history else None
        self.is_world = cache(is_world or (lambda account: account.startswith("world/")))
        self._fingerprints: dict[Hashable, Amount] = {}
        self._has_decimals = False

    def balance(self, account: str, asset: str) -> Amount:
        """What the account has, including any part that is held."""
        return self.balances.get((account, asset), 0)

    def available(self, account: str, asset: str) -> Amount:
        """What the account can spend: its balance less what is held."""
        with exact_decimals():
            return self.balance(account, asset) - self.held.get((account, asset), 0)

    def trial(
        self,
        legs: Sequence[Movement],
        held: Sequence[Movement] = (),
        actor: str | None = None,
        epoch: int | None = None,
    ) -> Verdict:
        """The verdict that `apply` would give under a fresh ref. Nothing changes."""
        copy = Core(is_world=self.is_world, history=False)
        holdings = [(account, asset) for account, asset, _ in (*legs, *held)]
        copy.balances = {holding: self.balance(*holding) for holding in holdings}
        copy.held = {holding: self.held.get(holding, 0) for holding in holdings}
        copy.epochs = {actor: self.epochs.get(actor, 0)}
        return copy.apply(None, legs, held=held, actor=actor, epoch=epoch)

    def apply(
        self,
        ref: str | None,
        legs: Sequence[Movement],
        kind: str = "entry",
        time: Time = None,
        held: Sequence[Movement] = (),
        actor: str | None = None,
        epoch: int | None = None,
        related_ref: str | None = None,
        memo: str | None = None,
        key: Hashable = None,
        force: bool = False,
    ) -> Verdict:
        """Apply `legs`, each `(account, asset, delta)`, all together or not at all.

        The first rule that matches gives the verdict: `unbalanced` (no legs, or an asset does
        not sum to zero), `replayed` (the ref was used; `spent` if for another movement),
        `superseded` (`epoch` is below the actor's), `insufficient` (after some leg, an account
        outside the world has less than it holds), `applied`.

        A ref of None is never a replay. `key` replaces the ref as what must be unique. `held`
        changes the part of a balance that is set aside. `force` applies the entry whatever it
        sums to or overdraws, to carry in an opening balance or a history that is already wrong.
        """
        if self._has_decimals and getcontext().prec < DIGITS:
            with exact_decimals():
                return self.apply(
                    ref, legs, kind, time, held, actor, epoch, related_ref, memo, key, force
                )

        # One pass works everything out to one side; nothing is written until every rule holds.
        balances, floors = self.balances, self.held
        after: dict[Holding, Amount] = {}
        totals: dict[str, Amount] = {}
        fingerprint: Amount = 0  # stands in for the movement, so a used ref costs one number
        short = False
        try:
            if held:
                floors = {(a, x): floors.get((a, x), 0) for a, x, _ in (*legs, *held)}
                for account, asset, delta in held:
                    floors[account, asset] += delta
                    fingerprint += hash((account, asset, "held")) * delta
            for account, asset, delta in legs:
                holding = account, asset
                before = after[holding] if holding in after else balances.get(holding, 0)
                after[holding] = balance = before + delta
                totals[asset] = totals[asset] + delta if asset in totals else delta
                fingerprint += hash(holding) * delta
                if delta < 0 and balance < floors.get(holding, 0) and not self.is_world(account):
                    short = True
        except (TypeError, ValueError, ArithmeticError):
            raise _malformed(legs) from None

        if type(fingerprint) is not int:
            if not (isinstance(fingerprint, Decimal) and fingerprint.is_finite()):
                raise _malformed(legs)
            if not self._has_decimals:
                self._has_decimals = True
                return self.apply(
                    ref, legs, kind, time, held, actor, epoch, related_ref, memo, key, force
                )
        for account, asset, delta in held:
            holding = account, asset
            if delta > 0 and after.get(holding, balances.get(holding, 0)) < floors[holding]:
                short = True

        if (any(totals.values()) or not (legs or held)) and not force:
            return UNBALANCED
        key = key or ref
        if key in self._fingerprints:
            return REPLAYED if self._fingerprints[key] == fingerprint else SPENT
        if epoch is not None and epoch < self.epochs.get(actor, 0):
            return SUPERSEDED
        if short and not force:
            return INSUFFICIENT

        balances.update(after)
        if held:
            self.held.update(floors)
        if key is not None:
            self._fingerprints[key] = fingerprint
        if epoch is not None:
            self.epochs[actor] = epoch
        if self.entries is not None:
            entry = ref, tuple(legs), kind, time, tuple(held), actor, epoch, related_ref, memo
            self.entries.append(entry)
        return APPLIED


def _malformed(legs: object) -> InputError:
    return InputError(
        f"Each leg must be (account, asset, delta), with an int or a Decimal as its delta, "
        f"but the legs are {legs!r}."
    )
