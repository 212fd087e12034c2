"""Every check, in the order of the report."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from ledgerlib.checks import outliers, oversupply, setup, skew, twins
from ledgerlib.checks.scope import Scope
from ledgerlib.core.config import Config
from ledgerlib.core.errors import unknown
from ledgerlib.core.model import so_far
from ledgerlib.core.sql import Queries, Raw, matches
from ledgerlib.sources import coverage
from ledgerlib.sources.system import Probe

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Check:
    name: str
    severity: Severity
    looks_for: str
    unit: str  # what `examined` counts
    idle: str  # why it is skipped when there was nothing to examine
    next_step: str
    probes: Callable[[Scope], list[Probe]] = lambda _: []
    statistical: bool = False  # an archive has it judge each row once
    stands_in_for: str | None = None  # it is reported whenever that check is asked for
    # A check with this runs if the config turns it on, whatever else was asked for.
    turned_on: Callable[[Config], bool] | None = None

    def is_asked(self, only: Collection[str], config: Config) -> bool:
        return self.name in only or (self.turned_on(config) if self.turned_on else not only)


def _query(check: str, name: str = "offending", /, **values: object) -> str:
    return Queries(__file__, check.replace("-", "_"))(name, **values)


def _on_replay(check: str, scope: Scope, **values: object) -> str:
    values |= {"replayed": scope.replayed, "legs": scope.narrowed("holding")}
    return _query(check, tolerance=scope.tolerance, **values)


def _unbalanced(scope: Scope) -> list[Probe]:
    query = _query("unbalanced", rows=scope.narrowed("entry"), tolerance=scope.tolerance)
    probes = [setup.abridged(scope, "unbalanced", query, scope.examined("entry"))]
    if scope.source.lone_halves:
        probes.append(Probe(_query("unbalanced", "lost_halves", halves=scope.halves), 0))
    return probes


def _repeated_ref(scope: Scope) -> list[Probe]:
    query = _query("repeated-ref", rows=scope.narrowed("ref"), purged=scope.source.purged_legs)
    return [Probe(query, scope.examined("ref"))]


def _balance_drift(scope: Scope) -> list[Probe]:
    if not scope.source.has_statements:
        return []
    drift, legs = scope.comparison.drift, scope.narrowed("holding")
    ended, is_proof = skew.written_later(scope.db, drift, scope.config)
    query = _query("balance-drift", drift=drift, legs=legs, ended=ended, is_proof=is_proof)
    return [Probe(query, scope.examined("compared"))]


def _broken_chain(scope: Scope) -> list[Probe]:
    query = _on_replay("broken-chain", scope)
    return [setup.abridged(scope, "broken-chain", query, scope.examined("stated_rows"))]


def _overdraft(scope: Scope) -> list[Probe]:
    is_exempt = matches("kind", scope.config.exempt.get("overdraft", ()))
    values = {"is_exempt": is_exempt, "so_far": so_far()}
    pooled = Probe(_on_replay("overdraft", scope, **values), scope.examined("guarded"))
    if (
        scope.source.opening == "stated"
        and "balance" not in scope.source.given
        and scope.source.has_statements
    ):
        pooled = Probe(
            _query("overdraft", "by_closing_balances", tolerance=scope.tolerance, **values),
            "select count(*) from statements",
        )
    if not (parcels := scope.parcels):
        return [pooled]
    overdrawn = parcels.query("overdrawn", from_zero=scope.from_zero, entry=scope.entry)
    return [pooled, Probe(overdrawn if parcels.overdrawn else "", 0, parcels.notes)]


def _stuck(scope: Scope) -> list[Probe]:
    if not (parcels := scope.parcels):
        return []
    seconds = scope.config.checks.parcel_days * 86400
    stuck = parcels.query("stuck", seconds=seconds) if parcels.paired else ""
    return [Probe(stuck, parcels.paired, parcels.notes)]


def _missing_link(scope: Scope) -> list[Probe]:
    if "related_ref" not in scope.source.given or not scope.from_zero:
        return []
    halves = scope.source.lone_halves
    lone = Raw(f"select seq from ({halves}) as halves" if halves else "select 0 where false")
    return [Probe(_query("missing-link", lone=lone), _query("missing-link", "examined"))]


def _over_refund(scope: Scope) -> list[Probe]:
    if "related_ref" not in scope.source.given:
        return []
    refunds = scope.db.table("refunds", _query("over-refund", "refunds"))
    examined = scope.db.value(f"select count(distinct entry) from {refunds}")
    query = _query("over-refund", refunds=refunds, tolerance=scope.tolerance)
    return [Probe(query if examined else "", examined)]


def _stale_epoch(scope: Scope) -> list[Probe]:
    if "epoch" not in scope.source.given:
        return []
    return [Probe(_query("stale-epoch"), _query("stale-epoch", "examined"))]


def _stale_export(scope: Scope) -> list[Probe]:
    if (hours := scope.config.archive.max_age_hours) is None:
        return []
    return [Probe(_query("stale-export", now=datetime.now(UTC), seconds=hours * 3600), 1)]


def _export_skew(scope: Scope) -> list[Probe]:
    if not scope.source.has_statements:
        return []
    return [
        Probe(_query("export-skew", lagging=scope.comparison.lagging), scope.examined("compared"))
    ]


def _missing_partner(scope: Scope) -> list[Probe]:
    probes = []
    if purges := scope.source.purges:
        query = _query("missing-partner", "purged", purges=Raw(purges))
        probes.append(Probe(query, f"select count(*) from ({query}) as purged"))
    if scope.source.lone_halves:
        halves = _query("missing-partner", halves=scope.halves)
        probes.append(Probe(halves, _query("missing-partner", "examined", halves=scope.halves)))
        probes.append(Probe("", scope.examined("entry")))
    return probes


CHECKS = (
    Check(
        "unbalanced", "error", "entries whose legs do not sum to zero", "entry",
        "no entry has legs that were recorded separately",
        "Compare the entry's rows with the game's database, and restore the lost or edited leg.",
        _unbalanced,
    ),
    Check(
        "repeated-ref", "error", "an op applied more than once", "ref",
        "there are no refs",
        "Trace the excess and reverse the second application; then find what let the ref in twice.",
        _repeated_ref,
    ),
    Check(
        "balance-drift", "error", "a balance table that differs from the journal", "holding",
        "the export has no table of balances, or no opening balances to replay from",
        "Find what wrote to the balance table outside the journal, and correct that row. If the "
        "table is exported just after the journal, use an archive and set [checks] skew_minutes.",
        _balance_drift,
    ),
    Check(
        "broken-chain", "error", "a running balance that jumps", "row",
        "the rows state no running balance",
        "Look between the two rows for one that is missing or edited.",
        _broken_chain,
    ),
    Check(
        "overdraft", "error", "a balance below zero", "holding",
        "no holder or escrow has a known opening balance",
        "See what was paid out that was not there, and whether it was released or spent twice.",
        _overdraft,
    ),
    Check(
        "bad-hold", "error", "a hold settled twice or for too much", "hold",
        "there are no holds",
        "Decide which settlement is the true one, and correct the other or the hold's status.",
    ),
    Check(
        "missing-link", "error", "a reference to a row that is not there", "link",
        "nothing refers to another row that must be present",
        "Look for the absent rows in the game's database: the export or the write lost them.",
        _missing_link,
    ),
    Check(
        "negative-amount", "error", "a payment of less than zero", "row",
        "the rows are not payments from one account to another",
        "Take back what the sender gained, and make the game refuse amounts below zero.",
    ),
    Check(
        "over-refund", "error", "refunds that pass what they refund", "refund",
        "no refund or reversal names what it undoes",
        "Take back the excess, and make the game check what it has refunded already.",
        _over_refund,
    ),
    Check(
        "stale-epoch", "error", "a write by a server that had lost its lease", "write",
        "the journal keeps no lease epochs",
        "Find the server that wrote after losing its lease, and review what it wrote.",
        _stale_epoch,
    ),
    Check(
        "rewritten-history", "error", "a row that changed between exports", "row",
        "no row came in more than one export",
        "Find who changed the row. History should be corrected by a new entry.",
    ),
    Check(
        "stale-export", "error", "an export that has stopped moving on", "export",
        "the config has no [archive] max_age_hours",
        "Find why the export has stopped moving on.",
        _stale_export, turned_on=lambda config: config.archive.max_age_hours is not None,
    ),
    Check(
        "oversupply", "error", "more of an asset than may exist", "asset",
        "the config has no [caps] for these assets",
        "Follow the item's custody to see which copy is the false one.",
        oversupply.probes,
    ),
    Check(
        "stuck", "warning", "value left in escrow too long", "parcel",
        "there are no holds, transfers or paired parcels",
        "Settle or release it, or raise the limit under [checks] if this age is normal.",
        _stuck,
    ),
    Check(
        "export-skew", "warning", "tables exported at different moments", "holding",
        "there is no table of balances to compare",
        "Export all the tables in one transaction.",
        _export_skew, stands_in_for="balance-drift",
    ),
    Check(
        "missing-partner", "warning", "a transfer whose other side was erased", "transfer",
        "no entry is stored as separate halves",
        "Confirm that the other side was purged or erased on purpose.",
        _missing_partner,
    ),
    Check(
        "missing-rows", "warning", "a stretch of the journal that no export covered", "log",
        "the journal came in one file, or has no times",
        "Export that stretch and send it.",
        lambda scope: coverage.probes(scope.source),
    ),
    Check(
        "record-health", "warning", "a record that cannot compact or be stored", "record",
        "there are no Roblox records",
        "Fix the reducer or the op that keeps the record from compacting or being stored.",
    ),
    Check(
        "retry-twin", "warning", "the same payout again under a new ref", "entry",
        "no entry has a time",
        "Check whether the caller makes a new ref when it retries.",
        twins.probes, statistical=True,
    ),
    Check(
        "outlier", "warning", "a payout far outside its kind's history", "faucet entry",
        "no faucet has enough history to judge by",
        "Look at the first bad op and at what changed just before it.",
        outliers.probes, statistical=True,
    ),
)  # fmt: skip

BY_NAME = {check.name: check for check in CHECKS}


def names_in(config: Config) -> list[str]:
    return [*BY_NAME, *(rule.name for rule in config.rules)]


def named(names: str | Iterable[str] | None, config: Config) -> set[str]:
    """Names of checks and rules, from a list or from comma-separated text."""
    listed = names.split(",") if isinstance(names, str) else names or ()
    wanted = {name.strip() for name in listed} - {""}
    for name in sorted(wanted - set(names_in(config))):
        raise unknown("check", name, names_in(config))
    return wanted
