"""The object that users hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import duckdb

from ledgerlib.checks import catalogue
from ledgerlib.checks.findings import Memory
from ledgerlib.checks.report import Report
from ledgerlib.checks.run import Outcome, refuse_skipped, run_checks
from ledgerlib.core import progress
from ledgerlib.core.database import Database
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.economy import flows
from ledgerlib.sources import lookup
from ledgerlib.sources.postings import keep_openings
from ledgerlib.sources.source import Reading, Source

if TYPE_CHECKING:
    import pandas as pd

    from ledgerlib.checks.run import Screening
    from ledgerlib.economy.analyses import Economy
    from ledgerlib.forensics.analyses import Forensics


class Past(Protocol):
    """What an archive brings to a `verify`."""

    @property
    def screen(self) -> Screening | None: ...

    @property
    def settled(self) -> int | None: ...

    @property
    def unjudged(self) -> Mapping[str, int]: ...

    def recall(self, outcome: Outcome) -> tuple[Outcome, Memory]: ...


class Journal:
    """A loaded export. Frames hold exact amounts: integers, or Decimals for fractions."""

    def __init__(self, source: Source, past: Past | None = None) -> None:
        self.source, self._past = source, past

    @cached_property
    def db(self) -> Database:
        keep_openings(self.source)
        return self.source.db

    @property
    def reading(self) -> Reading:
        """All that was decided about the export: its files, copies, order and openings."""
        return self.source.reading

    @property
    def notes(self) -> list[str]:
        """What a reader of any result should know about this export."""
        return list(self.reading.notes)

    def verify(
        self,
        only: str | Iterable[str] | None = None,
        require: str | Iterable[str] = (),
        strict: bool = False,
    ) -> Report:
        """Run every check, or those in `only`. One in `require` must not be skipped."""
        required, wanted = (catalogue.named(each, self.source.config) for each in (require, only))
        carried = (self._past.screen, self._past.settled, self._past.unjudged) if self._past else ()
        outcome, memory = run_checks(self.source, wanted and wanted | required, *carried), None
        refuse_skipped(self.source, outcome.results, required)
        if self._past:
            outcome, memory = self._past.recall(outcome)
        notes = [*self.notes, *outcome.notes]
        return Report(outcome.results, outcome.findings, notes, self, strict, memory)

    def balances(self, at: str | date | None = None) -> pd.DataFrame:
        """`account, asset, balance, held`, after the last posting or at a moment."""
        self._need_postings()
        progress.step("Adding up the balances")
        return self.db.frame(flows.balances(at))

    def flows(
        self, by: str = "day", split: str | None = None, where: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """`period, asset, kind, faucet, sink`, by UTC day, week, month or "all".

        `split` adds that column after `kind`, and `where` keeps the values given for each column.
        """
        if by not in flows.PERIODS:
            raise unknown("period", by, flows.PERIODS)
        self._need_postings()
        progress.step("Adding up the flows")
        if split or where:
            from ledgerlib.economy.segments import journal_flows

            frame = journal_flows(self.economy.tables, by, split, where)
        else:
            frame = flows.flows(self.source, by)
        frame.attrs["by"] = by  # for its chart
        return frame

    def history(
        self,
        account: str | None = None,
        asset: str | None = None,
        ref: str | None = None,
        start: str | date | None = None,
        end: str | date | None = None,
    ) -> pd.DataFrame:
        """The postings from `start` until just before `end`. A name or a short ref will do."""
        progress.step("Finding the postings")
        during = lookup.period(self.db, start, end)
        return self.db.frame(lookup.history(self.source, account, asset, ref, during))

    def replay(self) -> pd.DataFrame:
        """`key, ref, verdict, reason` for each op of a request log or of Roblox records."""
        if "verdicts" not in self.source.extras:
            raise InputError(
                "There is nothing to replay: give a request log, or Roblox records with a reducer."
            )
        return self.db.frame("select key, ref, verdict, reason from verdicts order by n")

    def sql(self, query: str, /, **frames: Any) -> pd.DataFrame:
        """Any query over `postings`, the other relations, and these frames by name."""
        try:
            return self.db.users_frame(query, frames)
        except duckdb.Error as error:
            raise InputError(str(error)) from None

    def slice(
        self,
        asset: str | None = None,
        start: str | date | None = None,
        end: str | date | None = None,
    ) -> Journal:
        """One asset or period, with its opening balances, as a journal on this machine."""
        from ledgerlib.sources.slices import cut

        return Journal(cut(self.source, asset, start, end))

    @cached_property
    def economy(self) -> Economy:
        """Supply, wealth, prices and what-if."""
        from ledgerlib.economy.analyses import Economy

        return Economy(self)

    @cached_property
    def forensics(self) -> Forensics:
        """Custody, tracing and repair."""
        from ledgerlib.forensics.analyses import Forensics

        return Forensics(self)

    def _need_postings(self) -> None:
        if not self.source.size:
            raise InputError(" ".join(["This export gives no postings.", *self.notes]))

    def __repr__(self) -> str:
        rows = self.source.db.value("select count(*) from legs")
        return f"<Journal: {self.source.system}, {rows:,} postings>"
