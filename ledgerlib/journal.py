"""The object that users hold."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

import duckdb

from ledgerlib import progress, sources
from ledgerlib.archive import refuse_options
from ledgerlib.checks import catalogue
from ledgerlib.checks.report import Report
from ledgerlib.checks.run import refuse_skipped, run_checks
from ledgerlib.config import ConfigLike, read_config
from ledgerlib.database import Database
from ledgerlib.economy import flows
from ledgerlib.errors import InputError
from ledgerlib.forensics.history import history
from ledgerlib.sources.postings import keep_openings
from ledgerlib.sources.reading.archives import is_archive
from ledgerlib.sources.system import Source

if TYPE_CHECKING:
    import pandas as pd

    from ledgerlib.economy.analyses import Economy
    from ledgerlib.forensics.analyses import Forensics


def load(
    *exports: Any, config: ConfigLike = None, reducer: Any = None, engine: Any = None
) -> Journal:
    """Read files, folders, globs, data frames, archives or a `postgresql://` address.

    `reducer` is a Python file, or a mapping of `Store`s, for Roblox records. `engine` is a Spark
    session, or "spark" for the active one.
    """
    archives = [export for export in exports if is_archive(export)]
    refuse_options(bool(archives), False, engine)
    if engine not in (None, "duckdb"):
        from ledgerlib.spark import open_source

        return Journal(open_source(exports, read_config(config), engine))
    if archives:
        from ledgerlib.archive.whole import open_archive

        if len(archives) > 1:
            raise InputError("Give one archive at a time.")
        others = [export for export in exports if export is not archives[0]]
        return Journal(open_archive(archives[0], others, config, reducer))
    settings = read_config(config)
    source = Source(Database(settings.engine.memory), settings, reducer)
    sources.build(source, sources.read_tables(source, exports))
    return Journal(source)


class Journal:
    """A loaded export. Frames hold exact amounts: integers, or Decimals for fractions."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def db(self) -> Database:
        keep_openings(self.source)
        return self.source.db

    @property
    def notes(self) -> list[str]:
        """What a reader of any result should know about this export."""
        return self.source.notes

    def verify(
        self,
        only: str | Iterable[str] | None = None,
        require: str | Iterable[str] = (),
        strict: bool = False,
    ) -> Report:
        """Run every check, or those in `only`. One in `require` must not be skipped."""
        required, wanted = catalogue.named(require), catalogue.named(only)
        results, findings = run_checks(self.source, wanted and wanted | required)
        refuse_skipped(results, required)
        self.source.recall(findings, results)
        return Report(results, findings, list(self.notes), self, strict)

    def balances(self, at: str | date | None = None) -> pd.DataFrame:
        """`account, asset, balance, held`, after the last posting or at a moment."""
        self._need_postings()
        progress.step("Adding up the balances")
        return self.db.frame(flows.balances(at))

    def flows(self, by: str = "day") -> pd.DataFrame:
        """`period, asset, kind, faucet, sink`, by UTC day, week, month or "all"."""
        self._need_postings()
        progress.step("Adding up the flows")
        return self.source.db.frame(flows.flows(self.source, by))

    def history(
        self, account: str | None = None, asset: str | None = None, ref: str | None = None
    ) -> pd.DataFrame:
        """The postings, in replay order. A player's name or a short ref will do."""
        progress.step("Finding the postings")
        return self.db.frame(history(self.source, account, asset, ref))

    def replay(self) -> pd.DataFrame:
        """`key, ref, verdict, reason` for each op of a request log or of Roblox records."""
        if not self.db.has("verdicts"):
            raise InputError(
                "There is nothing to replay: give a request log, or Roblox records with a reducer."
            )
        return self.db.frame("select key, ref, verdict, reason from verdicts order by n")

    def sql(self, query: str) -> pd.DataFrame:
        """Any query over `postings`, `stated_balances`, `names` and the export's own tables."""
        try:
            return self.db.frame(query)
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
        if not self.source.first_legs:
            raise InputError(" ".join(["This export gives no postings.", *self.notes]))

    def __repr__(self) -> str:
        rows = self.source.db.value("select count(*) from legs")
        return f"<Journal: {self.source.system}, {rows:,} postings>"
