"""What a report says first: the worst causes in words, whom they affect, and by how much.

Only the causes that are shown are put into words, so a million findings read as ten do.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from ledgerlib.checks.commands import Command
from ledgerlib.checks.findings import Cause, Finding, tally
from ledgerlib.core.exact import exact_decimals
from ledgerlib.core.model import Amount
from ledgerlib.core.text import count, digits, printable

CAUSES = 25
_EACH_CHECK = 3  # places that each check is sure of, so that a flood of one hides no other
_NAMED = {"account": 3, "asset": 2}  # in the sentences on impact
_CONSEQUENCES = 5
_ROWS = 6


class Description(NamedTuple):
    """A cause in words, for a terminal, a page or a message."""

    cause: Cause
    message: str
    rows: str
    effects: list[str]
    labels: str
    commands: list[Command]


@dataclass(frozen=True)
class Summary:
    causes: Sequence[Cause]  # worst first
    tally: tuple[int, int, int]  # of all their findings
    supplies: Mapping[str, Amount]  # empty if they are not known
    names: Mapping[str, str]
    commands: Callable[[Cause], list[Command]]

    @cached_property
    def open(self) -> list[Cause]:
        return [cause for cause in self.causes if not cause.lead.acknowledged]

    @cached_property
    def impact(self) -> list[str]:
        """Whom the errors affect and by how much; with no errors, the warnings."""
        leads = [
            each
            for cause in self.open
            for each in (cause.uses if cause.lead.check == cause.finding.check else [cause.lead])
            if not each.acknowledged
        ]
        leads = [lead for lead in leads if lead.severity == leads[0].severity]
        accounts = dict.fromkeys(filter(None, (lead.affected for lead in leads)))
        stakes: dict[str, Amount] = {}
        with exact_decimals():
            for lead in leads:
                if lead.asset and (stake := lead.stake):
                    stakes[lead.asset] = stakes.get(lead.asset, 0) + stake
        said = []
        if accounts:
            names = _few(list(accounts), lambda each: self.names.get(each, each), "account")
            said.append(f"Affects {names}.")
        if stakes:
            amounts = _few(list(stakes), lambda each: self._amount(stakes[each], each), "asset")
            said.append(f"At stake: {amounts}.")
        return said

    def describe(self, cause: Cause) -> Description:
        finding = cause.finding
        rows = finding.rows[:_ROWS]
        if len(finding.rows) > _ROWS:
            rows.append("...")
        effects = [_effect(consequence) for consequence in cause.consequences[:_CONSEQUENCES]]
        if rest := len(cause.consequences) - len(effects):
            effects.append(f"and {count(rest, 'more effect')}")
        status = f"acknowledged: {finding.acknowledged}" if finding.acknowledged else finding.status
        labels = [finding.severity, status, self._share(cause.stake, finding.asset)]
        return Description(
            cause,
            clipped(finding.message),
            clipped("; ".join(rows)),
            effects,
            clipped(", ".join([*filter(None, labels), f"id {finding.id}"])),
            [] if cause.lead.acknowledged else self.commands(cause),
        )

    def rest(self, shown: Iterable[Cause]) -> str:
        """What is left when these are shown, counted as the headline counts."""
        errors, warnings, _ = self.tally
        errors_shown, warnings_shown, _ = tally(f for root, rest in shown for f in (root, *rest))
        left = {"error": errors - errors_shown, "warning": warnings - warnings_shown}
        said = " and ".join(count(n, f"more {noun}") for noun, n in left.items() if n)
        return said and f"And {said}."

    def _amount(self, amount: Amount, asset: str) -> str:
        said, share = f"{digits(amount, ',')} {asset}", self._share(amount, asset)
        return f"{said} ({share})" if share else said

    def _share(self, amount: Amount, asset: str | None) -> str:
        if not amount or not (supply := self.supplies.get(asset or "")):
            return ""
        percent = Decimal(f"{100 * float(amount) / float(supply):.2g}")
        if percent < Decimal("0.01"):
            return "under 0.01% of supply"
        return f"{digits(percent, ',')}% of supply"


def worst(causes: Sequence[Cause], most: int = CAUSES) -> list[Cause]:
    """Up to `most` errors, each check's first few before the rest, and then as many warnings."""
    places: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for at, cause in enumerate(causes):
        lead = cause.lead
        places[lead.severity == "error" and not lead.acknowledged, lead.check].append(at)
    errors: list[tuple[int, int]] = []
    warnings: list[tuple[int, int]] = []
    for (fails, _), own in places.items():
        if fails:
            errors += [(min(turn, _EACH_CHECK), at) for turn, at in enumerate(own[:most])]
        else:
            warnings += enumerate(own[:_EACH_CHECK])
    # The checks take turns at the places, and those chosen go back into their order.
    return [
        causes[at]
        for turns in (errors, warnings)
        for _, at in sorted((turn == _EACH_CHECK, at) for turn, at in sorted(turns)[:most])
    ]


def clipped(text: str, longest: int = 600) -> str:
    """Text from an export, safe to print and short enough to read."""
    return printable(text if len(text) <= longest else f"{text[:longest]}…")


def _few(items: Sequence[str], say: Callable[[str], str], noun: str) -> str:
    said = [clipped(say(item), 120) for item in items[: _NAMED[noun]]]
    if rest := len(items) - len(said):
        said.append(count(rest, f"other {noun}"))
    *others, last = said
    return f"{', '.join(others)} and {last}" if others else last


def _effect(finding: Finding) -> str:
    check = f"{finding.check} (new)" if finding.status == "new" else finding.check
    link = "also" if finding.facts.get("joined") else "so"
    return clipped(f"{link}, {check}: {finding.message}")
