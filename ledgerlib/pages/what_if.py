"""The rules of the `what_if` page, from its parameters and back into words."""

import re

import pandas as pd

from ledgerlib.core.errors import InputError
from ledgerlib.core.markup import Html, collapsed, heading, joined, table
from ledgerlib.core.text import count, short
from ledgerlib.economy.analyses import Economy
from ledgerlib.economy.what_if import Rates, WhatIf, rate
from ledgerlib.pages.blocks import trimmed

_RULE = r"\s*([^=\n]+?)\s*=\s*([^,\n=]+?)\s*(?:[,\n]|$)"


def rules(text: str | Rates) -> Rates:
    """`"bounty=0.5, repair=200%"` as the mapping that `Economy.what_if` takes."""
    if isinstance(text, str) and re.sub(_RULE, "", text.strip()):
        raise InputError(f'{text!r} is not a rule. Write it as "bounty=0.5, repair=200%".')
    return dict(re.findall(_RULE, text.strip())) if isinstance(text, str) else text


def title(asset: str, scale: Rates, tax: Rates, start: object, end: object) -> Html:
    def percent(rates: Rates, kind: str) -> str:
        return f"{float(rate(kind, rates[kind])) * 100:.5g}%"

    said = [f"{kind} at {percent(scale, kind)}" for kind in scale if rate(kind, scale[kind]) != 1]
    said += [f"a {percent(tax, kind)} tax on {kind}" for kind in tax if rate(kind, tax[kind])]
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
    if outcome.sink_ratio >= 0:
        said.append(f"Sinks would take back {outcome.sink_ratio:.0%} of what faucets pay.")
    return " ".join([*said, f"Entries refused: {outcome.unaffordable['entries'].sum():,}."])


def targets(total: pd.DataFrame) -> tuple[list[str], str]:
    """Sink ratios to offer, and the next above that of `Economy.supply(by="all")`."""
    ratios = {tenths / 10: f"{tenths}0%" for tenths in range(1, 11)}
    real = total["sink_ratio"].astype(float).iloc[0]
    return list(ratios.values()), next((t for ratio, t in ratios.items() if ratio > real), "100%")


def horizons(economy: Economy) -> list[str]:
    """How many days to offer to forecast: no more than there are of history."""
    known = (days[1] - days[0]).days + 1 if (days := economy.days()) else 0
    return [str(ahead) for ahead in (7, 14, 30, 60) if ahead <= max(known, 7)]


def unaffordable(outcome: WhatIf) -> Html:
    none = "Everyone could still afford everything that they did."
    if outcome.supply.attrs["opening"] == "unknown":
        none = "Opening balances are unknown, so the journal cannot say who would run short."
    caption = f"{count(int(outcome.unaffordable['entries'].sum()), 'entry')} refused"
    refused = outcome.unaffordable.fillna({"short_of": "(follows an earlier refusal)"})
    return table(refused, caption, limit=len(refused), empty=none)


def refusals(outcome: WhatIf) -> Html | None:
    """`WhatIf.refusals`: by the item that was at stake, and then one by one."""
    if (rows := outcome.refusals).empty:
        return None
    total = int(outcome.unaffordable["entries"].sum())
    which = f"all {total:,}" if total == len(rows) else f"the first {len(rows):,} of {total:,}"
    items = rows.groupby(["item", "kind"], as_index=False).agg(
        entries=("kind", "size"), holders=("holder", "nunique")
    )
    ranked = items.sort_values("entries", ascending=False, kind="stable")
    listed = rows[["time", "holder", "kind", "item", "short_of", "needed", "had", "ref"]]
    return joined(
        table(ranked, f"The items at stake, in {which} refusals"),
        collapsed(f"List {which} refusals", table(trimmed(listed), limit=len(rows)).markup),
    )
