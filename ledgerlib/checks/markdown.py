"""A report as Markdown, short enough for a chat message."""

import re
from collections.abc import Sequence

from ledgerlib.checks.summary import Summary, clipped, worst
from ledgerlib.core.text import printable, redact

_LONGEST = 1900  # Discord refuses a message of over 2,000 characters
_CAUSES = 4
_LOOKALIKES = str.maketrans("`<>", "'\u2039\u203a")
# What starts a mention, an entity, a link's target or an address.
_TRIGGERS = re.compile(r"[@&\]]|:(?=//)")


def report(headline: str, summary: Summary, notes: Sequence[str]) -> str:
    # A message is sent for what is new, so standing causes must not take all of its room.
    causes = summary.open
    new = worst([cause for cause in causes if cause.is_new], _CAUSES - 1)
    wanted = dict.fromkeys(c.finding.id for c in (*causes[:1], *new, *worst(causes, _CAUSES)))
    chosen = list(wanted)[:_CAUSES]
    shown = [cause for cause in causes if cause.finding.id in chosen]
    items, commands = [], []
    for place, words in enumerate(map(summary.describe, shown), 1):
        lead, effects = words.cause.lead, len(words.cause.consequences)
        status = "new" if words.cause.is_new else lead.status
        explains = f"explains {effects:,} more" if effects else None
        said = ", ".join(filter(None, [lead.severity, status, explains, f"id {lead.id}"]))
        items.append(f"{place}. **{lead.check}** ({said}): {_inert(lead.message, 220)}")
        commands.append(words.commands)
    needed = [
        f"**{headline}**",
        _inert(" ".join(summary.impact), 300),
        "\n".join(items),
        summary.rest(shown),
    ]
    text = "\n\n".join(filter(None, needed))
    # A command that had to be made harmless would no longer run.
    usable = [(why, line) for each in commands[:1] for why, line in each if _defused(line) == line]
    for extra in [*(f"{why}: `{line}`" for why, line in usable), *(_inert(n, 300) for n in notes)]:
        if len(text) + len(extra) < _LONGEST:
            text += f"\n\n{extra}"
    return text + "\n"


def could_not_run(reason: str) -> str:
    said = _inert(" ".join(redact(reason).split()), 1500)
    return f"**COULD NOT RUN: the ledger has no verdict.**\n\n{said}\n"


def _inert(text: str, longest: int) -> str:
    """Text from an export as a code span, in which no dialect of Markdown reads markup."""
    return text.strip() and f"`{clipped(_defused(text.strip()), longest)}`"


def _defused(text: str) -> str:
    """Chat services look for mentions and links even in code. A zero-width space breaks them."""
    return _TRIGGERS.sub("\\g<0>\u200b", printable(text).translate(_LOOKALIKES))
