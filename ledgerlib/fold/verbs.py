"""Pithy's verbs and Vixen's intents, as thin layers on one core."""

from collections.abc import Callable, Sequence

from ledgerlib.core.model import Amount
from ledgerlib.fold.core import Core, Movement, Time
from ledgerlib.fold.verdict import (
    APPLIED,
    INSUFFICIENT,
    REPLAYED,
    SPENT,
    UNBALANCED,
    Verdict,
    refused,
)

INVALID_AMOUNT = refused("invalid_amount")
INSUFFICIENT_FUNDS = refused("insufficient_funds")
HOLD_NOT_FOUND = refused("hold_not_found")
HOLD_NOT_OPEN = refused("hold_not_open")
REF_CONFLICT = refused("ref_conflict")
ENTRY_NOT_FOUND = refused("entry_not_found")
ENTRY_NOT_REVERSIBLE = refused("entry_not_reversible")
NIL_UUID = "00000000-0000-0000-0000-000000000000"
Number = Amount | float  # a verb takes a float only if it is whole


class Verbs(Core):
    """Every call returns a verdict, and a refusal changes nothing."""

    def __init__(
        self, *, is_world: Callable[[str], bool] | None = None, history: bool = True
    ) -> None:
        super().__init__(is_world=is_world, history=history)
        self._holds: dict[str, Movement | None] = {}  # None once resolved
        self._reversible: dict[str, Movement | None] = {}  # None once reversed

    def intent(
        self,
        player: str,
        kind: str,
        operation: str,
        movements: Sequence[Movement],
        epoch: int = 0,
        time: Time = None,
        memo: str | None = None,
    ) -> Verdict:
        """Vixen's one verb: many legs, once for each (player, kind, operation), behind a fence."""
        if not (player and kind and operation) or NIL_UUID in player:
            return UNBALANCED
        for leg in movements:
            if "" in leg:
                return UNBALANCED
        ref = f"{player}/{kind}/{operation}"
        key = (player, kind, operation) if "/" in kind else ref  # the joined text is ambiguous
        return self.apply(ref, movements, kind, time, (), player, epoch, None, memo, key)

    def credit(
        self, user: str, currency: str, amount: Number, ref: str, memo: str = "", time: Time = None
    ) -> Verdict:
        """Create money for a user. The ref's prefix names the faucet."""
        return self._pay(1, user, currency, amount, ref, memo, time)

    def debit(
        self, user: str, currency: str, amount: Number, ref: str, memo: str = "", time: Time = None
    ) -> Verdict:
        """Destroy some of a user's available money. The ref's prefix names the sink."""
        return self._pay(-1, user, currency, amount, ref, memo, time)

    def transfer(
        self,
        user: str,
        to: str,
        currency: str,
        amount: Number,
        ref: str,
        memo: str = "",
        time: Time = None,
    ) -> Verdict:
        """Move money between users. It uses up the refs `ref:out` and `ref:in`, but not `ref`."""
        if (whole := _whole(amount)) < 1:
            return INVALID_AMOUNT
        sent, received, used = f"{ref}:out", f"{ref}:in", self._fingerprints
        if received in used and sent not in used:
            return SPENT
        legs = (user, currency, -whole), (to, currency, whole)
        verdict = self.apply(ref, legs, _kind(ref, "transfer"), time, memo=memo, key=sent)
        if verdict is APPLIED:
            used[received] = used[sent]
        return INSUFFICIENT_FUNDS if verdict is INSUFFICIENT else verdict

    def hold(
        self, user: str, currency: str, amount: Number, ref: str, time: Time = None
    ) -> Verdict:
        """Set money aside until `capture` or `release` names the same ref."""
        if (whole := _whole(amount)) < 1:
            return INVALID_AMOUNT
        verdict = self._one_sided(ref, "hold", (user, currency, 0), whole, "", time)
        if verdict is APPLIED:
            self._holds[ref] = user, currency, whole
        return verdict

    def capture(
        self, ref: str, amount: Number | None = None, memo: str = "", time: Time = None
    ) -> Verdict:
        """Take all or part of a hold. The user gets the rest back."""
        if ref not in self._holds:
            return HOLD_NOT_FOUND
        if (hold := self._holds[ref]) is None:
            return HOLD_NOT_OPEN
        user, currency, held = hold
        taken = held if amount is None else _whole(amount)
        if not 0 <= taken <= held:
            return INVALID_AMOUNT
        if (resolve := f"{ref}:resolve") in self._fingerprints:
            return REF_CONFLICT
        self._holds[ref] = None
        return self._one_sided(resolve, "hold", (user, currency, -taken), -held, memo, time, ref)

    def release(self, ref: str, memo: str = "", time: Time = None) -> Verdict:
        """Give a whole hold back."""
        return self.capture(ref, 0, memo, time)

    def reverse(self, ref: str, memo: str = "", time: Time = None) -> Verdict:
        """Undo a credit or a debit with an opposite entry. Its ref stays used."""
        if ref not in self._reversible:
            return ENTRY_NOT_REVERSIBLE if ref in self._fingerprints else ENTRY_NOT_FOUND
        if (entry := self._reversible[ref]) is None:
            return REPLAYED
        if (reversal := f"{ref}:reverse") in self._fingerprints:
            return REF_CONFLICT
        user, currency, delta = entry
        verb = "credit" if delta > 0 else "debit"
        verdict = self._one_sided(reversal, verb, (user, currency, -delta), 0, memo, time, ref)
        if verdict is APPLIED:
            self._reversible[ref] = None
        return verdict

    def _pay(
        self, sign: int, user: str, currency: str, amount: Number, ref: str, memo: str, time: Time
    ) -> Verdict:
        if (whole := _whole(amount)) < 1:
            return INVALID_AMOUNT
        leg = user, currency, sign * whole
        verdict = self._one_sided(ref, "credit" if sign > 0 else "debit", leg, 0, memo, time)
        if verdict is APPLIED:
            self._reversible[ref] = leg
        return verdict

    def _one_sided(
        self, ref: str, verb: str, leg: Movement, held: Amount, memo: str, time: Time, of: str = ""
    ) -> Verdict:
        """A user's leg against the world. `of` is the ref that this one settles or reverses."""
        (user, currency, delta), kind = leg, _kind(of or ref, verb)
        legs = (leg, (f"world/{kind}", currency, -delta)) if delta else (leg,)
        aside = ((user, currency, held),) if held else ()
        verdict = self.apply(ref, legs, kind, time, aside, None, None, of or None, memo)
        return INSUFFICIENT_FUNDS if verdict is INSUFFICIENT else verdict


def _kind(ref: str, verb: str) -> str:
    """Only a ref's prefix says why money moved. A bare ref falls back on the verb."""
    prefix, colon, _ = ref.partition(":")
    return prefix if prefix and colon else verb


def _whole(amount: object) -> int:
    """The amount as an int, or -1, which every verb refuses, if it is not a whole number."""
    if type(amount) is int:
        return amount
    try:
        whole: int = int(amount)  # type: ignore[call-overload]
    except (TypeError, ValueError, OverflowError):
        return -1
    return whole if whole == amount and not isinstance(amount, bool) else -1
