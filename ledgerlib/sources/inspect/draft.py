"""A config in which some values are questions, and its TOML. Users' text stays text in it."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ledgerlib.core.text import printable

_MOST_ANSWERS = 6


@dataclass(frozen=True)
class Question:
    """What the data does not prove and would change the result."""

    text: str
    answers: Sequence[Any] = field(hash=False)  # the likeliest first. None leaves the setting out
    setting: str = ""
    table: str = ""  # the one that it is about, among several

    def __str__(self) -> str:
        return "\n".join([*textwrap.wrap(self.title, 96), *map("  {}".format, self.lines)])

    @property
    def title(self) -> str:
        return printable(f"In {self.table}: {self.text}" if self.table else self.text)

    @property
    def lines(self) -> list[str]:
        """Each answer, ready to paste."""
        return [
            f"(no `{self.setting}`: delete its line)"
            if each is None
            else f"{self.setting} = {_toml(each)}"
            for each in self.answers
        ]


def ask(text: str, answers: Iterable[Any]) -> Question:
    """With the first few different answers, and the last, which is often to do nothing."""
    different = list({repr(answer): answer for answer in answers}.values())
    return Question(text, different[:_MOST_ANSWERS] + different[_MOST_ANSWERS:][-1:])


def likeliest(value: Any) -> Any:
    return value.answers[0] if isinstance(value, Question) else value


@dataclass(frozen=True)
class Section:
    header: str
    settings: Mapping[str, Any]
    evidence: Sequence[str] = ()


def section(
    header: str, settings: Mapping[str, Any], evidence: Sequence[str] = (), table: str = ""
) -> Section:
    """Without the settings that are empty, and with each question told its own."""
    given = {
        name: replace(value, setting=name, table=table) if isinstance(value, Question) else value
        for name, value in settings.items()
        if value
    }
    return Section(header, given, evidence)


def written(sections: Sequence[Section], answers: Mapping[Question, Any]) -> str:
    lines = (line for section in sections for line in _lines(section, answers))
    return "\n".join(lines).lstrip() + "\n"


def _lines(section: Section, answers: Mapping[Question, Any]) -> Iterator[str]:
    if section.evidence or section.settings:
        yield ""
    for sentence in section.evidence:
        yield from (f"# {line}" for line in textwrap.wrap(printable(sentence), 98))
    if section.settings:
        yield section.header
    for name, value in section.settings.items():
        if isinstance(value, Question):
            if value not in answers:
                yield from (f"# {line}" for line in str(value).split("\n"))
            value = answers.get(value, "?")
        if value is not None:
            yield f"{name} = {_toml(value)}"


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{name} = {_toml(each)}" for name, each in value.items()) + " }"
    # JSON's strings, lists and booleans are TOML's too, once nothing unprintable is left bare.
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[^ -~]", lambda c: c[0] if c[0].isprintable() else f"\\U{ord(c[0]):08x}", text)
