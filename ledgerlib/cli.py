"""The `ledgerlib` command: parse, call, print."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NoReturn

import ledgerlib
from ledgerlib.core import progress, stopping
from ledgerlib.core.errors import InputError
from ledgerlib.core.text import printable, redact, short_ref

if TYPE_CHECKING:
    import pandas as pd

    from ledgerlib.journal import Journal

Options = argparse.Namespace

_COULD_NOT_RUN = 2
_VERIFY_OPTIONS = "config", "reducer", "engine", "only", "require", "strict", "archive", "complete"
_FORMATS = ("text", "csv", "json")
_BRIEF_HISTORY = ["seq", "time", "ref", "account", "asset", "delta", "held", "balance", "memo"]


def run() -> NoReturn:
    """The command itself, with the settings that only a process of its own may make."""
    stopping.take_charge()  # before the slow imports, which is why they are not at the top
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]  # see kernel.py
    gc.disable()  # a command makes few cycles, and looking for them takes up to a tenth of its time
    status = main()
    gc.freeze()  # or they would be searched at exit
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status: int = options.run(options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        _say("Interrupted.")
    except Exception as error:
        # Left to Python this would exit 1, which a nightly job reads as findings.
        reason = str(error)
        if not isinstance(error, InputError | OSError):
            if os.environ.get("LEDGERLIB_DEBUG"):
                raise
            reason = f"Unexpected {type(error).__name__}: {error}\nLEDGERLIB_DEBUG=1 shows where."
        _say(reason)
        if _has_a_team(options):
            from ledgerlib.checks.markdown import could_not_run

            _tell(options, could_not_run(reason), None)  # exit 2 leaves the archive as it was
    return _COULD_NOT_RUN


def _has_a_team(options: Options) -> bool:
    """Whether this is a run that checks an export, under a config that names someone to tell."""
    from ledgerlib.core.config_file import notify_addresses, read_toml
    from ledgerlib.reading.archives import is_archive

    is_check = options.run is _verify or Path(getattr(options, "notebook", "")).stem == "reconcile"
    if not is_check or not options.config:
        return False
    with suppress(InputError):  # the run itself says what is wrong with its config
        only_reads = not options.archive and any(map(is_archive, options.sources))
        return not only_reads and bool(notify_addresses(read_toml(Path(options.config))))
    return False


def _tell(options: Options, message: str | None, archive: str | None) -> None:
    from ledgerlib import notify

    for problem in notify.tell(options.config, message, archive):
        _say(problem)


def _say(message: str) -> None:
    print(*map(printable, redact(message).split("\n")), sep="\n", file=sys.stderr)


def _load(options: Options) -> Journal:
    return ledgerlib.load(
        *options.sources, config=options.config, reducer=options.reducer, engine=options.engine
    )


def _inspect(options: Options) -> int:
    with progress.shown():
        found = ledgerlib.inspect(*options.sources, config=options.config, reducer=options.reducer)
    print(found.config, end="", flush=True)
    _say("\n".join([*map(printable, found.evidence), ""]))
    with progress.shown():
        preview = found.preview()  # which raises any questions
    _say("\n".join(map(printable, preview)))
    return 0


def _verify(options: Options) -> int:
    from ledgerlib import output

    given = {name: getattr(options, name) for name in _VERIFY_OPTIONS}
    with progress.shown():
        report = ledgerlib.verify_sources(*options.sources, **given)
    if _has_a_team(options):  # first, since whoever reads the output may close it early
        _tell(options, report.to_markdown() if report.has_news else None, options.archive)
    output.show_report(report, options.format)
    return report.exit_status


def _answering(question: Callable[[Journal, Options], pd.DataFrame]) -> Callable[[Options], int]:
    def run(options: Options) -> int:
        from ledgerlib import output

        with progress.shown():
            journal = _load(options)
            frame = question(journal, options)
        if options.format == "text" and "account" in frame:
            frame = _with_names(journal, frame)
        output.show_frame(frame, options.format)
        for note in journal.notes:
            _say(note)
        return 0

    return run


def _flows(journal: Journal, options: Options) -> pd.DataFrame:
    where: dict[str, list[str]] = {}
    for condition in options.where:
        column, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where is given {condition!r}. Write COLUMN=VALUE, as country=DE.")
        where.setdefault(column.strip(), []).append(value.strip())
    return journal.flows(options.by, options.split, where)


def _history(journal: Journal, options: Options) -> pd.DataFrame:
    frame = journal.history(options.account, options.asset, options.ref, options.start, options.end)
    return frame[_BRIEF_HISTORY] if options.format == "text" else frame


def _with_names(journal: Journal, frame: pd.DataFrame) -> pd.DataFrame:
    names = journal.source.player_names
    if "ref" in frame:
        frame = frame.assign(ref=[short_ref(ref, names) for ref in frame["ref"]])
    return frame.assign(account=frame["account"].map(names).fillna(frame["account"]))


def _trace(journal: Journal, options: Options) -> pd.DataFrame:
    case = journal.forensics.case(options.ref, options.finding, options.method)
    for finding in () if case.ends else case.findings:
        _say(f"Finding {finding.id} created no excess to follow.")
    return case.holdings()


def _say_unused(options: Options) -> None:
    """For a command that reads no export."""
    for name in ("config", "reducer"):
        if getattr(options, name):
            _say(f"This command reads no export, so --{name} was not used.")


def _ack(options: Options) -> int:
    _say_unused(options)
    how = {"archive": options.archive, "adopt": options.adopt}
    for finding in ledgerlib.acknowledge(options.id, options.reason, **how):
        _say(f"Acknowledged {finding.id}, {finding.check}: {finding.message}")
    return 0


def _report(options: Options) -> int:
    from ledgerlib.pages import runner

    for name, value in options.parameters:
        if name in ("config", "archive") and not getattr(options, name):
            setattr(options, name, value)
    if options.archive:
        stopping.may_have_stored()  # only the kernel knows when
    given = {name: getattr(options, name) for name in _VERIFY_OPTIONS}
    texts = {
        name: "true" if value is True else value
        for name, value in given.items()
        if value not in (None, False)
    }
    for name, value in options.parameters:
        if texts.setdefault(name, value) != value:
            error = InputError(f"`{name}` is given twice, with different values. Give it once.")
            runner.withdraw([options.notebook], options.out, str(error))
            raise error
    parameters = texts | dict(options.parameters)
    with TemporaryDirectory() as folder:
        news, archive = Path(folder, "news.md"), None
        try:
            with progress.shown():
                status = runner.report(
                    options.notebook, options.sources, options.out, parameters, news
                )
            archive = options.archive
        finally:  # if the page fails, the archive will still hold these findings as told
            if _has_a_team(options) and news.exists():
                _tell(options, news.read_text("utf-8") or None, archive)
    return status


def _demo(options: Options) -> int:
    from ledgerlib.pages import runner

    _say_unused(options)
    with progress.shown():
        pages = runner.demo(options.out)
    print(*pages, sep="\n")
    return 0


def _init(options: Options) -> int:
    from ledgerlib.pages import runner

    _say_unused(options)
    print(*runner.init(options.folder), sep="\n")
    return 0


def _parse(arguments: Sequence[str] | None) -> Options:
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        return _parser().parse_args(words)
    except SystemExit as stop:
        if stop.code and words[:1] == ["report"]:
            _withdraw_report(words[1:])
        raise


def _withdraw_report(words: list[str]) -> None:
    """A `report` command that cannot be parsed must not leave an earlier page looking current."""
    from ledgerlib.pages import runner

    lenient = argparse.ArgumentParser(add_help=False)
    lenient.add_argument("--out", type=Path, nargs="?")
    known, others = lenient.parse_known_args(words)
    if known.out:
        try:
            runner.withdraw(others, known.out, "Its command line was not understood.")
        except (InputError, OSError) as error:
            _say(str(error))


class _Once(argparse.Action):
    """Store an option's value. Left to itself, argparse drops all but the last of several."""

    def __call__(self, parser: Any, options: Options, value: Any, flag: str | None = None) -> None:
        if vars(options).setdefault(f"first {self.dest}", value) != value:
            parser.error(f"{flag} is given twice, with different values. Give it once.")
        setattr(options, self.dest, value)


