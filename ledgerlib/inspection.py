"""`inspect`: a config for any tables, with its evidence, its questions and a preview."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from ledgerlib.api import load
from ledgerlib.core import markup, progress
from ledgerlib.core.config import ConfigLike
from ledgerlib.core.config_file import read_config
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError
from ledgerlib.core.text import count, printable, short
from ledgerlib.journal import Journal
from ledgerlib.sources import delivery
from ledgerlib.sources.inspect import draft, folder, names
from ledgerlib.sources.inspect.draft import Question, Section
from ledgerlib.sources.inspect.sample import Sample

_MOST_PREVIEWED = 1_000_000  # rows. More would take longer to load than to inspect
_LARGEST = 3


def inspect(*sources: Any, config: ConfigLike = None, reducer: Any = None) -> Inspection:
    """Work out a config from the data. One that is given says how to read, or is previewed."""
    settings = read_config(config)
    db = Database(settings.engine.memory)
    parts, _ = delivery.find(db, sources, settings, names.Likely)
    if settings.columns or settings.logs:
        said = "The config that was given maps these files already."
    elif system := delivery.known_system(parts):
        said = f"This is an export of {system}, which needs no config."
    else:
        progress.step("Testing mappings")
        return Inspection(sources, *folder.draft(db, parts, settings.input))
    return Inspection(sources, [Section("", {}, [said])], given=settings, reducer=reducer)


@dataclass(frozen=True, repr=False)
class Inspection:
    sources: Sequence[Any]
    sections: Sequence[Section]
    logs: Sequence[Sample] = ()
    answers: Mapping[Question, Any] = field(default_factory=dict)
    given: ConfigLike = None  # where none had to be worked out
    reducer: Any = None

    @property
    def config(self) -> str:
        """The config, as commented TOML. Each open question is a `"?"` in it."""
        return draft.written(self.sections, self.answers)

    @property
    def evidence(self) -> list[str]:
        return [sentence for section in self.sections for sentence in section.evidence]

    @property
    def questions(self) -> list[Question]:
        values = [value for section in self.sections for value in section.settings.values()]
        asked = dict.fromkeys(value for value in values if isinstance(value, Question))
        return [question for question in asked if question not in self.answers]

    def answer(self, answers: Mapping[Question, Any]) -> Inspection:
        """The same, with these values in place of their questions."""
        return replace(self, answers={**self.answers, **answers})

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the config, but not over a different one."""
        file, content = Path(path), self.config.encode()
        try:
            if file.exists() and file.read_bytes() not in (b"", content):
                raise InputError(f"{file} exists already. Choose another name, or delete it.")
            file.write_bytes(content)
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from None
        return file

    @cached_property
    def journal(self) -> Journal:
        """The sources, loaded with the config."""
        return load(*self.sources, config=self.given or self._settings(), reducer=self.reducer)

    def preview(self) -> list[str]:
        """The rows read, and the largest faucets and sinks. Open questions are raised instead."""
        if sum(log.size for log in self.logs) <= _MOST_PREVIEWED:
            return _summary(self.journal)
        settings = self._settings()
        settings |= {"players": None, "logs": [s | {"balances": None} for s in settings["logs"]]}
        firsts = {log.parts[0].table: log.first_rows() for log in self.logs}
        return ["This preview is of the first rows only.", *_summary(load(firsts, config=settings))]

    def _settings(self) -> dict[str, Any]:
        if self.questions:
            opening = f'{count(len(self.questions), "question")} to answer, in place of each "?".'
            raise InputError("\n\n".join([opening, *map(str, self.questions)]))
        return tomllib.loads(self.config)

    def _outcome(self) -> list[str]:
        try:
            return self.preview()
        except InputError as refusal:
            return str(refusal).split("\n")

    def __repr__(self) -> str:
        return "\n".join(map(printable, [*self.evidence, "", *self._outcome()]))

    def _repr_html_(self) -> str:
        notes = map(markup.note, self.evidence + self._outcome()[: 1 if self.questions else None])
        config = markup.folded("The config", self.config, is_open=bool(self.questions))
        return markup.joined(*notes, config)._repr_html_()


def _summary(journal: Journal) -> list[str]:
    lines = [str(journal.reading), *journal.notes]
    if not journal.source.size:
        return lines
    flows = journal.flows("all").astype({"faucet": float, "sink": float})
    for asset in flows["asset"].value_counts().index[:_LARGEST]:  # those with the most kinds
        for side in ("faucet", "sink"):
            kinds = flows[(flows["asset"] == asset) & (flows[side] > 0)].set_index("kind")[side]
            largest = [f"{kind} {short(n)}" for kind, n in kinds.nlargest(_LARGEST).items()]
            lines.append(f"Largest {side}s of {asset}: {', '.join(largest) or 'none'}.")
    return lines
