"""The commands to run next about a finding, ready to paste into a shell."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ledgerlib.checks.findings import Cause
from ledgerlib.core.text import printable

_HAS_PASSWORD = re.compile(r"://[^/@]*:.*@|password=", re.IGNORECASE | re.DOTALL)


class Command(NamedTuple):
    purpose: str
    line: str


@dataclass(frozen=True)
class Invocation:
    """What a run was given, which a later command needs in order to see the same journal."""

    sources: Sequence[Any] = ()
    config: Any = None
    reducer: Any = None
    archive: Any = None

    def commands(self, cause: Cause) -> list[Command]:
        """How to look into the cause, and with an archive how to acknowledge it."""
        finding, commands = cause.finding, []
        # A rule's case has something to follow only if the rule says what was excess.
        has_case = finding.stake and ("selected" not in finding.facts or "excess" in finding.facts)
        if not (given := self._arguments()):
            case = f'journal.forensics.case(finding="{finding.id}")'
            commands += [Command("Open its case", case)] if finding.asset else []
        elif finding.asset and has_case:
            case = f"ledgerlib report forensics {given} --out case -p finding {finding.id}"
            commands.append(Command("Open its case", case))
        elif finding.account or finding.ref:
            about = ("account", finding.account) if finding.account else ("ref", finding.ref)
            history = f"ledgerlib history {given} {_option(*about)}"
            commands.append(Command("See the postings", history))
        if self.archive:
            ack = f'ledgerlib ack {finding.id} --reason "..." {_option("archive", self.archive)}'
            commands.append(Command("Acknowledge it", ack))
        return commands

    def _arguments(self) -> str:
        """Empty if the run had a frame or the like, which no command line can name."""
        sources = [self.archive] if self.archive else self.sources
        options = {"config": self.config, "reducer": self.reducer}
        options = {name: value for name, value in options.items() if value}
        if not all(isinstance(each, str | os.PathLike) for each in (*sources, *options.values())):
            return ""
        return " ".join([*map(_source, sources), *map(_option, options, options.values())])


def _source(source: Any) -> str:
    text = os.fspath(source)
    if _HAS_PASSWORD.search(text):
        return '"$LEDGER_DATABASE"'
    return _quoted(f"./{text}" if text.startswith("-") else text)


def _option(name: str, value: Any) -> str:
    text = os.fspath(value)
    return f"--{name}{'=' if text.startswith('-') else ' '}{_quoted(text)}"


def _quoted(text: str) -> str:
    return shlex.quote(printable(text))