def _parser() -> argparse.ArgumentParser:
    from ledgerlib.economy.flows import PERIODS

    parser = argparse.ArgumentParser(
        prog="ledgerlib",
        description=ledgerlib.__doc__,
        epilog="Exit status: 0 no errors, 1 errors found, 2 could not run.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Options], int], what: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=what, description=what, allow_abbrev=False)
        sub.set_defaults(run=run)
        sub.register("action", None, _Once)
        sub.add_argument("--config", metavar="FILE", help="a TOML file of settings")
        sub.add_argument("--reducer", metavar="FILE", help="Python code for Roblox records")
        return sub

    def reading(
        sub: argparse.ArgumentParser, formats: Sequence[str] = _FORMATS
    ) -> argparse.ArgumentParser:
        sub.add_argument(
            "sources", nargs="+", metavar="SOURCE", help="files, folders, globs or an archive"
        )
        sub.add_argument("--engine", choices=["duckdb", "spark"])
        if formats:
            sub.add_argument("--format", choices=formats, default="text")
        return sub

    def checking(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--only", metavar="CHECK,...", help="run just these checks")
        sub.add_argument("--require", metavar="CHECK,...", help="exit 2 if one of these is skipped")
        sub.add_argument("--strict", action="store_true", help="fail on warnings too")
        sub.add_argument("--archive", metavar="DIR", help="remember rows and findings here")
        sub.add_argument("--complete", action="store_true", help="the export is the whole history")

    sub = command("demo", _demo, "run the notebooks on the sample")
    sub.add_argument("--out", type=Path, default=Path("ledgerlib-demo"), metavar="DIR")
    sub = command("init", _init, "copy the notebooks, the sample and a config, for JupyterLab")
    sub.add_argument("folder", type=Path, metavar="DIR")
    sub = command("inspect", _inspect, "work out a config for your own tables")
    sub.add_argument("sources", nargs="+", metavar="SOURCE", help="files, folders or globs")
    checking(reading(command("verify", _verify, "check a journal"), [*_FORMATS, "markdown"]))
    sub = command("ack", _ack, "acknowledge a finding, so that it no longer fails the run")
    sub.add_argument("id", metavar="ID")
    sub.add_argument("--reason", required=True, metavar="TEXT")
    sub.add_argument("--archive", required=True, metavar="DIR")
    sub.add_argument("--adopt", action="store_true", help="replay a rewritten row's later version")
    balances = _answering(lambda journal, options: journal.balances(options.at))
    sub = reading(command("balances", balances, "what each account has"))
    sub.add_argument("--at", metavar="TIME", help="a UTC date or an ISO time")
    sub = reading(command("flows", _answering(_flows), "faucets and sinks by kind"))
    sub.add_argument("--by", choices=PERIODS, default="day")
    sub.add_argument("--split", metavar="COLUMN", help="a kept column, an attribute or age")
    sub.add_argument("--where", action="append", default=[], metavar="COLUMN=VALUE")
    replay = _answering(lambda journal, _: journal.replay())
    reading(command("replay", replay, "each op's verdict, for request logs and Roblox records"))
    sub = reading(command("history", _answering(_history), "the postings"))
    for name in ("--account", "--asset", "--ref"):
        sub.add_argument(name)
    sub.add_argument("--start", metavar="TIME", help="a UTC date or an ISO time")
    sub.add_argument("--end", metavar="TIME", help="the first moment to leave out")
    sub = reading(command("trace", _answering(_trace), "where value is now"))
    start = sub.add_mutually_exclusive_group(required=True)
    start.add_argument("--ref", help="the value that this ref paid out")
    start.add_argument("--finding", metavar="ID", help="this finding's excess")
    sub.add_argument("--method", choices=["fifo", "haircut"], default="fifo")
    sub = command("report", _report, "run a notebook, and write it with its page")
    sub.add_argument("notebook", metavar="NOTEBOOK", help="a bundled notebook's name, or a path")
    checking(reading(sub, formats=()))
    sub.add_argument("--out", type=Path, required=True, metavar="DIR")
    sub.add_argument(
        "-p", nargs=2, action="append", default=[], dest="parameters", metavar=("NAME", "VALUE")
    )
    return parser
