"""What the text, the Markdown and the page say first."""

import random
import re
import shlex
from dataclasses import replace
from html import unescape

import pytest
from bs4 import BeautifulSoup
from nbconvert.filters.markdown_mistune import markdown2html_mistune

import ledgerlib
from ledgerlib.checks import evidence, html, plain
from ledgerlib.checks.commands import Invocation
from ledgerlib.checks.findings import Cause, Finding
from ledgerlib.cli import main
from tests.journals import DATA, written

DUPES = """
    seq,time,ref,account,asset,delta
    1,2026-09-01 10:00,mine,world/mine,ore,-1000
    2,2026-09-01 10:00,mine,bo,ore,1000
    3,2026-09-01 11:00,dig,world/mine,ore,-2
    4,2026-09-01 11:00,dig,bo,ore,2
    5,2026-09-01 12:00,boss,world/boss,crown,-1
    6,2026-09-01 12:00,boss,ann,crown,1
    7,2026-09-01 13:00,dig,world/mine,ore,-2
    8,2026-09-01 13:00,dig,bo,ore,2
    9,2026-09-01 14:00,boss,world/boss,crown,-1
    10,2026-09-01 14:00,boss,ann,crown,1
"""


@pytest.fixture
def report(tmp_path):
    return ledgerlib.verify_sources(written(tmp_path / "it's here", journal=DUPES))


def page(report):
    return BeautifulSoup(html.answer(report).markup, "html.parser")


def test_a_second_crown_outranks_two_ore_and_the_first_lines_say_who_and_how_much(report):
    assert [cause.finding.ref for cause in report.causes()] == ["boss", "dig"]
    lines = report.to_text().splitlines()
    assert lines[1] == (
        "Affects ann and bo. At stake: 1 crown (50% of supply) and 2 ore (0.2% of supply)."
    )
    assert lines[3].startswith("repeated-ref       boss was applied twice")
    assert not any(line.startswith("bad-hold") for line in lines)
    assert any(line.startswith("skipped") and "bad-hold" in line for line in lines)


def test_the_commands_survive_a_shell_and_acknowledge_the_finding(tmp_path, capsys):
    export, archive = written(tmp_path / "a $b", journal=DUPES), tmp_path / "it's; kept"
    main(["verify", str(export), "--archive", str(archive)])
    case, ack = map(shlex.split, re.findall(r": +ledgerlib (.*)", capsys.readouterr().out))
    assert case[:3] == ["report", "forensics", str(archive)]
    assert main(ack) == 0
    [acknowledged] = [f for f in ledgerlib.load(archive).verify().findings if f.acknowledged]
    assert (acknowledged.id, acknowledged.ref) == (case[-1], "boss")


@pytest.mark.parametrize(
    "address", ["postgresql://me:hunter 2@db/game", "postgres://db/game?PASSWORD=hunter2"]
)
def test_a_command_has_no_password(address):
    cause = Cause(Finding("x", "unbalanced", "error", "Off.", asset="gold", found=1), [])
    [(_, line)] = Invocation([address]).commands(cause)
    assert line == 'ledgerlib report forensics "$LEDGER_DATABASE" --out case -p finding x'


def test_a_report_with_no_findings_asks_the_journal_nothing(monkeypatch):
    report = ledgerlib.load(DATA / "vixen/clean/parquet").verify(only="unbalanced")
    monkeypatch.setattr(report.journal.source.db, "connection", None)
    for said in report.to_text(), report.to_markdown(), report._repr_html_():
        assert "0 errors" in said


def test_floods_stay_short_hide_no_check_and_are_counted_as_the_headline_counts(report):
    errors = [
        Finding(f"e{n}", "unbalanced", "error", "Off.", status="standing") for n in range(900)
    ]
    warnings = [Finding(f"w{n}", f"c{n % 12}", "warning", "Odd.", status="new") for n in range(99)]
    report.findings = [*warnings, *errors, Finding("x", "overdraft", "error", "A lone error.")]
    for text in report.to_text(), page(report).get_text(" "):
        assert "901 errors from 901 causes, 99 warnings" in text
        assert (text.count("Off."), text.count("A lone error."), text.count("Odd.")) == (24, 1, 25)
        assert text.rindex("Off.") < text.index("Odd.")
        assert "And 876 more errors and 74 more warnings." in text
    assert "And 898 more errors and 99 more warnings." in plain.alarm("", report.summary)
    summary = report.to_markdown()  # it is sent for what is new, so it must show that
    assert re.findall(r"\((\w+, \w+)", summary) == ["error, standing", *["warning, new"] * 3]


def test_the_summary_gives_each_failing_check_a_place_before_any_has_two(report):
    checks = ["overdraft"] * 5 + ["daily"] * 5 + ["receipt"]
    report.findings = [Finding(str(n), check, "error", "Off.") for n, check in enumerate(checks)]
    shown = re.findall(r"\. \*\*(\w+)", report.to_markdown())
    assert shown == ["overdraft", "overdraft", "daily", "receipt"]


@pytest.mark.parametrize("system", ["vixen", "pithy"])
def test_each_finding_opens_onto_the_rows_that_it_names(system):
    journal = ledgerlib.load(DATA / system / "faulty/csv")
    findings = journal.verify().findings
    every = journal.sql("select origin, account, asset from movements order by seq, leg")
    shown = evidence.postings(journal.source, findings)
    assert {"retry-twin", "balance-drift", "repeated-ref"} <= {f.check for f in findings}
    for finding in findings:
        origins = [posting["origin"] for posting in shown[finding.id]]
        if finding.check == "balance-drift":
            own = every[(every["account"] == finding.account) & (every["asset"] == finding.asset)]
            assert origins == own["origin"].tolist()[-5:]
        elif len(finding.rows) <= 4:
            assert set(finding.rows) & set(every["origin"]) <= set(origins), finding


def test_players_text_is_never_markup_or_a_mention_and_the_summary_fits_a_chat(report):
    pieces = [*"`*_~|#\n\r\\", "```", "@everyone", "<@123>", "<!channel>", "<b>", "&lt;", " "]
    pieces += ["[a](http://x.invalid)", "![a](b)", "https://x.invalid", "x" * 300]
    generator = random.Random(1)
    for _ in range(100):
        texts = ["".join(generator.choices(pieces, k=6)) for _ in range(6)]
        report.findings = [
            Finding(f"{n:012}", "unbalanced", "error", f"{text}.", account=text)
            for n, text in enumerate(texts)
        ]
        report = replace(report, notes=texts)
        summary = report.to_markdown()
        assert len(summary) < 2000
        assert not re.search(r"@\w|[<>]|://|\]\(", unescape(summary))
        rendered = BeautifulSoup(markdown2html_mistune(summary), "html.parser")
        assert {tag.name for tag in rendered.find_all()} == {"p", "strong", "code", "ol", "li"}
        assert len(rendered.select("li")) == len(rendered.select("li code")) == 4
        assert not page(report).select("a, img, script")
