"""`journal.forensics`: the investigator's questions."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ledgerlib.checks.findings import Cause, Finding
from ledgerlib.checks.report import Report
from ledgerlib.core import progress
from ledgerlib.core.errors import InputError, unknown
from ledgerlib.core.frames import frame
from ledgerlib.core.sql import fill
from ledgerlib.core.text import moment
from ledgerlib.forensics import custody, excess, funnels, loops, taint
from ledgerlib.forensics.books import Books, Row
from ledgerlib.forensics.case import Case
from ledgerlib.forensics.lots import inventory_for
from ledgerlib.forensics.replay import Replay
from ledgerlib.reading.files import sha256_of, short_names
from ledgerlib.sources import lookup

if TYPE_CHECKING:
    from ledgerlib.journal import Journal

Refs = str | Iterable[str] | None
Findings = str | Finding | Iterable[str | Finding] | None
When = str | date | None


class Forensics:
    """Custody, tracing and repair. A player's name, a short ref or an item's last part will do."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._db = journal, journal.db
        self._source = journal.source

    @cached_property
    def _books(self) -> Books:
        return Books(self._source)

    @cached_property
    def replay(self) -> Replay:
        """What became of each op of a request log, or of Roblox records."""
        return Replay(self._source)

    @cached_property
    def report(self) -> Report:
        """The findings whose ids `trace` and `case` accept."""
        return self._journal.verify()

    def timeline(
        self, account: str, asset: str | None = None, start: When = None, end: When = None
    ) -> pd.DataFrame:
        """A player's postings from `start` until just before `end`, each with its counterparty.

        That looks through mail and auctions. The balance counts what came before `start`.
        """
        asset = asset and lookup.asset(self._db, asset)
        account = lookup.account(self._source, account)
        postings = custody.timeline(
            self._books, account, asset or None, lookup.period(self._db, start, end)
        )
        postings.attrs = {"account": account, "name": self.name(account)}
        return postings

    def inputs(self, *others: str) -> pd.DataFrame:
        """`file, bytes, SHA-256` for each file that the journal was read from, and the `others`."""
        files = [*self._source.reading.files.values(), *map(Path, filter(None, others))]
        paths = sorted({path.absolute() for path in files if path and path.is_file()})
        names = short_names(paths)
        rows = [(names[path], path.stat().st_size, sha256_of(path)) for path in paths]
        return pd.DataFrame(rows, columns=["file", "bytes", "SHA-256"])

    def custody(self, asset: str, last: int | None = None) -> pd.DataFrame:
        """Every move of an item, or the `last` few, then what only the table of balances has."""
        return custody.custody(self._books, lookup.asset(self._db, asset), last)

    def trace(
        self, ref: Refs = None, finding: Findings = None, method: str = "fifo", **window: Any
    ) -> pd.DataFrame:
        """`account, asset, amount`: where some value is now. It takes what `case` takes."""
        return self.case(ref, finding, method, **window).holdings()

    def case(
        self,
        ref: Refs = None,
        finding: Findings = None,
        method: str = "fifo",
        *,
        start: When = None,
        end: When = None,
        kind: str | None = None,
        asset: str | None = None,
    ) -> Case:
        """Follow some value by "fifo" or "haircut", for its blast radius and a plan.

        Give one of: `ref`, for what those refs paid out; `finding`, ids or a check's name, for
        their excess alone; `start` and `end`, for what players were paid in that time, which
        `kind` and `asset` narrow.
        """
        inventory_for(method)  # refuse a misspelt method before any work
        window = any(each is not None for each in (start, end, kind, asset))
        if (ref is not None) + (finding is not None) + window != 1:
            raise InputError("Give one thing to follow: a ref, a finding or a time window.")
        books, causes = self._books, self._causes(finding)
        progress.step("Following the value")
        if finding is None:
            paid = (
                books.rows(self._window(start, end, kind, asset))
                if ref is None
                else self._legs_of(ref)
            )
            found = excess.paid_out(paid)
            return Case(books, found, method, named=not window, excess_of=self._excess_of)
        findings = [cause.finding for cause in causes]
        parts = excess.of_causes(books, causes, self.report.findings)
        proved = excess.joined(
            part
            for part, each in zip(parts, findings, strict=True)
            if each.severity == "error" and not each.acknowledged
        )
        return Case(books, excess.joined(parts), method, findings, proved, False, self._excess_of)

    def origins(
        self, account: str, asset: str | None = None, at: When = None, method: str = "fifo"
    ) -> pd.DataFrame:
        """`account, asset, amount`: the faucets that a balance first came from, through any hands.

        An escrow account or a holder here paid out what it did not have. `world/unseen` stands
        for what was there before the journal, or appeared with no row. The asset is by default the
        main currency.
        """
        holding = lookup.account(self._source, account), self._asset_or_currency(asset)
        condition = fill(
            "account = $account and asset = $asset and class = 'holder'"
            " and coalesce(time <= $at, true)",
            account=holding[0],
            asset=holding[1],
            at=None if at is None else moment(at),
        )
        books = self._books
        rows = books.rows(condition)
        ends = taint.backwards(books, rows[-1], method).ends if rows else {}
        lines = [(*source, books.amount(units)) for source, units in ends.items()]
        origins = frame(lines, "account asset amount")
        origins.attrs["asset"] = holding[1]
        return origins

    def funnels(self, asset: str | None = None) -> pd.DataFrame:
        """`ring, account, role, amount, evidence`: many who send most of their income to a few."""
        return funnels.funnels(self._source, self._asset_or_currency(asset))

    def loops(self, asset: str | None = None, start: When = None, end: When = None) -> pd.DataFrame:
        """`steps, profit, first, runs, accounts`: cycles of fixed rates that make the asset."""
        period = lookup.period(self._db, start, end)
        return loops.loops(self._db, self._asset_or_currency(asset), period)

    def leads(self, account: str | None = None, asset: str | None = None) -> list[Finding]:
        """What deserves a case, worst first: errors, then warnings of value got for nothing."""
        account = account and lookup.account(self._source, account)
        asset = asset and lookup.asset(self._db, asset)
        groups = [
            [part for part in cause.parts if asset in (None, part.finding.asset)]
            for cause in self.report.causes()
            if cause.finding.severity == "error" or _pays_for_nothing(cause.finding)
        ]
        if account:
            # A parcel's finding names the escrow, and its refs lead to the player.
            refs = {ref for parts in groups for finding, _ in parts for ref in finding.refs}
            own = {row.ref for row in self._books.of_refs(refs) if row.account == account}

            def involves(part: Cause) -> bool:
                named = {each.account for each in (part.finding, *part.consequences)}
                return account in named or not own.isdisjoint(part.finding.refs)

            groups = [list(filter(involves, parts)) for parts in groups]
        return [parts[0].finding for parts in groups if parts]

    def name(self, account: str) -> str:
        """The player's name, or the account's id if the export has none."""
        return self._source.name_of(account)

    def related(self, finding: Findings) -> list[Finding]:
        """The finding's cause, and the others of that check on the same account and asset."""
        keys = {(f.check, f.account, f.asset) for f, _ in self._causes(finding)}
        roots = [cause.finding for cause in self.report.causes()]
        return [f for f in roots if (f.check, f.account, f.asset) in keys]

    def _asset_or_currency(self, given: str | None) -> str:
        if not given and not self._source.size:
            return ""  # such as records with no reducer, which have findings all the same
        return lookup.asset(self._db, given) if given else self._journal.economy.asset()

    def _excess_of(self, refs: set[str]) -> list[excess.Excess]:
        parts = (part for cause in self.report.causes() for part in cause.parts)
        causes = [part for part in parts if refs.intersection(part.finding.refs)]
        return excess.of_causes(self._books, causes, self.report.findings)

    def _legs_of(self, refs: str | Iterable[str]) -> list[Row]:
        given = {str(ref) for ref in ([refs] if isinstance(refs, str | int) else refs)}
        legs = self._books.of_refs(given)
        if not (short := given - {leg.ref for leg in legs}):
            return legs
        meant = {ref for each in sorted(short) for ref in lookup.refs(self._source, each)}
        return self._books.of_refs(given - short | meant)

    def _causes(self, given: Findings) -> list[Cause]:
        """A consequence stands for its cause, since both are about the same excess."""
        if given is None:
            return []
        wanted = [given] if isinstance(given, str | Finding) else given
        causes = self.report.causes()
        index: dict[str, list[int]] = {}
        for at, (root, consequences) in enumerate(causes):
            for finding in (root, *consequences):
                index[finding.id] = [at]
                index.setdefault(finding.check, []).append(at)
        chosen = set()
        for each in wanted:
            name = each.id if isinstance(each, Finding) else str(each).strip()
            if name not in index:
                raise InputError(
                    f"There is no finding {name!r} in this export. `ledgerlib verify` lists their "
                    "ids; give the same files and config to both."
                )
            chosen.update(index[name])
        return [part for at in sorted(chosen) for part in causes[at].parts]

    def _window(self, start: When, end: When, kind: str | None, asset: str | None) -> str:
        if kind and kind not in (kinds := self._db.values("select distinct kind from legs")):
            raise unknown("kind", kind, kinds)
        tests = {"kind = $value": kind, "asset = $value": asset and lookup.asset(self._db, asset)}
        given = [fill(test, value=value) for test, value in tests.items() if value]
        return " and ".join(
            ["delta > 0 and class = 'holder'", lookup.period(self._db, start, end), *given]
        )


def _pays_for_nothing(finding: Finding) -> bool:
    """A purchase made twice may well be meant, and is paid for either way."""
    suspect = finding.check in ("outlier", "retry-twin") or (finding.facts.get("excess") or 0) > 0
    return suspect and not finding.facts.get("chosen")
