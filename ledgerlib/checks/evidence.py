"""What the journal adds to a report's findings: each asset's supply, and their offending rows."""

from collections.abc import Collection, Sequence
from typing import Any

from ledgerlib.checks.findings import Finding
from ledgerlib.core.model import Amount
from ledgerlib.core.sql import Queries, Raw
from ledgerlib.sources import summaries
from ledgerlib.sources.source import Source

sql = Queries(__file__)

MOST_POSTINGS = 12  # under one finding
_LAST_POSTINGS = 5
_MOST_REFS = 6
_NEAR_ROWS = 2000

Posting = dict[str, Any]


def supplies(source: Source, assets: Collection[str]) -> dict[str, Amount]:
    """What there is of these assets. The journal is read only for those with no stated balance."""
    found: dict[str, Amount] = {}
    totals = source.summaries.by_day(summaries.totals)
    moves = sql("with_openings" if source.opening == "stated" else "moves", totals=totals)
    for query in ("stated_supply", "replayed_supply"):
        if missing := sorted(set(assets) - found.keys()):
            found |= source.db.rows(sql(query, assets=missing, moves=moves))
    return found


def postings(source: Source, findings: Sequence[Finding]) -> dict[str, list[Posting]]:
    """By id: the whole entries that a finding names, or with no ref its holding's last rows."""
    drifting = [f for f in findings if f.account and f.asset and not f.ref]
    # Finding a ref or an origin takes a pass over the journal, so first look where they should be.
    named, last = _named(source, findings, _near(findings)), []
    if not all(_has_all(named, f) for f in findings if f.ref or "gap" not in f.facts):
        named = _named(source, findings, Raw("true"))
    if drifting:
        holdings = {
            "accounts": {f.account for f in drifting},
            "assets": {f.asset for f in drifting},
        }
        last = _read(source, sql("last", most=_LAST_POSTINGS, **holdings))
    return {finding.id: _own(finding, named, last) for finding in findings}


def _near(findings: Sequence[Finding]) -> Raw:
    seqs: set[int | None] = set()
    for finding in findings:
        facts = finding.facts
        seqs |= {
            finding.seq,
            facts.get("first_seq"),
            facts.get("previous_seq"),
            facts.get("last_seq"),
        }
        seqs.update(facts.get("seqs", [])[:_MOST_REFS])
    spans = (f"seq between {s - _NEAR_ROWS} and {s + _NEAR_ROWS}" for s in seqs if s is not None)
    return Raw(" or ".join(spans) or "false")


def _has_all(named: Sequence[Posting], finding: Finding) -> bool:
    # An archive puts the run before a row's origin, which a standing finding may be older than.
    has_rows = all(any(p["origin"].endswith(row) for p in named) for row in finding.rows)
    return has_rows and {p["ref"] for p in named} >= {*_refs(finding)}


def _named(source: Source, findings: Sequence[Finding], among: Raw) -> list[Posting]:
    refs = sorted({ref for finding in findings for ref in _refs(finding)})
    origins = sorted({origin for finding in findings for origin in finding.rows})
    if not refs and not origins:
        return []
    values = {"refs": refs, "origins": origins, "most": MOST_POSTINGS, "among": among}
    keys = {"entry_key": source.entry_key, "hint": source.ref_hint(refs)}
    return _read(source, sql("named", **values, **keys))


def _refs(finding: Finding) -> list[str]:
    return [finding.ref, *finding.refs[:_MOST_REFS]] if finding.ref else finding.refs[:_MOST_REFS]


def _read(source: Source, rows: Raw) -> list[Posting]:
    return list(source.db.records(sql("shown", rows=rows)))


def _own(finding: Finding, named: Sequence[Posting], last: Sequence[Posting]) -> list[Posting]:
    refs, holding = _refs(finding), (finding.account, finding.asset)
    entries = {p["entry"] for p in named if p["ref"] in refs or p["origin"] in finding.rows}
    own = [p for p in named if p["entry"] in entries]
    if not finding.ref and ("gap" in finding.facts or not own):
        own = [p for p in last if (p["account"], p["asset"]) == holding] or own
    # The rows that the finding points at are the last to be cut.
    kept = sorted(own, key=lambda p: p["origin"] not in finding.rows)[:MOST_POSTINGS]
    return [p for p in own if p in kept]
