"""The rules of the `what_if` page, from its parameters and back into words."""

import re

from ledgerlib.core.errors import InputError
from ledgerlib.core.markup import Html, heading, table
from ledgerlib.core.text import count, short
from ledgerlib.economy.what_if import Rates, WhatIf, rate

_RULE = r"\s*([^=\n]+?)\s*=\s*([^,\n=]+?)\s*(?:[,\n]|$)"


def rules(text: str | Rates) -> Rates:
    """`"bounty=0.5, repair=200%"` as the mapping that `Economy.what_if` takes."""
    if isinstance(text, str) and re.sub(_RULE, "", text.strip()):
        raise InputError(f'{text!r} is not a rule. Write it as "bounty=0.5, repair=200%".')
    return dict(re.findall(_RULE, text.strip())) if isinstance(text, str) else text


def title(asset: str, scale: Rates, tax: Rates, start: object, end: object) -> Html:
    def percent(rates: Rates, kind: str) -> str:
        return f"{float(rate(kind, rates[kind])) * 100:g}%"

    said = [f"{kind} at {percent(scale, kind)}" for kind in scale]
    said += [f"a {percent(tax, kind)} tax on {kind}" for kind in tax]
    when = "".join(f" {word} {day}" for word, day in (("from", start), ("to", end)) if day)
    return heading(f"{asset}, with {' and '.join(said) or 'no change'}{when}")


def headline(outcome: WhatIf) -> str:
    said = []
    what = "net change in supply" if outcome.supply.attrs["opening"] == "unknown" else "supply"
    for last in outcome.supply.tail(1).to_dict("records"):
        share = f" ({last['difference'] / last['actual']:+.1%})" if last["actual"] > 0 else ""
        ends = f"at {short(last['what_if'])}, not {short(last['actual'])}{share}"
        ends = ends if last["difference"] else f"where it did, at {short(last['actual'])}"
        said.append(f"The {what} would end {ends}.")
    return " ".join([*said, f"Entries refused: {outcome.unaffordable['entries'].sum():,}."])


def unaffordable(outcome: WhatIf) -> Html:
    none = "Everyone could still afford everything that they did."
    if outcome.supply.attrs["opening"] == "unknown":
        none = "Opening balances are unknown, so the journal cannot say who would run short."
    caption = f"{count(int(outcome.unaffordable['entries'].sum()), 'entry')} refused"
    refused = outcome.unaffordable.fillna({"short_of": "(follows an earlier refusal)"})
    return table(refused, caption, limit=12, empty=none)
